"""Write a decoding analysis's tables."""

from collections.abc import Iterator

from adapter import Means, run
from voxlens.decoding.decoded import load_outcomes
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.tables import Entry, tabulate
from voxlens.files.storage import save_json, save_table
from voxlens.study.tasks.decoding import ScoreDecoders
from voxlens.types import Facts


def main(task: ScoreDecoders, means: Means) -> None:
    procedures: list[Facts] = []

    def entries() -> Iterator[Entry]:
        for file in task.decoded:
            for place, decoded in load_outcomes(file.path).items():
                entry = Entry(file.decoder, SCHEMES[file.split], file.subject, decoded, *place)
                if decoded and entry.procedure not in procedures:
                    procedures.append(entry.procedure)
                yield entry

    for name, table in tabulate(entries(), task.permutations, task.seed).items():
        save_table(task.tables[name], table)
    save_json(task.facts, {"procedures": procedures})


if __name__ == "__main__":
    run(ScoreDecoders, main)
