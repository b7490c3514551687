"""The RDM around every voxel, or of every region, computed block by block on demand."""

from functools import cached_property
from typing import Protocol

import numpy as np

from voxlens.parallel import blocks
from voxlens.rsa.distances import MEASURES, Measure
from voxlens.rsa.patterns import BETWEEN_RUNS, Patterns, choose_distance, repeats
from voxlens.spaces.loading import SpaceLike, as_space
from voxlens.spaces.options import Neighbourhood
from voxlens.types import Array

_CACHE_VALUES = 500_000  # Temporaries of this many floats stay in the processor's cache.
_SAMPLED_CENTRES, _SAMPLED_VALUES = 512, 20_000_000  # At most this much is measured to pool the noise.


class Rows(Protocol):
    """Anything that gives (centres, pairs) RDMs by slice: a Searchlight, or an array of region RDMs."""

    def __len__(self) -> int: ...

    def __getitem__(self, centres: slice, /) -> Array: ...


class Searchlight:
    """A lazy (centres, pairs) array of RDMs, NaN where a neighbourhood is too small or has a flat pattern."""

    def __init__(self, patterns: Patterns, members: Array, distance: str = "auto", min_voxels: int = 3) -> None:
        """Take each neighbourhood's voxels as a row of `members`, padded with -1."""
        self.patterns, self.members, self.min_voxels = patterns, members, min_voxels
        self.distance = choose_distance(distance, patterns.stimuli, patterns.present)
        self.between_runs = self.distance in BETWEEN_RUNS
        self._measure = MEASURES[self.distance](patterns)
        self._kept: Array | None = None
        count = len(patterns.stimuli)
        columns = len(patterns.cells) if self.between_runs else count
        self._pairs = count * (count - 1) // 2
        self._step = _CACHE_VALUES // max(count * count, columns * members.shape[1])

    @classmethod
    def over(
        cls,
        patterns: Patterns,
        mask: SpaceLike,
        neighbourhood: Neighbourhood | None = None,
        distance: str = "auto",
        min_voxels: int = 3,
    ) -> "Searchlight":
        """Centre a neighbourhood, by default the 27-voxel cube, on every feature of a space or a mask."""
        members = (neighbourhood or Neighbourhood()).members(as_space(mask, columns=patterns.means.shape[1]))
        return cls(patterns, members, distance, min_voxels)

    def __len__(self) -> int:
        return len(self.members)

    def keep(self) -> "Searchlight":
        """Measure everything now and only once, as suits a few large regions."""
        self._kept = self._layers(self._measure, self.members, 1 + self.between_runs)
        return self

    def __getitem__(self, centres: slice, /) -> Array:
        if self._kept is not None:
            return self._kept[0, centres]
        return self._layers(self._measure, self.members[centres], 1)[0]

    def with_noise(self, centres: slice) -> Array:
        """Return the RDMs between runs, and those of the noise that they leave out: (2, centres, pairs)."""
        return self._layers(self._measure, self.members[centres], 2) if self._kept is None else self._kept[:, centres]

    @cached_property
    def sampled_noise(self) -> Array:
        """Return `with_noise` for valid centres from all over the map. It has none where stimuli do not repeat."""
        count = max(min(_SAMPLED_CENTRES, _SAMPLED_VALUES // self._pairs), 1)
        centres = slice(None, None, -(-len(self) // count))
        layers = self.with_noise(centres) if self.between_runs else self._as_crossrun(self.members[centres])
        return layers[:, np.isfinite(layers).all(axis=(0, 2)) & (layers[1].sum(axis=1) > 0)]

    def _as_crossrun(self, members: Array) -> Array:
        repeated, voxels = repeats(self.patterns.present) > 1, np.unique(members[members >= 0])
        if repeated.sum() < 3:
            return np.empty((2, 0, self._pairs), np.float32)
        measure = MEASURES["crossrun"](self.patterns.at(voxels))
        layers = self._layers(measure, np.where(members < 0, -1, np.searchsorted(voxels, members)), 2)
        # A stimulus in one run has no noise to show, and gets the typical amount.
        known = np.outer(repeated, repeated)[~np.tri(len(repeated), dtype=bool)]
        layers[:, :, ~known] = layers[:, :, known].mean(axis=2, keepdims=True)
        return layers

    def _layers(self, measure: Measure, members: Array, count: int) -> Array:
        layers = np.empty((count, len(members), self._pairs), np.float32)
        large_enough = (members >= 0).sum(axis=1) >= self.min_voxels
        for part in blocks(len(members), self._step):
            if large_enough[part].any():
                width = np.flatnonzero((members[part] >= 0).any(axis=0))[-1] + 1  # Regions differ much in size.
                layers[:, part] = measure(np.ascontiguousarray(members[part, :width]))[:count]
        layers[:, ~large_enough] = np.nan
        return layers
