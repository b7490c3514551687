"""Test every model in every searchlight: in one brain, or in the group for new people and new stimuli."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.results.units import GROUP
from voxlens.rsa.plan.costs import ComparisonCosts
from voxlens.rsa.steps.inputs import Comparing
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Testing
from voxlens.study.job import Job
from voxlens.study.step import FEWER_VOXELS, Chunked, Context

if TYPE_CHECKING:
    from voxlens.rsa.plan.responses import ResponseComparison


class MapTests(Comparing, Chunked):
    neighbourhood: Neighbourhood
    testing: Testing
    seed: int
    is_group: bool
    maps: dict[str, Output]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "ResponseComparison", unit: str = GROUP) -> Job:
        options = analysis.options
        step = MapTests(
            conditions=options.only,
            datasets=analysis.datasets(unit),
            models=analysis.model_sources,
            measuring=options.measuring,
            neighbourhood=options.part(Neighbourhood),
            testing=options.part(Testing),
            seed=analysis.setting.seed(analysis.name, unit),
            is_group=unit == GROUP,
            maps=analysis.inference_maps(unit),
            facts=analysis.layout.facts("tests", analysis.name, unit),
        )
        if unit == GROUP:
            return analysis.map_job("group_tests", step, unit, ComparisonCosts.group_tests)
        return analysis.map_job("map_tests", step, unit, ComparisonCosts.map_tests)

    @planning
    def remedy(self) -> str:
        return f"{FEWER_VOXELS}, or lower `radius` or `draws`."

    def run(self, context: Context) -> None:
        from voxlens.rsa.brain import Brain
        from voxlens.rsa.group_maps import group_inference
        from voxlens.rsa.maps import inference_maps

        datasets, models, division = self.load_datasets(), self.load_models(), self.division()
        how = (self.neighbourhood, self.testing, self.seed, context.threads, division)
        if self.is_group:
            maps = group_inference(datasets, models, self.measuring, *how)
        else:
            maps = inference_maps(Brain.of(datasets, self.measuring), models, *how)
        division.finish(lambda: maps.write(self.maps, self.facts))
