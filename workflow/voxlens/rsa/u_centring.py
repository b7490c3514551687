"""U-centring (Székely and Rizzo 2014): remove from an RDM the offset that each stimulus adds to all of its pairs."""

import numpy as np
from numba import njit
from scipy.linalg import null_space

from voxlens.types import Array


class UCentring:
    """Where runs hold different stimuli, it also removes all that their offsets can reach."""

    def __init__(self, contrasts: Array) -> None:
        """`contrasts` are the (stimuli, directions) to keep."""
        self._removed = np.ascontiguousarray(null_space(contrasts.T).T)  # The constant, and any runs.
        self._filling = np.linalg.pinv(np.square(contrasts @ contrasts.T), rcond=1e-10, hermitian=True)

    def __call__(self, rdms: Array) -> Array:
        """Map (RDMs, pairs) to the same."""
        removed, filling = self._removed.astype(rdms.dtype), self._filling.astype(rdms.dtype)

        def offsets(products: Array) -> Array:
            return products - products @ removed.T @ removed / 2

        # An RDM does not measure its diagonal. It is filled in so that double centring leaves zeros there.
        products = square_products(rdms, removed)
        diagonal = 2 * np.einsum("cds,ds->cs", offsets(products), removed) @ filling
        return _less_offsets(rdms, removed, offsets(products + diagonal[:, None] * removed))


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def square_products(rdms: Array, vectors: Array) -> Array:
    """Multiply the square form of each of (RDMs, pairs) with (vectors, stimuli): (RDMs, vectors, stimuli)."""
    stimuli = vectors.shape[1]
    products = np.zeros((len(rdms), len(vectors), stimuli), rdms.dtype)
    for centre in range(len(rdms)):
        for number in range(len(vectors)):
            vector, product, start = vectors[number], products[centre, number], 0
            for first in range(stimuli - 1):
                count = stimuli - 1 - first
                row, later, theirs = rdms[centre, start : start + count], vector[first + 1 :], product[first + 1 :]
                own, total = vector[first], product[first]
                for second in range(count):
                    total += row[second] * later[second]
                    theirs[second] += row[second] * own
                product[first] = total
                start += count
    return products


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _less_offsets(rdms: Array, vectors: Array, offsets: Array) -> Array:
    """Subtract, for each vector v and its offsets u, vᵢuⱼ + uᵢvⱼ from the pair of i and j."""
    stimuli, left = vectors.shape[1], rdms.copy()
    for centre in range(len(rdms)):
        for number in range(len(vectors)):
            vector, offset, start = vectors[number], offsets[centre, number], 0
            for first in range(stimuli - 1):
                count = stimuli - 1 - first
                row, later, theirs = left[centre, start : start + count], vector[first + 1 :], offset[first + 1 :]
                own, own_offset = vector[first], offset[first]
                for second in range(count):
                    row[second] -= own * theirs[second] + own_offset * later[second]
                start += count
    return left
