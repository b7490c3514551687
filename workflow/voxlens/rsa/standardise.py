"""Bring brain RDMs to the form that effects and tests both start from."""

import numpy as np
from numba import njit

from voxlens.types import Array


def standardise(rdms: Array, rank: bool = False) -> tuple[Array, Array]:
    """Centre each row and give it unit length. Returns the rows, and their former means in the new unit.

    A row that is constant or holds NaN becomes zero, with NaN as its mean.
    """
    rdms = np.ascontiguousarray(rdms, np.float32)
    return _unit_rows(ranks(rdms) if rank else rdms)


def ranks(rdms: Array) -> Array:
    """Rank along the last axis, from 1."""
    rows = np.ascontiguousarray(rdms.reshape(-1, rdms.shape[-1]))
    return _ranks(rows, np.argsort(rows, axis=1)).reshape(rdms.shape)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _unit_rows(rdms: Array) -> tuple[Array, Array]:
    unit, means = np.empty_like(rdms), np.full(len(rdms), np.nan)
    for centre, row in enumerate(rdms):
        total, squares = 0.0, 0.0
        for i in range(len(row)):
            total += row[i]
        mean = np.float32(total / len(row))
        for i in range(len(row)):
            squares += np.float64(row[i] - mean) ** 2
        if squares > 1e-12 * len(row) * np.float64(mean) ** 2:
            scale = np.float32(1 / np.sqrt(squares))
            means[centre] = mean * scale
            for i in range(len(row)):
                unit[centre, i] = (row[i] - mean) * scale
        else:
            unit[centre] = 0
    return unit, means


@njit(nogil=True, cache=True)
def _ranks(rdms: Array, orders: Array) -> Array:
    """Rank each row from its sorting order; ties share their mean rank."""
    ranks = np.full_like(rdms, np.nan)
    for centre, row in enumerate(rdms):
        order, start = orders[centre], 0
        if np.isnan(row[order[-1]]):
            continue
        for end in range(1, len(row) + 1):
            if end == len(row) or row[order[end]] != row[order[start]]:
                for tied in range(start, end):
                    ranks[centre, order[tied]] = (start + end + 1) / 2
                start = end
    return ranks
