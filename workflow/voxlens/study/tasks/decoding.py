"""The tasks of a decoding analysis."""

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
from voxlens.files.storage import load_json
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.space import Space
from voxlens.stats.options import Correcting, Criterion
from voxlens.study.tasks.maps import StoredMaps
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.task import Divided, Given, Input, Output, Record, Task
from voxlens.types import Facts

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


class CrossValidating(Task):
    folds: Folds
    regions: dict[str, RegionFiles]  # By subject.
    decoder: AnyDecoder
    seed: int

    def places(self) -> Iterator[tuple[Place, Sample | None, Split]]:
        """Yield each region and direction. A region without features has no sample."""
        aligns, files = self.decoder.aligns, self.folds.sample
        sample = files.load(shared_voxels=not aligns)
        spaces = files.spaces() if aligns else dict.fromkeys(self.regions, sample.space)
        regions = {subject: theirs.read(spaces[subject]).regions for subject, theirs in self.regions.items()}
        splits = self.folds.cut(sample, self.decoder.calibration)
        for region, inside in by_region(sample, regions, aligns):
            yield from ((Place(region, direction), inside, split) for direction, split in splits.items())


class Decode(CrossValidating):
    script = "decode"

    trained: list[Input]  # The parts of a training that was split.
    refits: int
    decoded: Output


class TrainFolds(CrossValidating):
    script = "train_folds"

    part: int
    parts: int
    trained: Output


class SearchAccuracy(Divided):
    script = "search_accuracy"

    folds: Folds
    decoder: AnyDecoder
    neighbourhood: Neighbourhood
    permutations: int
    correcting: Correcting
    keeps_scores: bool  # For a group's test.
    maps: dict[str, dict[str, Output]]  # By direction, and by what they hold.
    facts: Output
    scores: Output


class GroupAccuracy(Task):
    script = "group_accuracy"

    scores: list[Input]
    correcting: Correcting
    seed: int
    maps: dict[str, dict[str, Output]]
    facts: Output


class AccuracyMap(StoredMaps):
    unit: str
    decoder: str
    split: str
    direction: str
    facts: Input

    def about(self) -> Facts:
        return load_json(self.facts)[self.direction]


class TabulateAccuracy(Task):
    script = "tabulate_accuracy"

    mapped: list[AccuracyMap]
    criterion: Criterion
    clusters: Output


class SaveDecoder(Task):
    script = "save_decoder"

    sample: SampleFiles
    decoder: AnyDecoder
    seed: int
    saved: Output
    companion: Output | None
    map: Output


class LeaveTwoOut(Task):
    script = "leave_two_out"

    sample: SampleFiles
    features: Given
    names: list[Given]  # Any file that names the features' rows.
    permutations: int
    seed: int
    matching: Output


class GatherPairs(Task):
    script = "gather_pairs"

    matchings: dict[str, Input]  # By subject.
    table: Output


class DecodedFile(Record):
    decoder: str
    split: str
    subject: str
    path: Input


class ScoreDecoders(Task):
    script = "score_decoders"

    decoded: list[DecodedFile]
    permutations: int
    seed: int
    tables: dict[str, Output]
    facts: Output
