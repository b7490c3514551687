"""Average the subjects' encoding results, and test them for new people and new stimuli."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.encoding.gains import Gains
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import GROUP
from voxlens.stats.options import Testing
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.encoding.plan.analysis import EncodingAnalysis


class GroupEncoding(Step):
    gains: list[Input]
    drawn: list[Input]
    testing: Testing
    seed: int
    maps: dict[str, Output]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "EncodingAnalysis") -> Job:
        costs, units = analysis.costs(analysis.options.subjects[0]), sorted(analysis.subject_units)
        gains = [analysis.layout.encoded("npz", analysis.name, unit) for unit in units]
        drawn = [analysis.layout.region_draws(analysis.name, unit) for unit in units]
        step = GroupEncoding(gains=gains, drawn=drawn, **analysis.judging(GROUP))
        return Job(f"group_encoding/{analysis.name}", step, costs.judge(len(units)), data=costs.size.megabytes)

    def run(self, context: Context) -> None:
        from voxlens.encoding.group import Group
        from voxlens.encoding.results import RegionDraws

        people, drawn = list(map(Gains.load, self.gains)), list(map(RegionDraws.load, self.drawn))
        group = Group(people, drawn, self.testing, self.seed, context.threads)
        group.results(shares_space=bool(self.maps)).write(self.maps, self.facts)
