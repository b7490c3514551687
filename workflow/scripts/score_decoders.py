"""Write a decoding analysis's tables."""

from adapter import Means, run
from voxlens.decoding.decoded import load_outcomes
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.tables import Entry, tabulate
from voxlens.files.storage import save_table
from voxlens.study.tasks.decoding import ScoreDecoders


def main(task: ScoreDecoders, means: Means) -> None:
    entries = (
        Entry(file.decoder, SCHEMES[file.split], file.subject, decoded, *place)
        for file in task.decoded
        for place, decoded in load_outcomes(file.path).items()
    )
    for name, table in tabulate(entries, task.permutations, task.seed).items():
        save_table(task.tables[name], table)


if __name__ == "__main__":
    run(ScoreDecoders, main)
