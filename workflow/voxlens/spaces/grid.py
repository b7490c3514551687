"""A box of voxels, and where it lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec
from nibabel.volumeutils import shape_zoom_affine

from voxlens.errors import InputError
from voxlens.types import Array

A_LIST = (
    "These images hold a list of vertices, in which neighbours are no neighbours on the cortex. "
    "Convert them with `mri_convert`, and use `format: gifti` with a `mesh`."
)
_LONGEST_LINE, _LONGEST_SIDE = 150, 2000  # Voxels, of an image that is one line, and of any other.


@dataclass(frozen=True, eq=False)
class Grid:
    """A volume's shape, and the affine from its voxels to millimetres."""

    shape: tuple[int, ...]
    affine: Array
    code: int = 2  # NIfTI's name for the affine's space: 0 unknown, 1 scanner, 2 aligned, 4 MNI.

    @classmethod
    def of(cls, image: Any) -> "Grid":
        header, shape = image.header, tuple(int(size) for size in (*image.shape, 1, 1)[:3])
        if isinstance(header, nib.Nifti1Header):
            return cls(shape, image.affine, int(header["sform_code"]) or int(header["qform_code"]))
        bare = cls.unoriented(shape, (*header.get_zooms(), 1, 1)[:3])
        # An Analyze image says nothing of its orientation, unless SPM gave it an origin or a matrix.
        is_bare = isinstance(header, nib.AnalyzeHeader) and np.allclose(image.affine, bare.affine)
        return bare if is_bare else cls(shape, image.affine)

    @classmethod
    def unoriented(cls, shape: tuple[int, ...], voxel_size: Sequence[float]) -> "Grid":
        """Return the grid that a NIfTI file without an affine is read with."""
        return cls(shape, shape_zoom_affine(shape, voxel_size), 0)

    @property
    def is_list(self) -> bool:
        """FreeSurfer stores a hemisphere's vertices along one axis or, if they are too many for NIfTI, along two."""
        thinnest, middle, longest = sorted(self.shape)
        return thinnest == 1 and longest > (_LONGEST_LINE if middle == 1 else _LONGEST_SIDE)

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def resample(self, volume: Array, source: "Grid") -> Array:
        """Bring an integer volume onto this grid by nearest neighbour, with zeros outside its own."""
        if self.matches(source):
            return volume
        if self.is_list or source.is_list:
            if prod(self.shape) != prod(source.shape):
                raise InputError(
                    f"An image of shape {source.shape} cannot be matched with one of {self.shape}, as a list of "
                    "vertices cannot be resampled. Give both on one mesh."
                )
            return volume.reshape(self.shape, order="F")
        from nibabel.processing import resample_from_to

        # The padding keeps a voxel whose centre falls in the outer half of the source's last voxel.
        shifted = source.affine @ from_matvec(np.eye(3), [-1, -1, -1])
        padded = nib.Nifti1Image(np.pad(volume.astype(np.int32), 1), shifted)
        return np.asarray(resample_from_to(padded, (self.shape, self.affine), order=0).dataobj)

    def take_labels(self, volume: Array, source: "Grid") -> Array:
        """Resample a mask or an atlas. Data without an orientation take one of their shape voxel for voxel."""
        return volume if not self.code and self.shape == source.shape else self.resample(volume, source)
