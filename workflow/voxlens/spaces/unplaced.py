"""Features with no geometry, such as the columns of a plain array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from voxlens.errors import InputError
from voxlens.files.arrays import read_array
from voxlens.files.storage import atomic
from voxlens.spaces.space import LabelImage, Space
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Unplaced(Space):
    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".npy",)

    @classmethod
    def of(cls, features: int) -> "Unplaced":
        return cls(np.ones(features, bool))

    def positions_in(self, other: Space) -> Array:
        if other.mask.shape != self.mask.shape:
            raise InputError(
                f"Features without positions are matched by column, but there are {self.mask.size:,} on one side "
                f"and {other.mask.size:,} on the other. Give both the same columns."
            )
        return np.where(other.mask, np.cumsum(other.mask) - 1, -1)[self.mask]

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
        if str(path).lower().endswith((".nii", ".nii.gz")):
            _refuse(f"The image {path}")
        values = np.nan_to_num(np.ravel(read_array(path)).astype(float))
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
        return {"mask": self.mask}


def _refuse(what: str) -> NoReturn:
    raise InputError(f"{what} needs features with positions, and these have none. Give images, or a 3D mask.")
