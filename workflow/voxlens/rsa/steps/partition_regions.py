"""Partition the variance of whole regions: masks, an atlas's, or those of an rdm dataset."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.files.matrices import write_rsatoolbox
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.maps import RegionFiles
from voxlens.results.records import Given, Output, Record
from voxlens.rsa.options import Fitting
from voxlens.rsa.steps.inputs import Comparing
from voxlens.study.job import Job
from voxlens.study.step import Context

if TYPE_CHECKING:
    from voxlens.rsa.plan.analysis import Comparison


class GivenRDMs(Record):
    source: RegionRDMs
    files: list[Given]


class PartitionRegions(Comparing):
    regions: RegionFiles | GivenRDMs
    fitting: Fitting
    draws: int
    seed: int
    rdms: Output
    person: Output
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Comparison", unit: str) -> Job:
        step = PartitionRegions(
            conditions=analysis.options.only,
            datasets=analysis.datasets(unit),
            models=analysis.model_sources,
            measuring=analysis.options.measuring,
            regions=analysis.region_files(unit),
            fitting=analysis.options.part(Fitting),
            draws=analysis.options.draws,
            seed=analysis.setting.seed(analysis.name, unit),
            rdms=analysis.layout.region_rdms(analysis.name, unit),
            person=analysis.layout.person(analysis.name, unit),
            facts=analysis.layout.facts("regions", analysis.name, unit),
        )
        cost = analysis.costs(unit).partition_regions(analysis.region_voxels(unit))
        return Job(f"partition_regions/{analysis.name}/{unit}", step, cost, analysis.group(unit))

    @planning
    def remedy(self) -> str:
        return "Lower `draws`, or name fewer regions."

    def run(self, context: Context) -> None:
        from voxlens.rsa.brain import Brain
        from voxlens.rsa.regions import Measured

        if isinstance(self.regions, GivenRDMs):
            source = self.regions.source
            rdms = source.read(self.measuring.wanted)
            measured = Measured.given(rdms, self.load_models(), self.measuring, source.simulated)
        else:
            brain = Brain.of(self.load_datasets(), self.measuring)
            measured = Measured.in_brain(brain, self.regions.read(brain.space), self.load_models())
        save_json(self.facts, measured.partition(self.fitting, self.draws, self.seed, context.threads))
        measured.person.save(self.person)
        write_rsatoolbox(self.rdms, measured.regions, measured.person.stimuli, measured.person.rdms[:])
