"""How encoding models are fitted. Each job takes only the part that changes its result."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from voxlens.datasets.conditions import Conditions
from voxlens.errors import InputError
from voxlens.files.names import Wanted, as_stimuli
from voxlens.options import Options
from voxlens.stats.options import Criterion


class Choosing(Options):
    exclude: Annotated[tuple[str, ...], AfterValidator(as_stimuli)] = ()
    """Stimuli to leave out."""
    only: Conditions = Field(default={})
    """Keeps the trials with these values, as in `{session: [a, b]}`."""
    test: Conditions = Field(default={})
    """A fixed test set in place of folds, as in `{set: shared}`. No trial of its stimuli is trained on."""
    train: Conditions = Field(default={})
    """With `test`, the trials to train on; by default all others."""
    folds: int | None = Field(default=None, ge=2, le=100)
    """Outer folds. By default 10, and 5 above 500 stimuli."""

    @model_validator(mode="after")
    def _has_one_split(self) -> Self:
        if self.train and not self.test:
            raise InputError("`train` needs `test`. To analyse just some trials, use `only`.")
        if self.test and self.folds:
            raise InputError("give either `test` or `folds`.")
        return self

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.exclude)


class Fitting(Options):
    standardise: bool = True
    """Gives every feature unit variance in the training stimuli. Otherwise a model's features keep their ratios."""
    mixtures: int = Field(default=9, ge=1, le=200)
    """Ratios of two models' penalties that each voxel chooses among. Each further model adds as many."""
    penalties: dict[str, Annotated[float, Field(gt=0)]] = Field(default={})
    """A fixed penalty for every model, by name, in place of each voxel's own. It is the ratio of noise to signal."""


class Method(Choosing, Fitting, Criterion):
    pass
