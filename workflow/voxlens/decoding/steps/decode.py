"""Cross-validate one decoder on one split, in each region and direction."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoded import Decoded, Place, save_outcomes
from voxlens.decoding.networks.parts import Replay, load_parts
from voxlens.decoding.steps.inputs import CrossValidating
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding


class Decode(CrossValidating):
    trained: list[Input]  # The parts of a training that was split.
    refits: int
    decoded: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding", decoder: str, split: str, unit: str) -> Job:
        chosen, names, trainings = (
            analysis.design.decoders[decoder],
            (analysis.name, decoder, split, unit),
            analysis.trainings(decoder, split, unit),
        )
        step = Decode(
            **analysis.crossvalidating(decoder, split, unit),
            trained=[path for job in trainings for path in job.outputs],
            refits=analysis.options.permutations if chosen.can_refit else 0,
            decoded=analysis.layout.trained("all", *names) if trainings else analysis.layout.decoded(*names),
        )
        if trainings:
            read = analysis.data.size(*analysis.design.subjects(unit)).megabytes
            return Job(f"gather_folds/{'/'.join(names)}", step, Cost(4 * read, 0.01 * read))
        cost = analysis.cost(decoder, unit, analysis.design.fold_count(split, unit), analysis.setting.holds_gpu)
        return Job(
            f"decode_{chosen.family}/{'/'.join(names)}",
            step,
            cost,
            analysis.design.group(unit),
            analysis.megabytes_held(decoder, unit),
        )

    def run(self, context: Context) -> None:
        checkpoints, trained = Checkpoints(context.scratch, context.fingerprint), load_parts(self.trained)
        outcomes: dict[Place, Decoded | None] = {}
        for place, sample, split in self.places():
            decoder = Replay(decoder=self.decoder, trained=trained[place]) if place in trained else self.decoder
            work = (self.refits, self.seed, context.threads, checkpoints.of(*place), self.folds.null_seed)
            outcomes[place] = cross_validate(sample, split, decoder, *work) if sample else None
        save_outcomes(self.decoded, outcomes)
        checkpoints.clear()
