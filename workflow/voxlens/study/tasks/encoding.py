"""The tasks of an encoding analysis."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from voxlens.encoding.options import Choosing, Fitting
from voxlens.files.storage import load_json
from voxlens.models.kinds import MODELS
from voxlens.models.model import Model
from voxlens.stats.options import Criterion, Testing
from voxlens.study.tasks.maps import StoredMaps
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.task import Divided, Given, Input, Output, Record, Task
from voxlens.types import Facts

AnyModel = Annotated[SerializeAsAny[Model], BeforeValidator(MODELS.restore)]


class FeatureSource(Record):
    """An image model's features, or else the model that reads its own from these files or the trials."""

    family: str
    features: Input | None = None
    model: AnyModel | None = None
    files: list[Given] = Field(default=[])


class Encoding(Task):
    dataset: Input
    models: dict[str, FeatureSource]
    choosing: Choosing
    fitting: Fitting


class FitEncoding(Encoding, Divided):
    script = "fit_encoding"

    regions: RegionFiles
    seed: int
    gains: Output


class SaveEncoding(Encoding):
    script = "save_encoding"

    settings_of: dict[str, AnyModel]
    dictionaries: dict[str, Input]
    saved: Output


class JudgeEncoding(Task):
    script = "judge_encoding"

    gains: Input
    testing: Testing
    seed: int
    maps: dict[str, Output]
    drawn: Output
    facts: Output


class GroupEncoding(Task):
    script = "group_encoding"

    gains: list[Input]
    drawn: list[Input]
    testing: Testing
    seed: int
    maps: dict[str, Output]
    facts: Output


class UnitFiles(StoredMaps):
    facts: Input

    def about(self) -> Facts:
        return load_json(self.facts)


class TabulateEncoding(Task):
    script = "tabulate_encoding"

    people: dict[str, UnitFiles]  # By subject.
    group: UnitFiles | None
    families: dict[str, str]
    criterion: Criterion
    tables: dict[str, Output]
