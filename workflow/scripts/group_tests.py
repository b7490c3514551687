"""Test the group's mean effects, for new people and new stimuli."""

from adapter import Means, run
from voxlens.rsa.group_maps import group_inference
from voxlens.study.tasks.rsa import GroupTests


def main(task: GroupTests, means: Means) -> None:
    datasets, models = task.load_datasets(), task.load_models()
    division = task.division()
    maps = group_inference(
        datasets, models, task.measuring, task.neighbourhood, task.testing, task.seed, means.threads, division
    )
    division.finish(lambda: maps.write(task.maps, task.facts))


if __name__ == "__main__":
    run(GroupTests, main)
