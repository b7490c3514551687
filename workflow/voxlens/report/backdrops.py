"""The anatomy under a viewer's maps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy
from nibabel.affines import from_matvec, voxel_sizes

from voxlens.results.units import GROUP, is_subject, subject_of
from voxlens.spaces.anatomy import resampled
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import read_volume
from voxlens.spaces.templates import is_adult_mni, mni_template
from voxlens.types import Array

FINEST = 2  # Millimetres.
MARGIN = 5  # Millimetres around the analysed voxels. Beyond it, a person's own image may show their face.
LEVELS = 31
MOST_VOXELS = 4_000_000

_read = lru_cache(1)(read_volume)


@dataclass(frozen=True)
class Backdrop:
    path: str
    is_template: bool

    @classmethod
    def of(cls, unit: str, anatomy: Mapping[str, str], space: str | None) -> "Backdrop | None":
        if path := anatomy.get(subject_of(unit) if is_subject(unit) else GROUP):
            return cls(path, is_template=False)
        return cls(str(mni_template()), is_template=True) if is_adult_mni(space) else None

    @property
    def name(self) -> str:
        return "the MNI152 template" if self.is_template else "the dataset's anatomical image"

    def levels(self, grid: Grid, analysed: Array, zoom: int) -> Array:
        """Return grey levels, with 0 for none, on a grid whose voxels are each cut `zoom` times a side."""
        finer = grid.affine @ from_matvec(np.eye(3) / zoom, [0.5 / zoom - 0.5] * 3)
        values = resampled(*_read(self.path), Grid(tuple(zoom * side for side in grid.shape), finer))
        if not self.is_template:
            near = scipy.ndimage.distance_transform_edt(~analysed, voxel_sizes(grid.affine)) <= MARGIN
            values *= near.repeat(zoom, 0).repeat(zoom, 1).repeat(zoom, 2)
        white = np.percentile(values[values > 0], 99) if (values > 0).any() else 1
        return np.rint(LEVELS * (values / white).clip(0, 1)).astype(np.uint8)


def finest_zoom(grid: Grid) -> int:
    wanted = round(voxel_sizes(grid.affine).min() / FINEST)
    return max(min(wanted, int(np.cbrt(MOST_VOXELS / np.prod(grid.shape)))), 1)
