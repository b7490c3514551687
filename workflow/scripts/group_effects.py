"""Average the subjects' effect maps, and map coverage and the noise ceiling."""

from operator import methodcaller

from adapter import Means, run
from voxlens.datasets.dataset import StoredDatasets
from voxlens.rsa.group_maps import group_effects
from voxlens.study.tasks.rsa import GroupEffects


def main(task: GroupEffects, means: Means) -> None:
    datasets = StoredDatasets(task.datasets, task.conditions)
    effects = {name: map(methodcaller("load", name), task.effects) for name in task.effects[0].maps}
    division = task.division()
    maps = group_effects(
        datasets, effects, task.measuring, task.neighbourhood, task.noise_ceiling, means.threads, division
    )
    division.finish(lambda: maps.write(task.maps, task.facts))


if __name__ == "__main__":
    run(GroupEffects, main)
