"""The jobs that simulate the demo's files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from voxlens.costs import Size
from voxlens.study.job import Job
from voxlens.study.steps.simulate_images import Crop, SimulateImages
from voxlens.study.steps.simulate_nouns import SimulateNouns
from voxlens.study.steps.simulate_scenes import SimulateScenes

STIMULUS_PHOTOS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"),
    *("grass.png", "hubble_deep_field.jpg", "ihc.png", "motorcycle_left.png", "page.png", "rocket.jpg"),
)
DICTIONARY_PHOTOS = ("china.jpg", "flower.jpg", "gravel.png", "moon.png", "retina.jpg", "text.png")
CROPS = 6
NOUNS_SIZE = Size(360, 700, (14, 16, 6), stimuli=60, runs=6, classes=12)
PLANTED_VOXELS = (100, 100, 100, 100)
SCENES_SIZE = Size(288, 8735, (34, 40, 33), stimuli=72, runs=4)


class Demo:
    def __init__(self, folder: str, seed: int) -> None:
        self.folder, self.seed = folder, seed
        self.stimuli = self._crops("stimuli", STIMULUS_PHOTOS)
        self.dictionary = self._crops("dictionary", DICTIONARY_PHOTOS)
        self.images = [str(crop.path) for crop in (*self.stimuli, *self.dictionary)]
        self.features, self.mask = f"{folder}/features.npz", f"{folder}/mask.nii.gz"
        self.atlas, self.labels = f"{folder}/planted.nii.gz", f"{folder}/planted.tsv"

    def _crops(self, kind: str, photos: Iterable[str]) -> list[Crop]:
        return [
            Crop(photo=photo, path=f"{self.folder}/{kind}/{Path(photo).stem}{number + 1}.png")
            for photo in photos
            for number in range(CROPS)
        ]

    def betas(self, subject: str = "{subject}") -> str:
        return f"{self.folder}/sub-{subject}_betas.nii.gz"

    def trials(self, subject: str = "{subject}") -> str:
        return f"{self.folder}/sub-{subject}_trials.tsv"

    def nouns(self, subject: str = "{subject}") -> str:
        return f"{self.folder}/data-science-{subject}.mat"

    def jobs(self, subjects: Iterable[str]) -> Iterator[Job]:
        """Yield every job that these subjects might need."""
        yield SimulateImages.plan(self)
        for subject in subjects:
            yield from (SimulateScenes.plan(self, subject), SimulateNouns.plan(self, subject))
