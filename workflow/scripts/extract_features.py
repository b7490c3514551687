"""Run an image model over the stimuli."""

from adapter import Means, run
from voxlens.files.storage import load_arrays
from voxlens.models.features import write_features
from voxlens.models.images import on_one_scale
from voxlens.study.tasks.models import ExtractFeatures


def main(task: ExtractFeatures, means: Means) -> None:
    model = task.model.with_download(task.download) if task.download else task.model
    dictionary = load_arrays(task.dictionary)[1] if task.dictionary else None
    write_features(task.features, on_one_scale(task.images), model.extractor(dictionary), means.threads)


if __name__ == "__main__":
    run(ExtractFeatures, main)
