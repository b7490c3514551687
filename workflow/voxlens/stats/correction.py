"""From each centre's null draws to uncorrected and family-wise p-values, in any space."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np
from scipy.special import ndtri, stdtr

from voxlens.parallel import in_threads
from voxlens.spaces.loading import SpaceLike, as_space
from voxlens.stats.clusters import cluster_sizes, tfce
from voxlens.stats.family import family_wise
from voxlens.stats.pvalues import TIE, uncorrected_p
from voxlens.types import Array

Name = TypeVar("Name")
MEMORY_BYTES = 1_100_000_000  # For the weights and stored draws of one pass over the brain.


@dataclass(frozen=True, eq=False)
class Correction:
    """How to control the family-wise error: `max` or, given the centres' space, also `cluster` or `tfce`.

    Under `table`, outcomes keep their draws, so that several tests can be corrected `together`.
    """

    method: str = "max"
    space: SpaceLike = None
    cluster_threshold: float = 0.01

    @property
    def is_spatial(self) -> bool:
        return self.method in ("cluster", "tfce")

    @property
    def keeps_draws(self) -> bool:
        """Does it need every draw's whole map?"""
        return self.method != "max"


MAXIMUM, TABLE = Correction(), Correction("table")


@dataclass(frozen=True, eq=False)
class Outcome:
    z: Array  # The statistic, standardised over its centre's draws.
    p: Array
    pfwe: Array
    smallest_p: float
    withheld: str | None = None  # Why the design supports no p-value. All of them are then NaN.
    draws: Array | None = None  # The (centres, draws) statistics, under the correction `table`.

    @classmethod
    def void(cls, centres: int, reason: str) -> "Outcome":
        missing = np.full(centres, np.nan)
        return cls(missing, missing, missing, np.nan, reason)


class Tally:
    """Takes one test's standardised statistics block by block, and keeps only what its correction needs."""

    def __init__(self, centres: int, draws: int, correction: Correction, people: int | None = None) -> None:
        """`people` says that the statistics are sums of so many flipped values, over their root sum of squares."""
        self.correction, self.people = correction, people
        self.z, self.p = np.full((2, centres), np.nan)
        self._peaks: list[Array] = []
        self._maps: Array | None = None
        if correction.keeps_draws and 4 * draws * centres <= MEMORY_BYTES:
            self._maps = np.empty((draws, centres), np.float32)
        elif correction.keeps_draws:
            with tempfile.TemporaryFile() as file:
                self._maps = np.memmap(file, np.float32, "w+", shape=(draws, centres))

    def add(self, centres: slice, z: Array, valid: Array) -> None:
        """Take (centres, draws) statistics, and overwrite them. Threads may share a tally."""
        self.take(centres, self.reduce(z, valid))

    def reduce(self, z: Array, valid: Array) -> Sequence[Array]:
        """Do the part of `add` that needs no other block, which another job can do."""
        observed, p = np.where(valid, z[:, 0], np.nan), np.where(valid, uncorrected_p(z), np.nan)
        z[~valid] = -np.inf
        return observed, p, z if self.correction.keeps_draws else z.max(axis=0)

    def take(self, centres: slice, reduced: Sequence[Array]) -> None:
        self.z[centres], self.p[centres], draws = reduced
        if self._maps is None:
            self._peaks.append(draws)
        else:
            self._maps[:, centres] = draws.T

    def finish(self, smallest_p: float, threads: int | None) -> Outcome:
        if self._maps is None:
            observed, peaks = self.z, np.max(self._peaks, axis=0)
        elif not self.correction.is_spatial:
            draws = np.where(np.isnan(self.z)[:, None], np.nan, self._as_normal(self._maps.T))
            return Outcome(self.z, self.p, family_wise([draws])[0], smallest_p, draws=draws)
        else:
            observed, peaks = self._spatial(self._maps, threads)
        below = np.searchsorted(np.sort(peaks), observed - TIE * np.maximum(observed, 1))
        pfwe = np.where(np.isnan(self.z), np.nan, (len(peaks) - below) / len(peaks))
        return Outcome(self.z, self.p, pfwe, smallest_p)

    def _as_normal(self, statistics: Array) -> Array:
        if self.people is None:
            return np.asarray(statistics)
        return np.interp(statistics, *_normal_scale(self.people)).astype(np.float32)

    def _spatial(self, maps: Array, threads: int | None) -> tuple[Array, Array]:
        if self.correction.space is None:
            raise ValueError(f"The {self.correction.method} correction needs a space or a mask.")
        space = as_space(self.correction.space)
        adjacent, extents = space.adjacency(), space.extents()
        threshold = -ndtri(self.correction.cluster_threshold)

        def enhance(draw: int) -> Array:
            heights = self._as_normal(maps[draw])
            if self.correction.method == "tfce":
                return tfce(heights, adjacent, extents)
            return cluster_sizes(heights, adjacent, extents, threshold)

        peaks = in_threads(lambda draw: enhance(draw).max(), range(len(maps)), threads, self.correction.method)
        return enhance(0), np.array(list(peaks))


def together(outcomes: Mapping[Name, Outcome]) -> dict[Name, Outcome]:
    """Correct as one family all the tests that kept their draws."""
    given = {name: outcome.draws for name, outcome in outcomes.items() if outcome.draws is not None}
    corrected = {
        name: replace(outcomes[name], pfwe=np.maximum(pfwe, outcomes[name].p), draws=None)
        for name, pfwe in zip(given, family_wise(list(given.values())))
    }
    return dict(outcomes) | corrected


@cache
def _normal_scale(people: int) -> tuple[Array, Array]:
    """Tabulate a flipped statistic, which cannot pass √n, against the normal deviate with the tail of its t."""
    t = np.append(0, np.geomspace(0.01, 1000, 300))
    return t * np.sqrt(people / (people - 1 + t**2)), -ndtri(np.maximum(stdtr(people - 1, -t), 1e-300))
