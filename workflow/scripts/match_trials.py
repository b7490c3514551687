"""Copy one subject's dataset without the trials that a contrast's other side lacks."""

from adapter import Means, run

# isort: split
import numpy as np

from voxlens.datasets.dataset import Dataset, in_use
from voxlens.study.tasks.contrasts import MatchTrials


def main(task: MatchTrials, means: Means) -> None:
    dataset = Dataset.load(task.dataset, on_disk=True)
    dropped = np.flatnonzero(in_use(dataset.trials, task.unused))[task.dropped]
    dataset.at_trials(np.setdiff1d(np.arange(len(dataset.trials)), dropped)).save(task.matched)


if __name__ == "__main__":
    run(MatchTrials, main)
