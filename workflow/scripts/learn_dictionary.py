"""Learn visual words or HMAX prototypes from independent images."""

from adapter import Means, run
from voxlens.files.storage import save_arrays
from voxlens.models.images import on_one_scale
from voxlens.study.tasks.models import LearnDictionary


def main(task: LearnDictionary, means: Means) -> None:
    dictionary = task.model.learn(on_one_scale(task.images), task.seed, means.threads)
    save_arrays(task.dictionary, task.model.model_dump(exclude=set(task.model.later_options())), **dictionary)


if __name__ == "__main__":
    run(LearnDictionary, main)
