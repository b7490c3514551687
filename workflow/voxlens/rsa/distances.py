"""Brain RDMs for a block of neighbourhoods at once.

Each measure maps (centres, voxels) positions, where -1 is no voxel, to float32 (centres, pairs).
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from voxlens.errors import InputError, listing
from voxlens.means import group_means
from voxlens.rsa.patterns import Patterns
from voxlens.types import Array

Measure = Callable[[Array], Array]


def correlation(patterns: Patterns) -> Measure:
    """1 - Pearson's r, which is half the squared distance between normalised patterns."""
    values = np.ascontiguousarray(patterns.means.T)

    def measure(neighbours: Array) -> Array:
        unit = _gather(values, neighbours, True)
        return _pair_distances(unit.mT @ unit, np.full(len(unit), 0.5, np.float32))

    return measure


def euclidean(patterns: Patterns) -> Measure:
    """Squared Euclidean distance per voxel."""
    values = np.ascontiguousarray(patterns.means.T)

    def measure(neighbours: Array) -> Array:
        local = _gather(values, neighbours, False)
        return _pair_distances(local.mT @ local, _per_voxel(neighbours))

    return measure


def crossnobis(patterns: Patterns) -> Measure:
    """Squared Mahalanobis distance per voxel, from products between different runs only."""
    count = len(patterns.stimuli)
    present = np.zeros((count, patterns.cell_run.max() + 1), np.float32)
    present[patterns.cell_stimulus, patterns.cell_run] = 1
    repeats = present.sum(axis=1)
    if (repeats < 2).any():
        single = np.array(patterns.stimuli)[repeats < 2]
        raise InputError(f"crossnobis needs each stimulus in two runs, and {listing(single)} are not. Exclude them.")
    products = np.outer(repeats, repeats) - present @ present.T

    # Runs that hold the same stimuli are stored side by side, so that one product serves them all.
    layouts, layout = np.unique(present.T, axis=0, return_inverse=True)
    order = np.lexsort((patterns.cell_stimulus, patterns.cell_run, layout[patterns.cell_run]))
    stimulus = patterns.cell_stimulus[order]
    edges = np.searchsorted(layout[patterns.cell_run][order], np.arange(len(layouts) + 1))
    spans = [(np.flatnonzero(held), slice(*edge)) for held, *edge in zip(layouts, edges, edges[1:]) if held.any()]

    cells = patterns.cells[order]
    cells -= cells.mean(axis=0)
    means = group_means(cells, stimulus, count)
    freedom = len(cells) - count
    spread = np.sqrt(np.square(cells - means[stimulus]).sum(axis=0) / freedom)
    spread[spread == 0] = np.inf
    # The last row is zero, and is what position -1 selects.
    cells, means = (np.pad((part / spread).T, ((0, 1), (0, 0))).copy(order="C") for part in (cells, means))
    residuals = cells - means[:, stimulus]

    def measure(neighbours: Array) -> Array:
        noise, local, sums = residuals[neighbours], cells[neighbours], means[neighbours] * repeats
        shrinkage, covariance = _shrinkage(noise, freedom)
        if neighbours.shape[1] > len(stimulus):  # A large region: work in the span of its patterns.
            basis = np.linalg.qr(local)[0].mT
            noise, local, sums = basis @ noise, basis @ local, basis @ sums
            covariance = noise @ noise.mT / freedom
        whiten = _whitening((1 - shrinkage) * covariance + shrinkage * np.eye(covariance.shape[1]))
        sums = whiten @ sums
        gram = sums.mT @ sums
        for held, span in spans:
            within = (whiten @ local[:, :, span]).reshape(len(local), -1, len(held))
            if len(held) == count:
                gram -= within.mT @ within
            else:
                gram[:, held[:, None], held] -= within.mT @ within
        return _pair_distances(gram / products, _per_voxel(neighbours))

    return measure


MEASURES = {"correlation": correlation, "euclidean": euclidean, "crossnobis": crossnobis}


