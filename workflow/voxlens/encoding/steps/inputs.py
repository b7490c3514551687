"""What the steps that fit encoding models read."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.options import Choosing, Fitting
from voxlens.files.names import Wanted
from voxlens.models.given import GivenModel
from voxlens.models.kinds import MODELS
from voxlens.models.model import Model
from voxlens.models.table import FeatureTable
from voxlens.options import planning
from voxlens.results.records import Given, Input, Record
from voxlens.study.step import Step

AnyModel = Annotated[SerializeAsAny[Model], BeforeValidator(MODELS.restore)]


class FeatureSource(Record):
    """An image model's features, or else the model that reads its own from these files or the trials."""

    family: str
    features: Input | None = None
    model: AnyModel | None = None
    files: list[Given] = Field(default=[])


class Encoding(Step):
    dataset: Input
    models: dict[str, FeatureSource]
    choosing: Choosing
    fitting: Fitting

    @planning
    def remedy(self) -> str:
        return "Lower `mixtures`, or choose fewer models or stimuli."

    def problem(self, seed: int = 0) -> Problem:
        dataset = Dataset.load(self.dataset, on_disk=True)
        design, tables = StimulusSplit.of(dataset.trials, self.choosing, seed), {}
        for name, source in self.models.items():
            if isinstance(source.model, GivenModel):
                shown = Wanted(only={stimulus.casefold() for stimulus in design.stimuli})
                table = source.model.features(dataset.trials.iloc[design.rows], shown)
            else:
                table = FeatureTable.stored(str(source.features), f"Model '{name}'")
            tables[name] = table.of(design.stimuli)
        lineup = Lineup({name: source.family for name, source in self.models.items()})
        return Problem(dataset, design, tables, lineup, self.fitting)
