"""Bring several subjects' spaces together, on the first one's places."""

from collections.abc import Iterable, Sequence

import numpy as np

from voxlens.errors import InputError
from voxlens.spaces.maps import Map
from voxlens.spaces.space import Space
from voxlens.types import Array


def coverage(spaces: Sequence[Space]) -> tuple[Space, Array]:
    """Return the features that any subject has, and how many subjects have each."""
    whole = spaces[0].whole()
    counts = sum((whole.positions_in(space) >= 0 for space in spaces), np.zeros(whole.size, int))
    return whole.subset(counts > 0), counts[counts > 0]


def shared_space(spaces: Sequence[Space]) -> Space:
    """Return the features that all subjects have."""
    covered, counts = coverage(spaces)
    if counts.max() < len(spaces):
        raise InputError("The subjects have no voxel in common. Check that they really share the declared `space`.")
    return covered.subset(counts == len(spaces))


def mean_map(maps: Iterable[Map], space: Space) -> Array:
    """Average maps at a space's features, with NaN where any has no value."""
    total, count = np.zeros(space.size), 0
    for one in maps:
        total += np.append(one.values, np.nan)[space.positions_in(one.space)]  # Position -1 takes the NaN.
        count += 1
    return total / count
