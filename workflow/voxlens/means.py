"""Average the rows of an array by group."""

import numpy as np
from scipy.sparse import csr_array

from voxlens.types import Array


def group_means(values: Array, groups: Array, count: int) -> Array:
    """Map (rows, columns) to (count, columns). Rows of group -1 are left out, and an empty group's mean is 0."""
    return averaging(groups, count) @ values


def averaging(groups: Array, count: int) -> csr_array:
    """Return the (count, rows) matrix that gives `group_means`."""
    rows = np.flatnonzero(groups >= 0)
    fractions = 1 / np.bincount(groups[rows], minlength=count)[groups[rows]]
    return csr_array((fractions.astype(np.float32), (groups[rows], rows)), shape=(count, len(groups)))
