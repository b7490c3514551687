"""A group's tests from its members' own null draws: across people, across stimuli, and across both."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxlens.parallel import blocks, in_threads
from voxlens.stats.correction import Correction, Outcome, Tally
from voxlens.stats.people import BOTH, GroupOutcome, across_people, scaled_deviations, strictest
from voxlens.types import Array

BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Pooled:
    """A group's statistics, which have a mean of zero under each person's null."""

    effects: Array  # (people, places), NaN where a person lacks a place.
    null: Callable[[slice], Array]  # Their mean under the draws that all share: (places, draws), the data first.
    variance: Array  # (places,): that of those draws,
    own: Array  # and the part of it that is each person's own noise.

    @classmethod
    def of_draws(cls, statistics: Array, mean: Array | None = None) -> "Pooled":
        """Take (people, places, draws), and their mean if it is not the plain one."""
        known = np.ma.masked_invalid(statistics)
        count, mean = known[..., 0].count(axis=0), known.mean(axis=0).filled(0) if mean is None else mean
        own = known[..., 1:].var(axis=0, ddof=1).mean(axis=1).filled(0) / count
        return cls(statistics[..., 0], lambda places: mean[places].copy(), np.square(mean[:, 1:]).mean(axis=1), own)

    @classmethod
    def of_people(cls, people: Iterable[Array]) -> "Pooled":
        """Take (places, draws) of one person at a time, who all have every place."""
        effects, total, squares = [], np.zeros((), np.float32), np.zeros(())
        for statistics in people:
            effects.append(statistics[:, 0].copy())
            total, squares = total + statistics, squares + np.square(statistics[:, 1:]).mean(axis=1)
        mean, count = total / len(effects), len(effects)
        variance = np.square(mean[:, 1:]).mean(axis=1)
        return cls(
            np.array(effects), lambda places: mean[places].copy(), variance, (squares / count - variance) / (count - 1)
        )

    @cached_property
    def excess(self) -> Array:
        """Return the variance between people that the shared draws do not hold."""
        count = np.isfinite(self.effects).sum(axis=0)
        squares = np.nansum(np.square(self.effects - np.nanmean(self.effects, axis=0)), axis=0)
        return (squares / np.maximum(count * (count - 1), 1) - self.own).clip(min=0)

    @property
    def widening(self) -> Array:
        """Return how many times larger the mean's variance is over people and stimuli than over people alone."""
        return 1 + (self.variance - self.own).clip(min=0) / np.fmax(self.own + self.excess, 1e-30)

    def test(
        self, draws: int, correction: Correction, seed: int, threads: int | None = None, r: Array | None = None
    ) -> tuple[GroupOutcome, Outcome]:
        """Return the tests for new people, and that for these people and new stimuli. Any `r` must be positive too."""
        excess, places = self.excess, len(self.variance)
        deviations = scaled_deviations(self.effects.T, excess)
        count = self.null(slice(1)).shape[1]
        mixing = np.random.default_rng([seed, 1]).standard_normal((len(self.effects), count), np.float32)
        mixing[:, 0] = 0
        both, stimuli = Tally(places, count, correction), Tally(places, count, correction)

        def add(part: slice) -> None:
            null = self.null(part) if r is None else only_positive(self.null(part), r[part])
            valid = np.ones(len(null), bool)
            stimuli.add(part, _over(null, self.variance[part]), valid)
            null += np.float32(deviations[part]) @ mixing
            both.add(part, _over(null, self.variance[part] + excess[part]), valid)

        list(in_threads(add, blocks(places, BLOCK), threads))
        summed, over_stimuli = both.finish(1 / count, threads), stimuli.finish(1 / count, threads)
        people = across_people(np.nan_to_num(self.effects), draws, correction, seed + 1, threads)
        leading = strictest(summed, people, over_stimuli.p, correction)
        return GroupOutcome(leading, people, over_stimuli.p, BOTH), over_stimuli


def only_positive(z: Array, r: Array) -> Array:
    z[:, 0] = np.where(r > 0, z[:, 0], np.minimum(z[:, 0], 0))
    return z


def _over(sums: Array, variances: Array) -> Array:
    return sums / np.sqrt(np.where(variances > 1e-24, variances, np.inf), dtype=np.float32)[:, None]
