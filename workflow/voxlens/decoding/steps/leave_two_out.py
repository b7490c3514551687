"""Run Mitchell's test on one subject."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.decoding.steps.inputs import SampleFiles
from voxlens.files.matrix_formats import matrix_files
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.records import Given, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding


class LeaveTwoOut(Step):
    sample: SampleFiles
    features: Given
    names: list[Given]  # Any file that names the features' rows.
    permutations: int
    seed: int
    matching: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding", subject: str) -> Job:
        (features, *names), unit = matrix_files(str(analysis.options.features)), f"sub-{subject}"
        step = LeaveTwoOut(
            sample=analysis.design.sample(unit),
            features=features,
            names=names,
            permutations=analysis.options.permutations,
            seed=analysis.setting.seed(analysis.name, subject),
            matching=analysis.layout.pairs(analysis.name, subject),
        )
        size = analysis.data.size(subject)
        cost = Cost(
            8 * size.megabytes + 2e-6 * size.stimuli**4,
            1 + size.pairs * (1e-7 * size.voxels + 1e-9 * step.permutations * size.stimuli**2),
        )
        return Job(f"leave_two_out/{analysis.name}/{unit}", step, cost, analysis.design.group(unit))

    def run(self, context: Context) -> None:
        from voxlens.decoding.pairs import match_words

        save_json(
            self.matching, match_words(self.sample.load(), self.features, self.permutations, self.seed, context.threads)
        )
