"""Write one simulated subject's Mitchell file."""

from adapter import Means, run
from voxlens.demo.nouns import write_subject
from voxlens.study.tasks.demo import SimulateNouns


def main(task: SimulateNouns, means: Means) -> None:
    write_subject(task.path, task.subject, task.study_seed, task.seed)


if __name__ == "__main__":
    run(SimulateNouns, main)
