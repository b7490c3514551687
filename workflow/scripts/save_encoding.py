"""Fit all models together to all of a subject's stimuli, and save them."""

from dataclasses import replace

from adapter import Means, run
from voxlens.encoding.saved import Encoder
from voxlens.files.storage import load_arrays
from voxlens.study.tasks.encoding import SaveEncoding
from voxlens.study.tasks.problems import problem_of


def main(task: SaveEncoding, means: Means) -> None:
    settings = {name: model.model_dump(mode="json") for name, model in task.settings_of.items()}
    dictionaries = {name: load_arrays(path)[1] for name, path in task.dictionaries.items()}
    encoder = Encoder.fit(problem_of(task), means.threads)
    replace(encoder, settings=settings, dictionaries=dictionaries).save(task.saved)


if __name__ == "__main__":
    run(SaveEncoding, main)
