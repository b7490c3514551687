"""What every analysis may ask about where its features lie."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from voxlens.types import Array, Facts, PathLike


class Noun(NamedTuple):
    """What a space's features are called."""

    one: str = "voxel"
    many: str = "voxels"


@dataclass(frozen=True, eq=False)
class LabelImage:
    """An atlas's region numbers, brought to a space."""

    numbers: Array  # Of the shape of the space's mask.
    present: set[int]  # The numbers that the file holds, inside the space or not.
    blurred_away: set[int]  # Those that it holds only where interpolation made them up or hid them.


@dataclass(frozen=True, eq=False)
class Space(ABC):
    """The places that a dataset's columns stand for. A feature is one of them, known by its column."""

    mask: Array  # Marks the features among all possible places. The columns are in its order.

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    @abstractmethod
    def suffixes(self) -> tuple[str, ...]:
        """Return the endings that the files of its maps can have."""

    @property
    def noun(self) -> Noun:
        return Noun()

    @property
    def resolution(self) -> list[float]:
        """Return a voxel's sides in millimetres, if it has any."""
        return []

    def background(self, empty: Array) -> Array:
        """Mark which of the features that hold no data were never meant to, as in an image without a mask."""
        return empty & self.mask.all()

    def extents(self) -> Array:
        """Return what each feature adds to the size of a cluster: (features,)."""
        return np.ones(self.size)

    def area(self, features: Array) -> float | None:
        """Return a cluster's square millimetres, if it lies on a surface."""
        return None

    def locate(self, feature: int) -> Facts:
        """Return what tables say of a peak's place besides its coordinates."""
        return {}

    def subset(self, kept: Array) -> Self:
        """Return the space of the features that a (features,) array marks."""
        mask = self.mask.copy()
        mask[self.mask] = kept
        return replace(self, mask=mask)

    def whole(self) -> Self:
        """Return the space in which every possible place is a feature."""
        return replace(self, mask=np.ones_like(self.mask))

    def clusters(self, marked: Array) -> Array:
        """Number the connected sets of marked features from 1, with 0 elsewhere: (features,)."""
        numbers = np.zeros(self.size, int)
        if marked.any():
            adjacent = self.subset(marked).adjacency()
            features, sides = np.nonzero(adjacent >= 0)
            links = scipy.sparse.csr_array(
                (np.ones(len(features), bool), (features, adjacent[features, sides])), (len(adjacent),) * 2
            )
            numbers[marked] = 1 + scipy.sparse.csgraph.connected_components(links, directed=False)[1]
        return numbers

    def placed_as(self, other: "Space") -> Self:
        """Take another space's placement, where the two look alike and either has none of its own."""
        return self

    @abstractmethod
    def positions_in(self, other: "Space") -> Array:
        """Return each feature's column in another space, or -1 where that has none: (features,)."""

    @abstractmethod
    def searchlights(self, radius: float | None = None, width: int = 3, threads: int | None = None) -> Array:
        """Return the features around each feature, padded with -1: (features, neighbours)."""

    @abstractmethod
    def searchlight_size(self, radius: float | None = None, width: int = 3) -> int:
        """Count the features in a searchlight that no edge cuts."""

    @abstractmethod
    def adjacency(self) -> Array:
        """Return the features that touch each feature, padded with -1: (features, sides)."""

    @abstractmethod
    def coordinates(self, feature: int) -> Array:
        """Return a feature's x, y and z in millimetres."""

    @abstractmethod
    def read_mask(self, path: PathLike) -> Array:
        """Mark the features inside a region's mask, which may be empty: (features,)."""

    @abstractmethod
    def read_labels(self, path: PathLike) -> LabelImage:
        """Read an atlas's numbers."""

    @abstractmethod
    def to_image(self, values: Array, simulated: bool = False) -> Any:
        """Lay (features,) or (maps, features) values out for other tools, with NaN where there is no feature."""

    @abstractmethod
    def write_map(self, path: PathLike, values: Array, simulated: bool = False, names: Sequence[str] = ()) -> None:
        """Save what `to_image` gives. The maps get their `names` if the kind of file can hold any."""

    @abstractmethod
    def arrays(self) -> dict[str, Any]:
        """Return what `loading.stored_space` needs to build the space again."""
