"""Map and test what one subject's encoding models predicted."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.encoding.gains import Gains
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import subject_of
from voxlens.stats.options import Testing
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.encoding.plan.analysis import EncodingAnalysis


class JudgeEncoding(Step):
    gains: Input
    testing: Testing
    seed: int
    maps: dict[str, Output]
    drawn: Output
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "EncodingAnalysis", unit: str) -> Job:
        gains, drawn = (
            analysis.layout.encoded("npz", analysis.name, unit),
            analysis.layout.region_draws(analysis.name, unit),
        )
        step = JudgeEncoding(gains=gains, drawn=drawn, **analysis.judging(unit))
        return analysis.subject_job("judge_encoding", step, unit, analysis.costs(subject_of(unit)).judge(1))

    def run(self, context: Context) -> None:
        from voxlens.encoding.results import person_results

        results, drawn = person_results(Gains.load(self.gains), self.testing, self.seed, context.threads)
        drawn.save(self.drawn)
        results.write(self.maps, self.facts)
