"""Ridge decoding in every searchlight, under all permutations at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from voxlens.decoding.balance import class_counts, trial_weights
from voxlens.decoding.folds import Fold, Split
from voxlens.decoding.preparation import prepared_fold
from voxlens.decoding.regression import cells_of, within_cells
from voxlens.decoding.sample import Sample
from voxlens.parallel import blocks
from voxlens.types import Array

TILE = 64  # Centres that are summed side by side. A test trial's weights then stay in the processor's first cache.


@dataclass(frozen=True, eq=False)
class _Sorted:
    """One fold's labellings, with the training trials of each listed class by class. All have a row a labelling."""

    trials: Array  # Places among the training trials.
    counts: Array  # Of each class.
    true: Array  # The test trials' labels,
    weights: Array  # and what each adds to the balanced accuracy.


class RidgeSearchlight:
    def __init__(self, sample: Sample, split: Split, penalty: float, labellings: Array) -> None:
        """`labellings` is (draws, trials): class numbers, or the values of a numeric target."""
        self.sample, self.split, self.penalty, self.labellings = sample, split, penalty, labellings
        tested = labellings[:, split.tested]
        self.parts = np.split(np.arange(tested.shape[1]), np.cumsum([len(fold.test) for fold in split.folds])[:-1])
        if sample.numeric:
            self.cells = cells_of(sample, split)
            self.true = within_cells(tested, self.cells).astype(np.float32)
            return
        weights, self.sorted = (trial_weights(tested) / tested.shape[1]).astype(np.float32), []
        for fold, part in zip(split.folds, self.parts):
            known = labellings[:, fold.train]
            trials, counts = np.argsort(known, axis=1, kind="stable"), class_counts(known, len(sample.classes))
            arrays = trials.astype(np.uint32), counts, tested[:, part], weights[:, part]
            self.sorted.append(_Sorted(*map(np.ascontiguousarray, arrays)))

    def scores(self, members: Array) -> Array:
        """Return the (centres, draws) scores of (centres, features) searchlights, padded with -1."""
        used = np.unique(members[members >= 0])
        local = np.where(members < 0, -1, np.searchsorted(used, members))
        sample = self.sample.at(used)
        return self._correlations(sample, local) if sample.numeric else self._accuracies(sample, local)

    def _hats(self, sample: Sample, fold: Fold, members: Array) -> Iterator[tuple[slice, Array]]:
        train, test = (np.ascontiguousarray(values.T) for values in prepared_fold(sample, fold))
        for tile in blocks(len(members), TILE):
            yield tile, _hats(train, test, members[tile], self.penalty)

    def _accuracies(self, sample: Sample, members: Array) -> Array:
        accuracies = np.zeros((-(-len(members) // TILE), len(self.labellings), TILE), np.float32)
        for fold, labels in zip(self.split.folds, self.sorted):
            possible = sample.possible[fold.test]
            for sums, (_, hats) in zip(accuracies, self._hats(sample, fold, members)):
                _add_hits(hats, labels.trials, labels.counts, labels.true, labels.weights, possible, sums)
        return accuracies.mT.reshape(-1, len(self.labellings))[: len(members)]

    def _correlations(self, sample: Sample, members: Array) -> Array:
        products, squares = np.zeros((2, len(self.labellings), len(members)))
        for fold, part in zip(self.split.folds, self.parts):
            known = self.labellings[:, fold.train]
            known = (known - known.mean(axis=1, keepdims=True)).astype(np.float32)
            cells = np.unique(self.cells[part], return_inverse=True)[1]
            for tile, hats in self._hats(sample, fold, members):
                centred = within_cells(hats.reshape(len(part), -1).T, cells).T.reshape(hats.shape)
                predicted = known @ centred[..., : tile.stop - tile.start]  # (test trials, draws, centres)
                products[:, tile] += np.einsum("tdc,dt->dc", predicted, self.true[:, part])
                squares[:, tile] += np.einsum("tdc,tdc->dc", predicted, predicted)
        lengths = np.sqrt(squares) * np.linalg.norm(self.true, axis=1, keepdims=True)
        return (products / np.maximum(lengths, 1e-30)).T.astype(np.float32)


@njit(nogil=True, cache=True, fastmath=True)
def _hats(train: Array, test: Array, members: Array, penalty: float) -> Array:
    """Return `ridge.hat` of each centre, from standardised (features, trials) values: (test, training trials, TILE)."""
    hats = np.zeros((test.shape[1], train.shape[1], TILE), np.float32)
    for centre in range(len(members)):
        features = members[centre][members[centre] >= 0]
        known, new, alpha = train[features], test[features], np.float32(penalty * len(features))
        if len(features) <= train.shape[1]:
            hat = known.T @ _solved(known @ known.T, alpha, new)
        else:
            hat = _solved(known.T @ known, alpha, known.T @ new)
        for trial in range(hat.shape[1]):
            for other in range(len(hat)):
                hats[trial, other, centre] = hat[other, trial]
    return hats


@njit(nogil=True, cache=True, fastmath=True)
def _solved(gram: Array, alpha: float, right: Array) -> Array:
    """Solve (gram + alpha I) x = right by Cholesky's method, in place. At this size, that beats calling LAPACK."""
    size, columns = right.shape
    for i in range(size):
        gram[i, i] += alpha
        for j in range(i + 1):
            rest = gram[i, j]
            for k in range(j):
                rest -= gram[i, k] * gram[j, k]
            gram[i, j] = rest * gram[j, j] if j < i else 1 / np.sqrt(max(rest, alpha / 100))  # The pivot's inverse.
    for i in range(size):
        for k in range(i):
            for column in range(columns):
                right[i, column] -= gram[i, k] * right[k, column]
        right[i] *= gram[i, i]
    for i in range(size - 1, -1, -1):
        right[i] *= gram[i, i]
        for k in range(i):
            for column in range(columns):
                right[k, column] -= gram[i, k] * right[i, column]
    return right


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _add_hits(
    hats: Array, trials: Array, counts: Array, true: Array, weights: Array, possible: Array, accuracies: Array
) -> None:
    """Add the weight of each rightly classified test trial to (draws, TILE) accuracies.

    A class's output is the mean of its trials' entries in the hat. Summing those takes one addition for each trial,
    where a product with the classes' indicators would take one for each trial and class.
    """
    total, best, winner = np.empty(TILE, np.float32), np.empty(TILE, np.float32), np.empty(TILE, np.int32)
    for trial in range(len(hats)):
        hat = hats[trial]
        for draw in range(len(trials)):
            listed, end = trials[draw], 0
            best[:], winner[:] = -np.inf, 0
            for label in range(counts.shape[1]):
                place, end = end, end + counts[draw, label]
                if not possible[trial, label]:
                    continue
                total[:] = 0
                while place + 4 <= end:
                    a, b, c, d = listed[place], listed[place + 1], listed[place + 2], listed[place + 3]
                    for centre in range(TILE):
                        total[centre] += hat[a, centre] + hat[b, centre] + hat[c, centre] + hat[d, centre]
                    place += 4
                for single in listed[place:end]:
                    for centre in range(TILE):
                        total[centre] += hat[single, centre]
                fraction, number = np.float32(1 / max(counts[draw, label], 1)), np.int32(label)
                for centre in range(TILE):
                    output = total[centre] * fraction
                    winner[centre] = number if output > best[centre] else winner[centre]
                    best[centre] = max(output, best[centre])
            right, weight = np.int32(true[draw, trial]), weights[draw, trial]
            for centre in range(TILE):
                accuracies[draw, centre] += weight if winner[centre] == right else np.float32(0)
