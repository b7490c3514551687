"""What cross-validation and the workflow ask of any decoder."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, Protocol, Self

import numpy as np
import pandas as pd
from pydantic import Field

from voxlens.costs import Cost, Size
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.folds import Fold
from voxlens.decoding.preparation import Transform
from voxlens.decoding.sample import Sample
from voxlens.options import Options, planning
from voxlens.spaces.space import Space
from voxlens.types import Array

FEW_REFITS = 10  # Where refits are slow, only so many are made: enough to estimate the null's mean and spread.
_BATCH_VALUES = 500_000

Centre = Literal["auto", True, False]


@dataclass(frozen=True)
class Effort:
    """What a training is given besides its data."""

    seed: int = 0
    threads: int | None = None
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    fold_numbers: Sequence[int] = ()  # Where the folds are only some of a split's.


@dataclass(frozen=True, eq=False)
class Relabellings:
    """Permutations of a whole sample's labels: in each row, trial i takes the label of trial `order[i]`."""

    orders: Array  # (labellings, trials)
    keeps_stimuli: bool = False  # Whole stimuli trade labels, so each trial remains of its own.

    def __getitem__(self, rows: Array) -> "Relabellings":
        return Relabellings(self.orders[rows], self.keeps_stimuli)


Refit = Callable[[Relabellings], Array]  # Gives (labellings, test trials, classes) scores.


def _cannot_refit(relabellings: Relabellings) -> Array:
    raise TypeError("This decoder gives no `refit`, so its `can_refit` must be false.")


@dataclass(frozen=True, eq=False)
class Tested:
    """A decoder's answers in one fold. Scores are (test trials, classes), and the highest is the prediction."""

    scores: list[Array]  # One for each repeat of the training.
    refit: Refit = _cannot_refit  # Fits again, reusing all that the labels do not decide.
    batch: int = 1  # How many labellings a refit is best given at once.
    voxels: int | None = None  # How many it selected.
    curve: Sequence[tuple[int, float]] = ()  # Test accuracy by training step.
    chosen: str | None = None  # Which of several decoders it chose.
    variant: str = ""  # Names the form that it took, where the data allowed or needed another than the usual.
    device: str = ""  # What a network trained on.

    def without_refit(self) -> "Tested":
        """Let go of the fold's data, which the refit holds."""
        return replace(self, refit=_cannot_refit)

    @classmethod
    def at_once(cls, refit: Refit, sample: Sample, voxels: int) -> "Tested":
        """Take a decoder whose refits are products of matrices."""
        batch = max(_BATCH_VALUES // (len(sample.labels) * len(sample.classes)), 1)
        return cls([refit(Relabellings(np.arange(len(sample.labels))[None]))[0]], refit, batch, voxels)


class Readout(Protocol):
    """A trained decoder's path from prepared (trials, features) values to classes."""

    def scores(self, values: Array) -> Array:
        """Return (trials, classes) decision values."""

    def maps(self, values: Array, labels: Array) -> Array:
        """Return what tells each class in these trials, (classes, features)."""

    def store(self, path: Path) -> dict[str, Array]:
        """Return the arrays for the NPZ file at this path, and write any other file beside it."""


class Decoder(Options):
    can_refit: ClassVar[bool] = True  # Is it quick enough to be fitted again for each permutation?

    kind: str

    @abstractmethod
    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        """Train on each fold in turn, and score its test trials."""

    @property
    def aligns(self) -> bool:
        """Does it bring subjects together by their responses? Then they need not share a space."""
        return False

    @property
    def calibration(self) -> int | None:
        """Count the runs of a new subject that it needs for that; None is half of them."""
        return 0

    @property
    def centring(self) -> Centre:
        return False

    @property
    def ridge_penalty(self) -> float | None:
        """Return its penalty per voxel if it is plain ridge regression, which takes numbers and is fast in maps."""
        return None

    @property
    def training_steps(self) -> int | None:
        return None

    def cut_to(self, steps: int | None) -> Self:
        """Return the decoder that trains for at most so many steps."""
        return self

    def is_slow(self, trials: int, subjects: int) -> bool:
        """Is one fit so large that few refits are made, one at a time?"""
        return False

    def refits(self, asked: int, trials: int, subjects: int) -> int:
        if not self.can_refit:
            return 0
        return min(asked, FEW_REFITS) if self.is_slow(trials, subjects) else asked


class StudyDecoder(Decoder):
    """A decoder that a config can name. It sees standardised features, and is saved without pickle."""

    family: ClassVar[str] = "linear"  # Names the rules that run it, and so their environment and hardware.
    needs_geometry: ClassVar[bool] = False
    companion: ClassVar[str | None] = None  # The suffix of a file that it writes beside the NPZ.

    components: int = Field(default=0, ge=0)
    """Keeps this many principal components; 0 keeps all."""
    centre: Centre = False
    """Centres each run on its own mean; `auto` does where the runs are balanced."""

    @property
    def centring(self) -> Centre:
        return self.centre

    def for_ridge_work(self) -> "StudyDecoder":
        """Return the decoder that stands for it in a searchlight, and for a numeric target."""
        return self

    @abstractmethod
    def train(self, sample: Sample, fold: Fold, effort: Effort) -> tuple[Transform, Readout]:
        """Fit to the training trials of one subject."""

    @abstractmethod
    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> Readout:
        """Undo `Readout.store`."""

    @abstractmethod
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        """Estimate what `test` needs. `unequal` says that the classes differ in size."""

    @planning
    def gpu_cost(self, size: Size, folds: int) -> Cost | None:
        """Estimate the same with a GPU, if it can use one."""
        return None

    @abstractmethod
    def describe(self) -> str:
        """Return the decoder's phrase in the methods text."""

    @planning
    def describe_variants(self) -> dict[str, str]:
        """Return the phrase for each `variant` that its folds may report."""
        return {"": self.describe()}

    @planning
    def check(self, trials: pd.DataFrame, folds: Sequence[Fold]) -> None:
        """Refuse a design that it cannot learn from."""

    @property
    @planning
    def _reduction(self) -> str:
        return f", after reduction to {self.components} principal components" if self.components else ""
