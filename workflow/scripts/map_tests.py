"""Test every model in every searchlight."""

from adapter import Means, run
from voxlens.rsa.brain import Brain
from voxlens.rsa.maps import inference_maps
from voxlens.study.tasks.rsa import MapTests


def main(task: MapTests, means: Means) -> None:
    brain = Brain.of(task.load_datasets(), task.measuring)
    division = task.division()
    maps = inference_maps(
        brain, task.load_models(), task.neighbourhood, task.testing, task.seed, means.threads, division
    )
    division.finish(lambda: maps.write(task.maps, task.facts))


if __name__ == "__main__":
    run(MapTests, main)
