"""Features with no geometry, such as the columns of a plain array."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from voxlens.errors import InputError
from voxlens.spaces.space import Space
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Unplaced(Space):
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

    def searchlights(self, radius: float | None = None, width: int = 3) -> NoReturn:
        _refuse("A searchlight")

    def searchlight_size(self, radius: float | None = None, width: int = 3) -> NoReturn:
        _refuse("A searchlight")

    def adjacency(self) -> NoReturn:
        _refuse("A cluster")

    def coordinates(self, feature: int) -> NoReturn:
        _refuse("A peak")

    def read_labels(self, path: PathLike) -> NoReturn:
        _refuse(f"The atlas {path}")

    def write_map(self, path: PathLike, values: Array, simulated: bool = False) -> NoReturn:
        _refuse(f"The map {path}")

    def to_image(self, values: Array, simulated: bool = False) -> Array:
        """Return an array with the columns that were given, those that were dropped among them."""
        columns = np.full((*values.shape[:-1], len(self.mask)), np.nan, np.float32)
        columns[..., self.mask] = values
        return columns

    def arrays(self) -> dict[str, Any]:
        return {"mask": self.mask}


def _refuse(what: str) -> NoReturn:
    raise InputError(f"{what} needs features with positions, and these have none. Give images, or a 3D mask.")
