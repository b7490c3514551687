"""Correct all the tests of a table together, by the step-down maximum statistic (Westfall and Young 1993)."""

from collections.abc import Sequence

import numpy as np

from voxlens.stats.pvalues import TIE, uncorrected_p
from voxlens.types import Array


def family_wise(tests: Sequence[Array]) -> list[Array]:
    """Return each test's corrected p-values, given its standardised (places, draws) statistics with the data first.

    Tests that made the same draws pay nothing for being alike; any others count as independent. A place whose
    statistic is not finite gets NaN, and is no part of the family.
    """
    if not tests:
        return []
    draws, rng = max(z.shape[1] for z in tests), np.random.default_rng(0)
    repeats = {count: _repeated(count, draws, rng) for count in sorted({z.shape[1] for z in tests})}
    z = np.concatenate([each[:, repeats[each.shape[1]]] for each in tests], dtype=np.float32)
    rising = np.flatnonzero(np.isfinite(z[:, 0]))
    rising = rising[np.argsort(z[rising, 0], kind="stable")]
    # Each result meets the maximum of itself and the weaker ones, and is no more significant than a stronger one.
    reached = np.maximum.accumulate(z[rising], axis=0) >= z[rising, :1] - TIE
    corrected = np.full(len(z), np.nan)
    corrected[rising] = np.maximum.accumulate(reached.mean(axis=1)[::-1])[::-1]
    parts = np.split(corrected, np.cumsum([len(each) for each in tests])[:-1])
    return [np.maximum(part, uncorrected_p(each)) for part, each in zip(parts, tests)]


def _repeated(count: int, draws: int, rng: np.random.Generator) -> Array:
    """Fill `draws` places with `count` draws, each about equally often."""
    return np.append(np.arange(count), rng.permutation(np.arange(count, draws) % count))
