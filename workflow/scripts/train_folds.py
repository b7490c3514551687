"""Train and test a network on some folds of a split."""

from adapter import Means, run
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoder import Effort
from voxlens.decoding.parts import save_part, train_part
from voxlens.study.tasks.decoding import TrainFolds


def main(task: TrainFolds, means: Means) -> None:
    checkpoints, trained = Checkpoints(means.scratch, means.fingerprint), {}
    for place, sample, split in task.places():
        if sample:
            effort = Effort(task.seed, means.threads, checkpoints.of(*place))
            trained[place] = train_part(sample, split, task.decoder, effort, task.part, task.parts)
    save_part(task.trained, trained)
    checkpoints.clear()


if __name__ == "__main__":
    run(TrainFolds, main)
