"""What is particular to such an analysis, and the options that all of them have."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from voxlens.costs import Cost, Size
from voxlens.datasets.dataset import Dataset
from voxlens.options import Options, planning
from voxlens.results.analysis import AnalysisOptions
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Criterion
from voxlens.types import Array


class Measure(Options):
    """Its fields are the analysis's own options."""

    label: ClassVar[str]  # Names the effect in figures, as in 'Split-half r'.

    @abstractmethod
    def effects(self, dataset: Dataset, places: Sequence[Array], draws: int, rng: np.random.Generator) -> Array:
        """Return (places, draws): the effect, and then its values under the null, whose mean is zero.

        Each place lists features. Everybody's `rng` starts alike, so a null that permutes stimuli is shared by all.
        """

    @abstractmethod
    def cost(self, size: Size, places: int, draws: int) -> Cost:
        """Estimate `effects`. The `size` is one place's."""

    @abstractmethod
    def describe(self) -> str:
        """Return what the methods text says of the effect and its null, in whole sentences."""

    def withheld(self, dataset: Dataset) -> str | None:
        """Say why a subject's design supports no p-value, if so."""
        return None

    @planning
    def check(self, trials: pd.DataFrame) -> None:
        """Refuse a subject's trials that it cannot use."""


class MeasureOptions(AnalysisOptions, Neighbourhood, Criterion):
    searchlight: bool = False
    """Maps the effect around every voxel. The whole mask is a region only without a searchlight or regions."""

    @property
    def uses_whole_mask(self) -> bool:
        return self.searchlight or not self.region_images
