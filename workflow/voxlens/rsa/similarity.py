"""How alike two RDMs are, by the measures that papers report, and how alike people's own RDMs are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from voxlens.rsa.standardise import ranks
from voxlens.types import Array


@dataclass(frozen=True)
class Measure:
    """All functions take RDMs along the last axis, and broadcast over the others."""

    compare: Callable[[Array, Array], Array]  # Of RDMs that are prepared.
    prepare: Callable[[Array], Array]  # Into the form in which people's RDMs are averaged for the ceiling.
    needs_all_pairs: bool = False
    is_zero_by_chance: bool = True  # Any two RDMs of positive distances have a positive cosine.

    def lower_ceiling(self, prepared: Array) -> Array:
        """Compare each of (people, pairs) with the mean of the others (Nili et al. 2014)."""
        return self.compare(self.prepare(prepared.sum(axis=0) - prepared), prepared)

    def upper_ceiling(self, prepared: Array) -> Array:
        return self.compare(self.prepare(prepared.sum(axis=0, keepdims=True)), prepared)


def _products(first: Array, second: Array) -> Array:
    return np.einsum("...p,...p->...", first, second)


def _unit(rdms: Array) -> Array:
    lengths = np.sqrt(_products(rdms, rdms))[..., None]
    return rdms / np.where(lengths > 0, lengths, np.nan)


def _centred(rdms: Array) -> Array:
    shifted = rdms - rdms[..., :1]  # So that a constant RDM becomes exactly zero.
    return shifted - shifted.mean(axis=-1, keepdims=True)


def _cosine(first: Array, second: Array) -> Array:
    return _products(_unit(first), _unit(second))


@cache
def _pairs_of_stimuli(pairs: int) -> csr_array:
    """Mark the two stimuli of each pair: (pairs, stimuli)."""
    members = np.column_stack(np.triu_indices(int(np.sqrt(2 * pairs)) + 1, 1))
    return csr_array((np.ones(2 * pairs), (np.repeat(np.arange(pairs), 2), members.ravel())))


def _whitened_products(first: Array, second: Array) -> Array:
    """Return the inner product of two RDMs' double-centred squares, from their sums over each stimulus.

    That equals whitening by the covariance that distances have under independent noise (Diedrichsen et al. 2021).
    """
    marks = _pairs_of_stimuli(first.shape[-1])
    one, other = ((rdms.reshape(-1, rdms.shape[-1]) @ marks).reshape(*rdms.shape[:-1], -1) for rdms in (first, second))
    stimuli = marks.shape[1]
    return 2 * _products(first, second) - 2 * _products(one, other) / stimuli + one.sum(-1) * other.sum(-1) / stimuli**2


def _whitened(first: Array, second: Array) -> Array:
    lengths = _whitened_products(first, first) * _whitened_products(second, second)
    return _whitened_products(first, second) / np.sqrt(lengths)


def _tau_a(first: Array, second: Array) -> Array:
    """Take ranks. Unlike τb, τa gives no advantage to a model that predicts ties."""
    shape = np.broadcast_shapes(first.shape, second.shape)
    rows = [np.broadcast_to(part, shape).reshape(-1, shape[-1]) for part in (first, np.argsort(first), second)]
    return _concordance(*map(np.array, rows)).reshape(shape[:-1]) / (shape[-1] * (shape[-1] - 1) / 2)


@njit(nogil=True, cache=True)
def _concordance(first: Array, orders: Array, second: Array) -> Array:
    """Count concordant less discordant pairs, going up the first ranks with a Fenwick tree over the second."""
    size, counts = first.shape[1], np.zeros(len(first))
    for row, order in enumerate(orders):
        tree, equal, added = np.zeros(size + 1, np.int32), np.zeros(size + 1, np.int32), 0
        for step in range(size):
            while first[row, order[added]] < first[row, order[step]]:  # Ties in the first wait, and count for nothing.
                node = int(second[row, order[added]])
                equal[node] += 1
                added += 1
                while node <= size:
                    tree[node] += 1
                    node += node & -node
            rank = int(second[row, order[step]])
            node, below = rank - 1, 0
            while node > 0:
                below += tree[node]
                node -= node & -node
            counts[row] += below - (added - below - equal[rank])
    return counts


MEASURES = {
    "pearson": Measure(_products, lambda rdms: _unit(_centred(rdms))),
    "spearman": Measure(_cosine, lambda rdms: _centred(ranks(rdms))),
    "kendall": Measure(_tau_a, ranks),
    "whitened": Measure(_whitened, lambda rdms: _unit(_centred(rdms)), needs_all_pairs=True),
    "whitened_cosine": Measure(_whitened, _unit, needs_all_pairs=True, is_zero_by_chance=False),
}
