"""Average the subjects' encoding results, and test them for new people and new stimuli."""

from adapter import Means, run
from voxlens.encoding.gains import Gains
from voxlens.encoding.group import Group
from voxlens.encoding.results import RegionDraws
from voxlens.study.tasks.encoding import GroupEncoding


def main(task: GroupEncoding, means: Means) -> None:
    people, drawn = list(map(Gains.load, task.gains)), list(map(RegionDraws.load, task.drawn))
    group = Group(people, drawn, task.testing, task.seed, means.threads)
    group.results(shares_space=bool(task.maps)).write(task.maps, task.facts)


if __name__ == "__main__":
    run(GroupEncoding, main)
