"""Decode an analysis's labels from its dataset's confounds alone."""

from adapter import Means, run
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.confounds import decode_confounds
from voxlens.files.storage import save_table
from voxlens.study.tasks.confounds import DecodeConfounds


def main(task: DecodeConfounds, means: Means) -> None:
    datasets = {subject: Dataset.load(path, on_disk=True) for subject, path in task.sample.datasets.items()}
    save_table(task.table, decode_confounds(datasets, task.sample.target, task.seed))


if __name__ == "__main__":
    run(DecodeConfounds, main)
