"""95% confidence intervals."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri, stdtrit

from voxlens.stats.pvalues import ALPHA
from voxlens.types import Array

RESAMPLES = 2000
Z = 1.959964


def bootstrap(values: Array, classes: Array, units: Array, rng: np.random.Generator) -> tuple[float, float]:
    """Bound the mean of the classes' means by resampling whole units, expanded for few (Hesterberg 2015)."""
    units = np.unique(units, return_inverse=True)[1]
    if (count := units.max() + 1) < 2:
        return -np.inf, np.inf
    chosen = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)
    sums = chosen @ csr_array((values.astype(float), (units, classes)))
    sizes = chosen @ csr_array((np.ones(len(values)), (units, classes)))
    means = (sums / np.maximum(sizes, 1)).sum(axis=1) / np.count_nonzero(sizes, axis=1)
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    low, high = np.quantile(means, [tail, 1 - tail])
    return low, high


def wilson(fraction: float, count: float, z: float = Z) -> tuple[float, float]:
    """Bound a share of so many independent trials."""
    centre = fraction + z**2 / (2 * count)
    half = z * np.sqrt(fraction * (1 - fraction) / count + z**2 / (4 * count**2))
    return (centre - half) / (1 + z**2 / count), (centre + half) / (1 + z**2 / count)


def agreeing(low: ArrayLike, effect: ArrayLike, p: ArrayLike, smallest_p: ArrayLike = 0.0, sides: int = 1) -> Array:
    """Return an interval's lower end, such that it lies above zero exactly where a one-sided p is at most .05.

    An interval takes its width from the data, and a permutation test from its null, so near the threshold they can
    disagree. The end is then the one that the p-value implies (Altman and Bland 2011). A test that is missing, or
    could never pass, moves nothing.
    """
    low, effect, p = (np.asarray(values, float) for values in (low, effect, p))
    disagrees = np.where(p <= ALPHA, low <= 0, (p > ALPHA) & (low > 0) & ~(np.asarray(smallest_p, float) > ALPHA))
    critical = -ndtri((ALPHA + 1e-6) / sides)  # A p of exactly .05 passes.
    implied = effect * (1 - critical / np.maximum(-ndtri(p / sides), critical / 2))
    return np.where(disagrees & (effect > 0), implied, low)


def agreeing_two_sided(effect: Array, half: Array, p: Array) -> tuple[Array, Array]:
    """Return an interval's ends, such that it excludes zero exactly where a two-sided p is at most .05."""
    size = np.abs(effect)
    near, far = agreeing(size - half, size, p, sides=2), size + half
    return np.where(effect < 0, -far, near), np.where(effect < 0, -near, far)


def over_people(effects: Array, widening: Array | float = 1) -> tuple[Array, Array]:
    """Bound the mean of (people, regions) effects by Student's t, with so many times the variance."""
    known = np.ma.masked_invalid(effects.astype(float))
    count, mean = known.count(axis=0), known.mean(axis=0).filled(np.nan)
    half = stdtrit(count - 1, 0.975) * np.sqrt(widening * known.var(axis=0, ddof=1).filled(np.nan) / count)
    return mean - half, mean + half
