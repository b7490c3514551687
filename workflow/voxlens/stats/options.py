"""The options that say how a map is tested, and what counts as significant."""

from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from voxlens import limits
from voxlens.errors import InputError
from voxlens.options import Options
from voxlens.spaces.space import Space
from voxlens.types import Array

_CORRECTIONS = {"max": "maximum statistic", "cluster": "cluster size", "tfce": "TFCE"}


class Correcting(Options):
    correction: Literal["max", "cluster", "tfce"] = "max"
    """The family-wise correction in `_pfwe` maps."""
    cluster_threshold: float = Field(default=0.01, gt=0, le=0.5)
    """The `cluster` correction joins voxels whose statistic passes this one-sided tail."""


class Testing(Correcting):
    draws: int = Field(default=1000, ge=0, le=limits.DRAWS)
    """Null draws, the data among them; 0 gives effect sizes only."""

    @field_validator("draws")
    @classmethod
    def _more_than_the_data(cls, draws: int) -> int:
        if draws == 1:
            raise InputError("`draws` counts the data as one, so it must be 0, or 2 or more.")
        return draws


class Criterion(Testing):
    """What makes a feature count: a positive effect, a small p and a large enough cluster."""

    significance: Literal["corrected", "uncorrected"] = "corrected"
    """Which p-values the tables and figures use."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """Their level."""
    min_cluster: int = Field(default=1, ge=1)
    """Tables and figures leave out smaller clusters. This corrects nothing."""

    @property
    def p_map(self) -> str | None:
        """Name the map of p-values that decides."""
        if not self.draws:
            return None
        return "pfwe" if self.significance == "corrected" else "p"

    @property
    def wording(self) -> str:
        size = f", clusters of {self.min_cluster} or more" if self.min_cluster > 1 else ""
        if not self.draws:
            return f"untested, positive effect{size}"
        if self.significance == "uncorrected":
            return f"uncorrected p < {self.alpha:g}{size}"
        return f"family-wise p ≤ {self.alpha:g} by {_CORRECTIONS[self.correction]}{size}"

    def clusters(self, space: Space, effect: Array, p: Array | None) -> Array:
        """Number the clusters of features that count, with zero elsewhere. All arrays are (features,)."""
        counts = effect > 0
        if p is not None:
            level = np.float32(self.alpha)
            counts &= p < level if self.significance == "uncorrected" else p <= level
        numbers = space.clusters(counts)
        return np.where(np.bincount(numbers)[numbers] >= self.min_cluster, numbers, 0)
