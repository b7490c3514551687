"""Map and test what one subject's encoding models predicted."""

from adapter import Means, run
from voxlens.encoding.gains import Gains
from voxlens.encoding.results import person_results
from voxlens.study.tasks.encoding import JudgeEncoding


def main(task: JudgeEncoding, means: Means) -> None:
    results, drawn = person_results(Gains.load(task.gains), task.testing, task.seed, means.threads)
    drawn.save(task.drawn)
    results.write(task.maps, task.facts)


if __name__ == "__main__":
    run(JudgeEncoding, main)
