"""Write the demo's images, its planted regions, and the features that drive them."""

from adapter import Means, run
from voxlens.demo import photographs, scenes
from voxlens.files.storage import save_arrays
from voxlens.study.tasks.demo import SimulateImages


def main(task: SimulateImages, means: Means) -> None:
    photographs.write_crops({crop.path: crop.photo for crop in (*task.stimuli, *task.dictionary)}, task.seed)
    stimuli, others = [crop.path for crop in task.stimuli], [crop.path for crop in task.dictionary]
    save_arrays(task.features, **photographs.brain_features(stimuli, others, task.seed, means.threads))
    scenes.write_truth(task.mask, task.atlas, task.labels)


if __name__ == "__main__":
    run(SimulateImages, main)
