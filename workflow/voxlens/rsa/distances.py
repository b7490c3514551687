"""Brain RDMs for a block of neighbourhoods at once.

Each measure maps (centres, voxels) positions, where -1 is no voxel, to float32 (layers, centres, pairs). The first
layer is the RDM. A measure between runs adds a second: the RDM of the noise that it left out.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from voxlens.means import group_means
from voxlens.rsa.patterns import Patterns
from voxlens.types import Array

Measure = Callable[[Array], Array]


def correlation(patterns: Patterns) -> Measure:
    """1 - Pearson's r, which is half the squared distance between normalised patterns."""
    values = np.ascontiguousarray(patterns.means.T)

    def measure(neighbours: Array) -> Array:
        unit = _gather(values, neighbours, True)
        return _pair_distances(unit.mT @ unit, np.full(len(unit), 0.5, np.float32))[None]

    return measure


def euclidean(patterns: Patterns) -> Measure:
    """Squared Euclidean distance per voxel."""
    values = np.ascontiguousarray(patterns.means.T)

    def measure(neighbours: Array) -> Array:
        local = _gather(values, neighbours, False)
        return _pair_distances(local.mT @ local, _per_voxel(neighbours))[None]

    return measure


def crossrun(patterns: Patterns) -> Measure:
    """Squared distance between normalised patterns of run-centred responses, from different runs only."""
    runs = _Runs(patterns, patterns.comparable)
    values = np.empty((patterns.cells.shape[1], len(runs.cells)), np.float32)
    for run in np.unique(runs.run):
        columns = np.flatnonzero(runs.run == run)
        cells = patterns.cells[runs.cells[columns]]
        values[:, columns[0] : columns[-1] + 1] = (cells - cells.mean(axis=0, dtype=float)).T

    def measure(neighbours: Array) -> Array:
        return runs.distances(_normalised(values, neighbours), np.ones(len(neighbours), np.float32))

    return measure


def crossnobis(patterns: Patterns) -> Measure:
    """Squared Mahalanobis distance per voxel, from products between different runs only."""
    runs, count = _Runs(patterns, np.ones(len(patterns.cells), bool)), len(patterns.stimuli)
    cells, stimulus = patterns.cells[runs.cells], patterns.cell_stimulus[runs.cells]
    cells -= cells.mean(axis=0)
    means = group_means(cells, stimulus, count)
    freedom = len(cells) - count
    spread = np.sqrt(np.square(cells - means[stimulus]).sum(axis=0) / freedom)
    spread[spread == 0] = np.inf
    # The last row is zero, and is what position -1 selects.
    cells, means = (np.pad((part / spread).T, ((0, 1), (0, 0))).copy(order="C") for part in (cells, means))
    residuals = cells - means[:, stimulus]

    def measure(neighbours: Array) -> Array:
        noise, local = residuals[neighbours], cells[neighbours]
        shrinkage, covariance = _shrinkage(noise, freedom)
        if neighbours.shape[1] > len(stimulus):  # A large region: work in the span of its patterns.
            basis = np.linalg.qr(local)[0].mT
            noise, local = basis @ noise, basis @ local
            covariance = noise @ noise.mT / freedom
        whiten = _whitening((1 - shrinkage) * covariance + shrinkage * np.eye(covariance.shape[1]))
        return runs.distances(whiten @ local, _per_voxel(neighbours))

    return measure


MEASURES = {"correlation": correlation, "euclidean": euclidean, "crossrun": crossrun, "crossnobis": crossnobis}


