"""Train and test a network on some folds of a split."""

from math import ceil
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoder import Effort
from voxlens.decoding.networks.parts import save_part, train_part
from voxlens.decoding.steps.inputs import CrossValidating
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.study.job import Job
from voxlens.study.step import Context

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding


class TrainFolds(CrossValidating):
    part: int
    parts: int
    trained: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding", decoder: str, split: str, unit: str, part: str) -> Job:
        names, parts = (analysis.name, decoder, split, unit), analysis.parts(decoder, split, unit)
        trained = analysis.layout.trained(f"part-{part}", *names)
        step = TrainFolds(
            **analysis.crossvalidating(decoder, split, unit), part=int(part) - 1, parts=parts, trained=trained
        )
        cost = analysis.cost(
            decoder, unit, ceil(analysis.design.fold_count(split, unit) / parts), analysis.setting.holds_gpu
        )
        return Job(
            f"train_folds/{'/'.join(names)}/part-{part}", step, cost, data=analysis.megabytes_held(decoder, unit)
        )

    def run(self, context: Context) -> None:
        checkpoints, trained = Checkpoints(context.scratch, context.fingerprint), {}
        for place, sample, split in self.places():
            if sample:
                effort = Effort(self.seed, context.threads, checkpoints.of(*place))
                trained[place] = train_part(sample, split, self.decoder, effort, self.part, self.parts)
        save_part(self.trained, trained)
        checkpoints.clear()
