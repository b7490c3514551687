"""Lay masked voxels out as a network's input."""

import numpy as np
from scipy.sparse import csr_array

from voxlens.errors import InputError
from voxlens.spaces.space import Space
from voxlens.types import Array


class InputGrid:
    """The volume, or for a 2D network its mean along z. A single slice is taken as it is, whichever way it lies."""

    def __init__(self, space: Space, dimensions: int) -> None:
        if (mask := space.mask).ndim != 3:
            raise InputError("A network needs voxels with positions. Give images, a mask, or trials by x, y and z.")
        flat = 2 if 1 not in mask.shape else 2 - mask.shape[::-1].index(1)
        kept = [axis for axis in range(3) if dimensions == 3 or axis != flat]
        self.shape = tuple(mask.shape[axis] for axis in kept)
        cells = np.ravel_multi_index(tuple(np.argwhere(mask).T[kept]), self.shape)
        fractions = np.full(len(cells), np.prod(self.shape) / mask.size, np.float32)
        self._cells = cells
        self.filled, place = np.unique(cells, return_inverse=True)  # The cells that hold any voxel.
        self._average = csr_array((fractions, (place, np.arange(len(cells)))), shape=(len(self.filled), len(cells)))

    def __call__(self, responses: Array) -> Array:
        """(trials, voxels) -> (trials, *shape, 1), with zeros outside the mask."""
        grids = np.zeros((len(responses), np.prod(self.shape)), np.float32)
        grids[:, self.filled] = self.packed(responses)
        return grids.reshape(len(responses), *self.shape, 1)

    def packed(self, responses: Array) -> Array:
        """(trials, voxels) -> (trials, filled cells)"""
        is_volume = len(self.shape) == 3
        return np.ascontiguousarray(responses if is_volume else (self._average @ responses.T).T, np.float32)

    def to_voxels(self, values: Array) -> Array:
        """Give each voxel the value of the cell that it falls in."""
        return values.ravel()[self._cells]
