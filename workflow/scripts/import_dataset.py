"""Read one subject's files into a dataset."""

from adapter import Means, run
from voxlens.datasets.quality import summarise
from voxlens.files.storage import save_json
from voxlens.study.tasks.datasets import ImportDataset


def main(task: ImportDataset, means: Means) -> None:
    dataset = task.reader.read(task.unused)
    dataset.save(task.dataset)
    save_json(task.quality, summarise(dataset))


if __name__ == "__main__":
    run(ImportDataset, main)
