"""Cross-validate one subject's encoding models."""

from adapter import Means, run
from voxlens.encoding.crossvalidation import cross_validate
from voxlens.study.tasks.encoding import FitEncoding
from voxlens.study.tasks.problems import problem_of


def main(task: FitEncoding, means: Means) -> None:
    problem, division = problem_of(task, task.seed), task.division()
    regions = task.regions.read(problem.dataset.space).regions
    gains = cross_validate(problem, regions, task.seed, means.threads, division)
    division.finish(lambda: gains.save(task.gains))


if __name__ == "__main__":
    run(FitEncoding, main)