def _shrinkage(noise: Array, freedom: int) -> tuple[Array, Array]:
    """Schäfer and Strimmer's (2005) weight of the diagonal, for unit-variance (centres, voxels, samples) residuals.

    Also returns the smaller of the two Gram matrices, which is the covariance when voxels are the fewer.
    """
    voxels, samples = noise.shape[1:]
    gram = (noise @ noise.mT if voxels <= samples else noise.mT @ noise) / freedom
    squares = noise * noise
    # Sums over pairs of different voxels: all pairs, less each voxel with itself.
    fourth = np.square(squares.sum(axis=1), dtype=float).sum(axis=1) - np.einsum("cvs,cvs->c", squares, squares)
    second = np.square(gram, dtype=float).sum(axis=(1, 2)) - squares.any(axis=2).sum(axis=1)
    second = np.maximum(second * (freedom / (samples - 1)) ** 2, 1e-12)
    weight = samples / freedom**2 * (fourth / (samples - 1) - second) / second
    return weight.clip(1e-4, 1)[:, None, None], gram


@njit(nogil=True, cache=True, fastmath=True)
def _whitening(covariances: Array) -> Array:
    """Return the inverse of each Cholesky factor."""
    inverse = np.zeros(covariances.shape, np.float32)
    for centre in range(len(covariances)):
        lower = np.linalg.cholesky(covariances[centre])
        rows = np.eye(len(lower))
        for i in range(len(lower)):
            for j in range(i):
                for k in range(j + 1):
                    rows[i, k] -= lower[i, j] * rows[j, k]
            rows[i] /= lower[i, i]
        inverse[centre] = rows
    return inverse


def _per_voxel(neighbours: Array) -> Array:
    return (1 / np.maximum((neighbours >= 0).sum(axis=1), 1)).astype(np.float32)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _gather(values: Array, neighbours: Array, normalise: bool) -> Array:
    """Collect (centres, voxels, stimuli) patterns, less their mean pattern.

    That mean changes no distance. It goes in float64, as raw BOLD sits near 10,000, where float32 loses the signal.
    """
    stimuli = values.shape[1]
    local = np.zeros((*neighbours.shape, stimuli), np.float32)
    mean, scale, row = np.zeros(stimuli), np.ones(stimuli), np.empty(stimuli)
    for centre in range(len(neighbours)):
        voxels = neighbours[centre][neighbours[centre] >= 0]
        if normalise:
            mean[:], scale[:] = 0, 0
            for voxel in voxels:
                for s in range(stimuli):
                    mean[s] += values[voxel, s]
            mean /= len(voxels)
            for voxel in voxels:
                for s in range(stimuli):
                    scale[s] += (values[voxel, s] - mean[s]) ** 2
            for s in range(stimuli):
                scale[s] = 1 / np.sqrt(scale[s])  # A flat pattern gives NaN, which marks the centre.
        for slot, voxel in enumerate(voxels):
            total = 0.0
            for s in range(stimuli):
                row[s] = (values[voxel, s] - mean[s]) * scale[s]
                total += row[s]
            total /= stimuli
            for s in range(stimuli):
                local[centre, slot, s] = row[s] - total
    return local


@njit(nogil=True, cache=True)
def _pair_distances(grams: Array, scales: Array) -> Array:
    """Turn (centres, stimuli, stimuli) inner products into scaled squared distances, (centres, pairs)."""
    count = grams.shape[1]
    distances = np.empty((len(grams), count * (count - 1) // 2), np.float32)
    for centre in range(len(grams)):
        diagonal, scale, start = np.diag(grams[centre]), scales[centre], 0
        for i in range(count - 1):
            own, others, products = diagonal[i], diagonal[i + 1 :], grams[centre, i, i + 1 :]
            row = distances[centre, start : start + len(others)]
            for j in range(len(others)):
                row[j] = (own + others[j] - products[j] - products[j]) * scale
            start += len(others)
    return distances
