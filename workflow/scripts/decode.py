"""Cross-validate one decoder on one split, in each region and direction."""

from adapter import Means, run
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoded import Decoded, Place, save_outcomes
from voxlens.decoding.regions import by_region
from voxlens.seeds import digest
from voxlens.study.tasks.decoding import Decode


def main(task: Decode, means: Means) -> None:
    decoder, files = task.decoder, task.folds.sample
    sample = files.load(shared_voxels=not decoder.aligns)
    spaces = files.spaces() if decoder.aligns else dict.fromkeys(task.regions, sample.space)
    regions = {subject: theirs.read(spaces[subject]).regions for subject, theirs in task.regions.items()}
    splits, outcomes, progress = task.folds.cut(sample, decoder.calibration), dict[Place, Decoded | None](), []
    for region, inside in by_region(sample, regions, decoder.aligns):
        for direction, split in splits.items():
            progress.append(Checkpoints(means.scratch / digest(region, direction)[:12], means.fingerprint))
            work = (task.refits, task.seed, means.threads, progress[-1], task.folds.null_seed)
            outcomes[Place(region, direction)] = cross_validate(inside, split, decoder, *work) if inside else None
    save_outcomes(task.decoded, outcomes)
    for checkpoints in (*progress, Checkpoints(means.scratch)):
        checkpoints.clear()


if __name__ == "__main__":
    run(Decode, main)
