"""Average the subjects' effect maps, and map coverage and the noise ceiling."""

from operator import methodcaller
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.datasets.conditions import Conditions
from voxlens.datasets.dataset import StoredDatasets
from voxlens.options import planning
from voxlens.results.maps import StoredMaps
from voxlens.results.records import Input, Output
from voxlens.results.units import GROUP, unit_of
from voxlens.rsa.map_names import effect_names
from voxlens.rsa.options import Measuring
from voxlens.rsa.plan.costs import ComparisonCosts
from voxlens.spaces.options import Neighbourhood
from voxlens.study.job import Job
from voxlens.study.step import FEWER_VOXELS, Chunked, Context

if TYPE_CHECKING:
    from voxlens.rsa.plan.responses import ResponseComparison


class GroupEffects(Chunked):
    datasets: list[Input]
    conditions: Conditions
    effects: list[StoredMaps]  # Each subject's.
    measuring: Measuring
    neighbourhood: Neighbourhood
    noise_ceiling: bool
    maps: dict[str, Output]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "ResponseComparison") -> Job:
        subjects = analysis.subjects(GROUP)
        theirs = [(analysis.effect_maps(unit_of(subject)), analysis.data.surface([subject])) for subject in subjects]
        names = effect_names(analysis.models)
        step = GroupEffects(
            conditions=analysis.options.only,
            datasets=analysis.datasets(GROUP),
            effects=[StoredMaps(maps={name: maps[name] for name in names}, surface=on) for maps, on in theirs],
            measuring=analysis.options.measuring,
            neighbourhood=analysis.options.part(Neighbourhood),
            noise_ceiling=analysis.options.noise_ceiling,
            maps=analysis.effect_maps(GROUP),
            facts=analysis.layout.facts("effects", analysis.name, GROUP),
        )
        return analysis.map_job("group_effects", step, GROUP, ComparisonCosts.group_effects)

    @planning
    def remedy(self) -> str:
        return f"{FEWER_VOXELS}, or set `noise_ceiling: false`."

    def run(self, context: Context) -> None:
        from voxlens.rsa.group_maps import group_effects

        datasets = StoredDatasets(self.datasets, self.conditions)
        effects = {name: map(methodcaller("load", name), self.effects) for name in self.effects[0].maps}
        division = self.division()
        maps = group_effects(
            datasets, effects, self.measuring, self.neighbourhood, self.noise_ceiling, context.threads, division
        )
        division.finish(lambda: maps.write(self.maps, self.facts))
