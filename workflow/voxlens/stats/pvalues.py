"""From null draws to uncorrected p-values."""

import numpy as np

from voxlens.types import Array

ALPHA = 0.05
TIE = 1e-4  # Standardised draws that are equal in exact arithmetic differ by less than this in float32.


def permutation_p(observed: float, null: Array) -> float:
    """The share of permutations, the true labelling among them, that do at least this well."""
    return (1 + np.sum(null >= observed - 1e-9)) / (1 + len(null))


def strictest(observed: float, nulls: Array) -> Array:
    """Return the row of (nulls, permutations) that gives the largest p-value or, among equals, reaches highest."""
    return max(nulls, key=lambda null: (permutation_p(observed, null), null.mean() + 2 * null.std()))


def tail(statistics: Array) -> float:
    """Return how often the draws reach the data, which come first, or 0 if none does."""
    reached = np.count_nonzero(statistics >= statistics[0] - TIE * statistics.std())
    return 0.0 if reached == 1 < len(statistics) else reached / len(statistics)


def smallest_p(weights: Array) -> float:
    """Return the share of (draws, values) weights that equal the first."""
    likeness = weights @ weights[0]
    near = weights[np.abs(likeness - likeness[0]) <= 1e-3 * likeness[0]]
    return int(np.sum(np.abs(near - weights[0]).max(axis=1) < 1e-6)) / len(weights)


def standardised(statistics: Array) -> Array:
    """Standardise (centres, draws) statistics over the draws, in place."""
    statistics -= statistics.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("cd,cd->c", statistics, statistics) / statistics.shape[1])
    statistics /= np.where(spread > 1e-6, spread, np.inf)[:, None]
    return statistics


def uncorrected_p(z: Array) -> Array:
    """Return the share of each centre's standardised draws that reach the first."""
    return np.count_nonzero(z >= z[:, :1] - TIE, axis=1) / z.shape[1]


def holm(p: Array) -> Array:
    """Correct p-values for their number, under any dependence. NaN stays, and does not count."""
    corrected, order = np.full(len(p), np.nan), np.argsort(p)[: np.isfinite(p).sum()]
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
