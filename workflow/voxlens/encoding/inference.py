"""P-values from the sums of `association`, whose batches of stimuli get the same random signs at every place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxlens.encoding.association import BATCHES, FIRST, SECOND
from voxlens.files.large import release
from voxlens.parallel import blocks, in_threads
from voxlens.spaces.atlases import Regions
from voxlens.stats.correction import Correction, Outcome, Tally
from voxlens.stats.draws import sign_flips
from voxlens.stats.people import BOTH, GroupOutcome, across_people, scaled_deviations, strictest
from voxlens.stats.pvalues import standardised
from voxlens.types import Array

BLOCK = 1024


def pair_signs(draws: int, seed: int) -> Array:
    """Return (pairs of batches, draws) signs, the data first."""
    signs = sign_flips(BATCHES, draws, np.random.default_rng(seed))
    return np.ascontiguousarray((signs[:, FIRST] * signs[:, SECOND]).T)


def smallest_p(batches: int, draws: int) -> float:
    """Flipping all of the batches that hold a stimulus changes nothing."""
    return max(1 / max(draws, 1), 0.5 ** (batches - 1))


def flip_test(
    sums: Array, r: Array, regions: Regions, signs: Array, correction: Correction, threads: int | None = None
) -> tuple[Outcome, Array]:
    """Test each voxel, and return each region's standardised (regions, draws) statistics.

    A region has the larger of its mean's and its best voxel's, so that it passes by many weak voxels or by a few good
    ones. A voxel passes only if its held-out `r` is positive too.
    """
    tally, draws = Tally(len(sums), signs.shape[1], correction), signs.shape[1]
    totals, peaks = np.zeros((len(regions), draws)), np.full((len(regions), draws), -np.inf)
    members = [np.sort(voxels) for voxels in regions.values()]

    def work(voxels: slice) -> list[tuple[int, Array, Array]]:
        z, found = sums[voxels].astype(np.float32) @ signs, []
        for region, theirs in enumerate(members):
            if len(rows := theirs[slice(*np.searchsorted(theirs, [voxels.start, voxels.stop]))] - voxels.start):
                inside = z if len(rows) == len(z) else z[rows]
                found.append((region, inside.sum(axis=0), inside.max(axis=0)))
        tally.add(voxels, _only_positive(z, r[voxels]), np.ones(len(z), bool))
        release(sums)
        return found

    for found in in_threads(work, blocks(len(sums), BLOCK), threads):
        for region, total, peak in found:
            totals[region] += total
            peaks[region] = np.maximum(peaks[region], peak)
    return tally.finish(np.nan, threads), standardised(np.maximum(standardised(totals), standardised(peaks)))


def _only_positive(z: Array, r: Array) -> Array:
    z[:, 0] = np.where(r > 0, z[:, 0], np.minimum(z[:, 0], 0))
    return z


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
            null = self.null(part) if r is None else _only_positive(self.null(part), r[part])
            valid = np.ones(len(null), bool)
            stimuli.add(part, _over(null, self.variance[part]), valid)
            null += np.float32(deviations[part]) @ mixing
            both.add(part, _over(null, self.variance[part] + excess[part]), valid)

        list(in_threads(add, blocks(places, BLOCK), threads))
        summed, over_stimuli = both.finish(1 / count, threads), stimuli.finish(1 / count, threads)
        people = across_people(np.nan_to_num(self.effects), draws, correction, seed + 1, threads)
        leading = strictest(summed, people, over_stimuli.p, correction)
        return GroupOutcome(leading, people, over_stimuli.p, BOTH), over_stimuli


def _over(sums: Array, variances: Array) -> Array:
    return sums / np.sqrt(np.where(variances > 1e-24, variances, np.inf), dtype=np.float32)[:, None]
