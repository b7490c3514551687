"""Cross-validate one decoder on one split."""

from adapter import Means, run
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.splits import make_split
from voxlens.study.tasks.decoding import Decode


def main(task: Decode, means: Means) -> None:
    sample = task.sample.load(shared_voxels=not task.decoder.aligns)
    split = make_split(task.split, sample.trials, task.split_seed, task.repeats, task.decoder.calibration)
    checkpoints = Checkpoints(means.scratch, means.fingerprint)
    cross_validate(sample, split, task.decoder, task.refits, task.seed, means.threads, checkpoints).save(task.decoded)
    checkpoints.clear()


if __name__ == "__main__":
    run(Decode, main)
