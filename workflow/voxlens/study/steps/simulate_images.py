"""Write the demo's images, its planted regions, and the features that drive them."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.files.storage import save_arrays
from voxlens.options import planning
from voxlens.results.records import Output, Record
from voxlens.seeds import derive_seed
from voxlens.study.job import Job
from voxlens.study.step import Context
from voxlens.study.steps.simulation import Simulation

if TYPE_CHECKING:
    from voxlens.study.demo import Demo


class Crop(Record):
    photo: str
    path: Output


class SimulateImages(Simulation):
    stimuli: list[Crop]
    dictionary: list[Crop]
    features: Output
    mask: Output
    atlas: Output
    labels: Output

    @staticmethod
    @cached
    @planning
    def plan(demo: "Demo") -> Job:
        step = SimulateImages(
            study_seed=demo.seed,
            seed=derive_seed(demo.seed, "simulate_images", ""),
            stimuli=demo.stimuli,
            dictionary=demo.dictionary,
            features=demo.features,
            mask=demo.mask,
            atlas=demo.atlas,
            labels=demo.labels,
        )
        return Job("simulate_images", step, Cost(300, 12))

    def run(self, context: Context) -> None:
        from voxlens.demo import photographs, scenes

        photographs.write_crops({crop.path: crop.photo for crop in (*self.stimuli, *self.dictionary)}, self.seed)
        stimuli, others = [crop.path for crop in self.stimuli], [crop.path for crop in self.dictionary]
        save_arrays(self.features, **photographs.brain_features(stimuli, others, self.seed, context.threads))
        scenes.write_truth(self.mask, self.atlas, self.labels)
