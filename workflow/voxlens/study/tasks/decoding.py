"""The tasks of a decoding analysis."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.sample import Sample
from voxlens.study.tasks.task import Given, Input, Output, Record, Task

AnyDecoder = Annotated[SerializeAsAny[StudyDecoder], BeforeValidator(DECODERS.restore)]


class SampleFiles(Record):
    datasets: dict[str, Input]  # By subject.
    target: str
    classes: list[str]

    def load(self, shared_voxels: bool = True) -> Sample:
        datasets = {subject: Dataset.load(path) for subject, path in self.datasets.items()}
        return Sample.of(datasets, self.target, self.classes, shared_voxels)


class Decode(Task):
    script = "decode"

    sample: SampleFiles
    decoder: AnyDecoder
    split: str
    repeats: int
    refits: int
    split_seed: int
    seed: int
    decoded: Output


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
