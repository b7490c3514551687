"""Features with no geometry, such as the columns of a plain array."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from voxlens.errors import InputError, listing
from voxlens.files.arrays import read_array
from voxlens.files.storage import atomic
from voxlens.files.tables import column_name
from voxlens.spaces.label_images import without_negative_codes
from voxlens.spaces.space import LabelImage, Space
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Unplaced(Space):
    names: tuple[str, ...] = ()  # Of all the columns that were given, as headers are compared, if any named them.

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".npy",)

    @classmethod
    def of(cls, features: int, names: Sequence[str] = ()) -> "Unplaced":
        return cls(np.ones(features, bool), tuple(map(column_name, names)))

    def positions_in(self, other: Space) -> Array:
        if not isinstance(other, Unplaced):
            raise InputError("Plain columns cannot be matched with voxels or vertices. Give arrays for both.")
        columns = np.where(other.mask, np.cumsum(other.mask) - 1, -1)
        if _are_matched_by_name(self.names, other.names):
            return np.append(columns, -1)[_places(self.names, other.names)][self.mask]
        if other.mask.shape != self.mask.shape:
            raise InputError(
                f"Features without names or positions are matched by column, but there are {self.mask.size:,} on one "
                f"side and {other.mask.size:,} on the other. Give both the same columns."
            )
        return columns[self.mask]

    def searchlights(self, radius: float | None = None, width: int = 3, threads: int | None = None) -> NoReturn:
        _refuse("A searchlight")

    def searchlight_size(self, radius: float | None = None, width: int = 3) -> NoReturn:
        _refuse("A searchlight")

    def adjacency(self) -> NoReturn:
        _refuse("A cluster")

    def coordinates(self, feature: int) -> NoReturn:
        _refuse("A peak")

    def read_mask(self, path: PathLike) -> Array:
        return self._read_columns(path)[self.mask] != 0

    def read_labels(self, path: PathLike) -> LabelImage:
        numbers = self._read_columns(path).round().astype(np.int32)
        return LabelImage(numbers, set(numbers.tolist()) - {0}, set())

    def _read_columns(self, path: PathLike) -> Array:
        """Return a mask's or an atlas's value for each column. One that names its features may leave some out."""
        values, names = _read_values(path)
        if _are_matched_by_name(self.names, names):
            return np.append(values, 0)[_places(self.names, names, path)]
        if len(values) != len(self.mask):
            raise InputError(f"{path} has {len(values):,} values for {len(self.mask):,} features. Give one for each.")
        return values

    def write_map(self, path: PathLike, values: Array, simulated: bool = False, names: Sequence[str] = ()) -> None:
        with atomic(path) as partial:
            np.save(partial, self.to_image(values))

    def to_image(self, values: Array, simulated: bool = False) -> Array:
        """Return an array with the columns that were given, those that were dropped among them."""
        columns = np.full((*values.shape[:-1], len(self.mask)), np.nan, np.float32)
        columns[..., self.mask] = values
        return columns

    def arrays(self) -> dict[str, Any]:
        return {"mask": self.mask} | ({"feature_names": self.names} if self.names else {})


def _read_values(path: PathLike) -> tuple[Array, tuple[str, ...]]:
    """Read one row or column of a mask's or an atlas's values, with the features' names if it has them."""
    if str(path).lower().endswith((".nii", ".nii.gz")):
        _refuse(f"The image {path}")
    array = read_array(path)
    names = array.columns if len(array.values) == 1 else array.row_names
    values = without_negative_codes(np.nan_to_num(np.ravel(array.values).astype(float)))
    return values, tuple(map(column_name, names)) if len(names) == len(values) else ()


def refuse_positional(path: PathLike, spaces: Sequence[Space]) -> None:
    """Refuse one mask or atlas without names for people whose named columns differ."""
    if len({space.names for space in spaces if isinstance(space, Unplaced) and space.names}) < 2:
        return
    if not _read_values(path)[1]:
        raise InputError(
            f"{path} goes by position, but the subjects' tables differ in their columns or in their order. "
            "Give it a column of the features' names."
        )


def _are_matched_by_name(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """The header 0, 1, 2 that pandas writes by itself names nothing, unless the other side has it in another order."""
    if not (ours and theirs) or ours == theirs:
        return False
    counting = [names == tuple(map(str, range(len(names)))) for names in (ours, theirs)]
    return not any(counting) or set(ours) == set(theirs)


def _places(names: tuple[str, ...], others: tuple[str, ...], source: object = "the other side") -> Array:
    """Return where each name stands among others, or -1."""
    for each in (names, others):
        if repeated := [name for name, count in Counter(each).items() if count > 1]:
            raise InputError(
                f"Features are matched by name, but several are called {listing(repeated)}. Give each its own."
            )
    if set(names).isdisjoint(others):
        raise InputError(
            f"Features are matched by name, but {source} has {listing(others, 3)}, and none of {listing(names, 3)}. "
            "Name them alike."
        )
    return pd.Index(others).get_indexer(names)


def _refuse(what: str) -> NoReturn:
    raise InputError(f"{what} needs features with positions, and these have none. Give images, or a 3D mask.")
