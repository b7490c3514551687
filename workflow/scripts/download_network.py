"""Fetch a pretrained network's weights."""

from adapter import Means, run
from voxlens.models.network import download
from voxlens.study.tasks.models import DownloadNetwork


def main(task: DownloadNetwork, means: Means) -> None:
    download(task.name, task.weights)


if __name__ == "__main__":
    run(DownloadNetwork, main)
