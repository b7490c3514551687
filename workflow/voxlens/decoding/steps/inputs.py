"""What several of the decoding steps read."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.datasets.dataset import Dataset, space_of_dataset
from voxlens.decoding.decoded import Place
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.folds import Split
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.regions import by_region
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import make_split
from voxlens.decoding.target import Target
from voxlens.options import planning
from voxlens.results.maps import RegionFiles
from voxlens.results.records import Input, Record
from voxlens.spaces.space import Space
from voxlens.study.step import FEWER_VOXELS, Step

AnyDecoder = Annotated[SerializeAsAny[StudyDecoder], BeforeValidator(DECODERS.restore)]


class SampleFiles(Record):
    datasets: dict[str, Input]  # By subject.
    target: Target

    def load(self, shared_voxels: bool = True) -> Sample:
        datasets = {subject: Dataset.load(path) for subject, path in self.datasets.items()}
        return Sample.of(datasets, self.target, shared_voxels)

    def spaces(self) -> dict[str, Space]:
        return {subject: space_of_dataset(path) for subject, path in self.datasets.items()}


class Folds(Record):
    sample: SampleFiles
    split: str
    repeats: int
    seed: int
    null_seed: int

    def cut(self, sample: Sample, calibration: int | None = 0) -> dict[str, Split]:
        """Return the split of each direction."""
        return {
            direction: make_split(self.split, sample.trials, self.seed, self.repeats, calibration, side)
            for direction, side in self.sample.target.directions.items()
        }


class CrossValidating(Step):
    folds: Folds
    regions: dict[str, RegionFiles]  # By subject.
    decoder: AnyDecoder
    seed: int

    @planning
    def remedy(self) -> str:
        if self.decoder.training_steps:
            return "Lower `steps`, `initialisations` or `job_hours`, or use a GPU."
        return f"{FEWER_VOXELS}, name `regions`, lower `permutations`, or use the decoder `ridge`."

    def places(self) -> Iterator[tuple[Place, Sample | None, Split]]:
        """Yield each region and direction. A region without features has no sample."""
        aligns, files = self.decoder.aligns, self.folds.sample
        sample = files.load(shared_voxels=not aligns)
        spaces = files.spaces() if aligns else dict.fromkeys(self.regions, sample.space)
        regions = {subject: theirs.read(spaces[subject]).regions for subject, theirs in self.regions.items()}
        splits = self.folds.cut(sample, self.decoder.calibration)
        for region, inside in by_region(sample, regions, aligns):
            yield from ((Place(region, direction), inside, split) for direction, split in splits.items())
