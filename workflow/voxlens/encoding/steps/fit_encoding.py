"""Cross-validate one subject's encoding models."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.encoding.crossvalidation import cross_validate
from voxlens.encoding.steps.inputs import Encoding
from voxlens.options import planning
from voxlens.results.maps import RegionFiles
from voxlens.results.records import Output
from voxlens.results.units import subject_of
from voxlens.study.chunks import in_chunks
from voxlens.study.job import Job
from voxlens.study.step import Chunked, Context

if TYPE_CHECKING:
    from voxlens.encoding.plan.analysis import EncodingAnalysis


class FitEncoding(Encoding, Chunked):
    regions: RegionFiles
    seed: int
    gains: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "EncodingAnalysis", unit: str) -> Job:
        regions, gains = analysis.regions.files(subject_of(unit)), analysis.layout.encoded("npz", analysis.name, unit)
        step, costs = (
            FitEncoding(**analysis.problem(unit), regions=regions, seed=analysis.seed, gains=gains),
            analysis.costs(subject_of(unit)),
        )
        job = analysis.subject_job("fit_encoding", step, unit, costs.fit(1))
        return in_chunks(analysis.setting, job, costs.fit, costs.passes * costs.size.voxels, multiple=costs.passes)

    def run(self, context: Context) -> None:
        problem, division = self.problem(self.seed), self.division()
        regions = self.regions.read(problem.dataset.space).regions
        gains = cross_validate(problem, regions, self.seed, context.threads, division)
        division.finish(lambda: gains.save(self.gains))
