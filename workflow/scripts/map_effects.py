"""Partition the variance in every searchlight."""

from adapter import Means, run
from voxlens.rsa.brain import Brain
from voxlens.rsa.maps import effect_maps
from voxlens.study.tasks.rsa import MapEffects


def main(task: MapEffects, means: Means) -> None:
    brain = Brain.of(task.load_datasets(), task.measuring)
    division = task.division()
    maps = effect_maps(
        brain, task.load_models(), task.neighbourhood, task.fitting, task.noise_ceiling, means.threads, division
    )
    division.finish(lambda: maps.write(task.maps, task.facts))


if __name__ == "__main__":
    run(MapEffects, main)
