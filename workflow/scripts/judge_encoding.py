"""Map and test what one subject's encoding models, or the group's, predicted."""

from adapter import Means, run
from voxlens.encoding.gains import Gains
from voxlens.encoding.group import Group
from voxlens.encoding.results import person_results
from voxlens.study.tasks.encoding import JudgeEncoding


def main(task: JudgeEncoding, means: Means) -> None:
    people = list(map(Gains.load, task.gains))
    if len(people) == 1:
        results = person_results(people[0], task.testing, task.seed, means.threads)
    else:
        results = Group(people, task.testing, task.seed, means.threads).results(shares_space=bool(task.maps))
    results.write(task.maps, task.facts)


if __name__ == "__main__":
    run(JudgeEncoding, main)