class _Runs:
    """Lays cells out so that runs with the same stimuli lie side by side, where one product serves them all."""

    def __init__(self, patterns: Patterns, used: Array) -> None:
        stimulus, run = patterns.cell_stimulus[used], patterns.cell_run[used]
        present = np.zeros((len(patterns.stimuli), run.max() + 1), np.float32)
        present[stimulus, run] = 1
        layouts, layout = np.unique(present.T, axis=0, return_inverse=True)
        order = np.lexsort((stimulus, run, layout[run]))
        self.cells, self.run = np.flatnonzero(used)[order], run[order]
        edges = np.searchsorted(layout[self.run], np.arange(len(layouts) + 1))
        spans = zip(layouts, edges, edges[1:])
        self._spans = [(np.flatnonzero(held), slice(start, end)) for held, start, end in spans if held.any()]
        repeats = present.sum(axis=1)
        self._per_product = 1 / np.maximum(np.outer(repeats, repeats), 1)
        self._per_cross_product = 1 / np.maximum(np.outer(repeats, repeats) - present @ present.T, 1)

    def distances(self, local: Array, scales: Array) -> Array:
        """Turn (centres, voxels, cells) patterns into the RDMs between runs and of the noise, (2, centres, pairs)."""
        count = len(self._per_product)
        if len(self._spans) == 1 and len(self._spans[0][0]) == count:
            sums, stacked = local.reshape(*local.shape[:2], -1, count).sum(axis=2), local.reshape(len(local), -1, count)
            within = stacked.mT @ stacked
        else:
            sums = np.zeros((*local.shape[:2], count), np.float32)
            within = np.zeros((len(local), count, count), np.float32)
            for held, span in self._spans:
                stacked = local[:, :, span].reshape(len(local), -1, len(held))
                sums[:, :, held] += stacked.reshape(*local.shape[:2], -1, len(held)).sum(axis=2)
                within[:, held[:, None], held] += stacked.mT @ stacked
        return _between_and_noise(sums.mT @ sums, within, self._per_product, self._per_cross_product, scales)


@njit(nogil=True, cache=True)
def _between_and_noise(every: Array, within: Array, per_product: Array, per_cross: Array, scales: Array) -> Array:
    """Take (centres, stimuli, stimuli) sums of all products and of those within a run. Both are overwritten."""
    for centre in range(len(every)):
        for i in range(len(per_product)):
            total, same_run = every[centre, i, i:], within[centre, i, i:]
            to_mean, to_cross = per_product[i, i:], per_cross[i, i:]
            for j in range(len(total)):
                between = (total[j] - same_run[j]) * to_cross[j]
                total[j], same_run[j] = between, total[j] * to_mean[j] - between
    return np.stack((_pair_distances(every, scales), _pair_distances(within, scales)))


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


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _normalised(values: Array, neighbours: Array) -> Array:
    """Collect (centres, voxels, cells) patterns of zero mean and unit length, from values without a baseline."""
    cells = values.shape[1]
    local = np.zeros((*neighbours.shape, cells), np.float32)
    mean, scale = np.zeros(cells, np.float32), np.zeros(cells, np.float32)
    for centre in range(len(neighbours)):
        voxels = neighbours[centre][neighbours[centre] >= 0]
        mean[:], scale[:] = 0, 0
        for voxel in voxels:
            row = values[voxel]
            for cell in range(cells):
                mean[cell] += row[cell]
        mean /= np.float32(len(voxels))
        for slot, voxel in enumerate(voxels):
            row, centred = values[voxel], local[centre, slot]
            for cell in range(cells):
                centred[cell] = row[cell] - mean[cell]
                scale[cell] += centred[cell] * centred[cell]
        for cell in range(cells):
            scale[cell] = np.float32(1) / np.sqrt(scale[cell])  # A flat pattern gives NaN, which marks the centre.
        for slot in range(len(voxels)):
            centred = local[centre, slot]
            for cell in range(cells):
                centred[cell] *= scale[cell]
    return local


@njit(nogil=True, cache=True)
def _pair_distances(grams: Array, scales: Array) -> Array:
    """Turn (centres, stimuli, stimuli) inner products into scaled squared distances, (centres, pairs)."""
    count = grams.shape[1]
    distances = np.empty((len(grams), count * (count - 1) // 2), np.float32)
    for centre in range(len(grams)):
        diagonal, scale, start = np.diag(grams[centre]), scales[centre], 0
        for i in range(count - 1):
            itself, others, products = diagonal[i], diagonal[i + 1 :], grams[centre, i, i + 1 :]
            row = distances[centre, start : start + len(others)]
            for j in range(len(others)):
                row[j] = (itself + others[j] - products[j] - products[j]) * scale
            start += len(others)
    return distances
