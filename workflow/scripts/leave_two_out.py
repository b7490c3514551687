"""Run Mitchell's test on one subject."""

from adapter import Means, run
from voxlens.decoding.pairs import match_words
from voxlens.files.storage import save_json
from voxlens.study.tasks.decoding import LeaveTwoOut


def main(task: LeaveTwoOut, means: Means) -> None:
    save_json(
        task.matching, match_words(task.sample.load(), task.features, task.permutations, task.seed, means.threads)
    )


if __name__ == "__main__":
    run(LeaveTwoOut, main)
