"""Write a decoding analysis's tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.decoding.decoded import load_outcomes
from voxlens.decoding.result_files import DecodedFile
from voxlens.decoding.splits import SCHEMES
from voxlens.files.storage import save_json, save_table
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step
from voxlens.types import Facts

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding

TABLES = ("scores", "group", "predictions", "confusion", "pairwise", "comparisons", "curves")


class ScoreDecoders(Step):
    decoded: list[DecodedFile]
    permutations: int
    seed: int
    alpha: float
    tables: dict[str, Output]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding") -> Job:
        seed, permutations = analysis.setting.seed(analysis.name), analysis.options.permutations
        step = ScoreDecoders(
            decoded=analysis.decoded_files(),
            permutations=permutations,
            seed=seed,
            alpha=analysis.options.alpha,
            tables={name: analysis.table(name) for name in TABLES},
            facts=analysis.layout.scored(analysis.name),
        )
        design, people = analysis.design, len(analysis.options.subjects)
        scores = len(design.splits) * len(design.decoders) * people * analysis.regions.count
        trials = analysis.data.size(analysis.options.subjects[0]).trials
        memory = scores * (trials / 1000 + permutations / 20_000) + 5e-5 * trials * permutations
        seconds = scores * (0.015 + trials * (5e-5 + 5e-8 * permutations))
        return Job(f"score_decoders/{analysis.name}", step, Cost(memory, seconds))

    def run(self, context: Context) -> None:
        from voxlens.decoding.tables import Entry, tabulate

        procedures: list[Facts] = []

        def entries() -> Iterator[Entry]:
            for file in self.decoded:
                for place, decoded in load_outcomes(file.path).items():
                    entry = Entry(file.decoder, SCHEMES[file.split], file.subject, decoded, *place)
                    if decoded and entry.procedure not in procedures:
                        procedures.append(entry.procedure)
                    yield entry

        for name, table in tabulate(entries(), self.permutations, self.seed, self.alpha).items():
            save_table(self.tables[name], table)
        save_json(self.facts, {"procedures": procedures})
