"""Partition the variance in every searchlight."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.rsa.options import Fitting
from voxlens.rsa.plan.costs import ComparisonCosts
from voxlens.rsa.steps.inputs import Comparing
from voxlens.spaces.options import Neighbourhood
from voxlens.study.job import Job
from voxlens.study.step import FEWER_VOXELS, Chunked, Context

if TYPE_CHECKING:
    from voxlens.rsa.plan.responses import ResponseComparison


class MapEffects(Comparing, Chunked):
    neighbourhood: Neighbourhood
    fitting: Fitting
    noise_ceiling: bool
    maps: dict[str, Output]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "ResponseComparison", unit: str) -> Job:
        step = MapEffects(
            conditions=analysis.options.only,
            datasets=analysis.datasets(unit),
            models=analysis.model_sources,
            measuring=analysis.options.measuring,
            neighbourhood=analysis.options.part(Neighbourhood),
            fitting=analysis.options.part(Fitting),
            noise_ceiling=analysis.options.noise_ceiling,
            maps=analysis.effect_maps(unit),
            facts=analysis.layout.facts("effects", analysis.name, unit),
        )
        return analysis.map_job("map_effects", step, unit, ComparisonCosts.map_effects)

    @planning
    def remedy(self) -> str:
        return f"{FEWER_VOXELS}, lower `radius`, or set `noise_ceiling: false`."

    def run(self, context: Context) -> None:
        from voxlens.rsa.brain import Brain
        from voxlens.rsa.maps import effect_maps

        brain = Brain.of(self.load_datasets(), self.measuring)
        division = self.division()
        maps = effect_maps(
            brain, self.load_models(), self.neighbourhood, self.fitting, self.noise_ceiling, context.threads, division
        )
        division.finish(lambda: maps.write(self.maps, self.facts))
