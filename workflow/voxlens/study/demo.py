"""The jobs that simulate the demo's files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from voxlens.costs import Cost, Size
from voxlens.seeds import derive_seed
from voxlens.study.job import Job
from voxlens.study.tasks.demo import Crop, SimulateImages, SimulateNouns, SimulateScenes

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

    def simulate_images(self) -> Job:
        task = SimulateImages(
            study_seed=self.seed,
            seed=derive_seed(self.seed, "simulate_images", ""),
            stimuli=self.stimuli,
            dictionary=self.dictionary,
            features=self.features,
            mask=self.mask,
            atlas=self.atlas,
            labels=self.labels,
        )
        return Job("simulate_images", task, Cost(300, 12))

    def simulate_scenes(self, subject: str) -> Job:
        task = SimulateScenes(
            study_seed=self.seed,
            seed=derive_seed(self.seed, "simulate_scenes", subject),
            features=self.features,
            betas=self.betas(subject),
            trials=self.trials(subject),
        )
        return Job(f"simulate_scenes/sub-{subject}", task, Cost(120, 2))

    def simulate_nouns(self, subject: str) -> Job:
        seed = derive_seed(self.seed, "simulate_nouns", subject)
        task = SimulateNouns(study_seed=self.seed, seed=seed, subject=subject, path=self.nouns(subject))
        return Job(f"simulate_nouns/sub-{subject}", task)

    def jobs(self, subjects: Iterable[str]) -> Iterator[Job]:
        """Yield every job that these subjects might need."""
        yield self.simulate_images()
        for subject in subjects:
            yield from (self.simulate_scenes(subject), self.simulate_nouns(subject))
