"""Least-squares-separate estimation: each trial beside the sum of all others, for all trials at once.

The betas are those of one fit in nilearn for each trial, whose AR(1) coefficient comes from that fit's own residuals.
"""

import numpy as np

from voxlens.datasets.design_matrix import span
from voxlens.types import Array

BINS = 100  # nilearn cuts the coefficient to so many steps, so that voxels can share a model.


def separate_axes(wanted: Array, nuisance: Array) -> tuple[Array, Array]:
    """Return, for each of (scans, trials) regressors, the unit axis of the others' sum and what is left of its own.

    Both are free of the nuisance, which is an orthonormal basis.
    """
    own = wanted - nuisance @ (nuisance.T @ wanted)
    others = _unit(own.sum(axis=1, keepdims=True) - own)
    return others, own - others * _dots(others, own)


def separate_betas(bold: Array, wanted: Array, nuisance: Array) -> Array:
    """Turn (scans, voxels) into (trials, voxels)."""
    steps = (_autocorrelations(bold, wanted, nuisance) * BINS).astype(int)
    betas, lowest, highest = np.empty(steps.shape), steps.min(axis=0), steps.max(axis=0)
    for step in range(lowest.min(), highest.max() + 1):
        if len(voxels := np.flatnonzero((lowest <= step) & (step <= highest))):
            own = separate_axes(_whitened(wanted, step), span(_whitened(nuisance, step)))[1]
            fitted = (own / _dots(own, own).clip(min=1e-30)).T @ _whitened(bold[:, voxels], step)
            betas[:, voxels] = np.where(steps[:, voxels] == step, fitted, betas[:, voxels])
    return betas


def _autocorrelations(bold: Array, wanted: Array, nuisance: Array) -> Array:
    """Return that of each trial's residuals in each voxel, (trials, voxels), without forming the residuals."""
    rest, (others, own) = bold - nuisance @ (nuisance.T @ bold), separate_axes(wanted, nuisance)
    axes = others, _unit(own)
    loadings, lagged_rest = [axis.T @ rest for axis in axes], _lagged(rest)
    squares, products = _dots(rest, rest), _dots(rest, lagged_rest)
    for axis, loading in zip(axes, loadings):
        squares = squares - loading**2
        products = products - 2 * loading * (axis.T @ lagged_rest)
        for second, theirs in zip(axes, loadings):
            products += loading * theirs * _dots(axis, _lagged(second))[:, None]
    return (products / squares.clip(min=1e-30) * len(bold) / (len(bold) - 1)).clip(-1, 1)


def _lagged(values: Array) -> Array:
    """Average each scan's two neighbours, so that a product with the values sums those of successive scans."""
    padded = np.pad(values, ((1, 1), (0, 0)))
    return (padded[2:] + padded[:-2]) / 2


def _whitened(values: Array, step: int) -> Array:
    return np.vstack([values[:1], values[1:] - step / BINS * values[:-1]])


def _dots(first: Array, second: Array) -> Array:
    return np.einsum("sc,sc->c", first, second)


def _unit(columns: Array) -> Array:
    lengths = np.linalg.norm(columns, axis=0)
    return columns / np.where(lengths > 1e-10, lengths, np.inf)
