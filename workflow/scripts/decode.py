"""Cross-validate one decoder on one split, in each region and direction."""

from adapter import Means, run
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoded import Decoded, Place, save_outcomes
from voxlens.decoding.parts import Replay, load_parts
from voxlens.study.tasks.decoding import Decode


def main(task: Decode, means: Means) -> None:
    checkpoints, trained = Checkpoints(means.scratch, means.fingerprint), load_parts(task.trained)
    outcomes: dict[Place, Decoded | None] = {}
    for place, sample, split in task.places():
        decoder = Replay(decoder=task.decoder, trained=trained[place]) if place in trained else task.decoder
        work = (task.refits, task.seed, means.threads, checkpoints.of(*place), task.folds.null_seed)
        outcomes[place] = cross_validate(sample, split, decoder, *work) if sample else None
    save_outcomes(task.decoded, outcomes)
    checkpoints.clear()


if __name__ == "__main__":
    run(Decode, main)
