"""Features that are voxels of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import nibabel as nib
import numpy as np
import scipy
from nibabel.affines import apply_affine, voxel_sizes

from voxlens.errors import InputError, reading
from voxlens.files.large import release, scratch_array
from voxlens.files.storage import atomic
from voxlens.spaces.grid import A_LIST, Grid
from voxlens.spaces.label_images import as_labels, as_mask, marked_in, without_negative_codes
from voxlens.spaces.neighbourhoods import cube, faces, neighbours, sphere
from voxlens.spaces.nifti import SIMULATED, image_files, open_image, read_volume, volume_count
from voxlens.spaces.space import LabelImage, Space
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Volume(Space):
    grid: Grid

    @classmethod
    def on(cls, grid: Grid, mask: PathLike | None = None) -> "Volume":
        """Take all of a grid's voxels, or those of a mask file on any grid of the same space."""
        if not mask:
            return cls(np.ones(grid.shape, bool), grid)
        return cls.masked(grid, *read_volume(mask), mask)

    @classmethod
    def of_image(cls, mask: Any, name: object, grid: Grid | None = None) -> "Volume":
        """Take the voxels of a mask's image, on its own grid or on another of the same space."""
        if volume_count(mask) > 1:
            raise InputError(f"{name} holds {volume_count(mask)} volumes where one is expected. Give a 3D image.")
        source = Grid.of(mask)
        return cls.masked(grid or source, np.asarray(mask.dataobj, np.float32).reshape(source.shape), source, name)

    @classmethod
    def masked(cls, grid: Grid, values: Array, source: Grid, name: object) -> "Volume":
        """Take a grid's voxels inside a mask, whose values lie on the `source` grid."""
        if not (inside := as_mask(np.nan_to_num(values))).any():
            raise InputError(f"{name} is an empty mask. Give one with voxels above zero, or leave `mask` out.")
        if not (mask := grid.take_labels(inside, source).astype(bool)).any():
            raise InputError(
                f"{name} misses the data: no voxel of it lies on their grid. Give a mask in the same space."
            )
        return cls(mask, grid)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".nii.gz", ".nii")

    @property
    def resolution(self) -> list[float]:
        return voxel_sizes(self.grid.affine).round(3).tolist()

    def placed_as(self, other: Space) -> Self:
        if not isinstance(other, Volume) or self.grid.shape != other.grid.shape:
            return self
        return self if self.grid.code and other.grid.code else replace(self, grid=other.grid)

    def positions_in(self, other: Space) -> Array:
        if not isinstance(other, Volume):
            raise InputError("Voxels cannot be matched with vertices or plain columns. Give volumes for both.")
        columns = np.zeros(other.grid.shape, np.int32)
        columns[other.mask] = np.arange(1, other.size + 1)
        return self.grid.resample(columns, other.grid)[self.mask] - 1

    def searchlights(self, radius: float | None = None, width: int = 3, threads: int | None = None) -> Array:
        return neighbours(self.mask, self._offsets(radius, width))

    def searchlight_size(self, radius: float | None = None, width: int = 3) -> int:
        return len(self._offsets(radius, width))

    def _offsets(self, radius: float | None, width: int) -> Array:
        self._refuse_list("A searchlight")
        return sphere(radius, self.grid.affine) if radius else cube(width)

    def adjacency(self) -> Array:
        self._refuse_list("A cluster")
        return neighbours(self.mask, faces())

    def _refuse_list(self, what: str) -> None:
        if self.grid.is_list:
            raise InputError(f"{what} needs neighbours. {A_LIST}")

    def coordinates(self, feature: int) -> Array:
        voxel = np.unravel_index(np.flatnonzero(self.mask)[feature], self.grid.shape)
        return apply_affine(self.grid.affine, voxel)

    def read_mask(self, path: PathLike) -> Array:
        values, source = read_volume(path)
        if not marked_in(values).any():  # A localiser may find nothing in one person.
            return np.zeros(self.size, bool)
        return self.masked(self.grid, values, source, path).mask[self.mask]

    def read_labels(self, path: PathLike) -> LabelImage:
        values, source = read_volume(path)
        values = without_negative_codes(np.nan_to_num(values))
        numbers = as_labels(values, path)
        present, rounded = (set(np.unique(held).astype(int).tolist()) - {0} for held in (numbers, values.round()))
        return LabelImage(self.grid.take_labels(numbers, source), present, rounded - present)

    def read_values(self, path: PathLike, volumes: Sequence[int] | None = None) -> Array:
        """Read an image on this grid a volume at a time, so that only the features are held: (volumes, features)."""
        image = open_image(path, keep_file_open=True)  # Otherwise every volume unzips the file from its start.
        with reading(image_files(path)[0], "a NIfTI image"):
            return self.values_of(image, volumes)

    def values_of(self, image: Any, volumes: Sequence[int] | None = None) -> Array:
        """Return the features in some or all volumes of an image on this grid: (volumes, features)."""
        volumes = range(volume_count(image)) if volumes is None else volumes
        values = scratch_array((len(volumes), self.size))
        for row, volume in zip(values, volumes):
            index = map(int, np.unravel_index(volume, image.shape[3:]))
            row[:] = image.dataobj[..., *index].reshape(self.grid.shape)[self.mask]
            release(values)
        return values

    def smooth(self, rows: Array, among: Array, fwhm: float) -> None:
        """Replace the marked features of each row by their Gaussian-weighted mean, to which no others contribute."""
        self._refuse_list("Smoothing")
        inside, sigma = self.subset(among).mask, fwhm / np.sqrt(8 * np.log(2)) / voxel_sizes(self.grid.affine)

        def blurred(values: Array | float) -> Array:
            volume = np.zeros(self.grid.shape, np.float32)
            volume[inside] = values
            return scipy.ndimage.gaussian_filter(volume, sigma, mode="constant")[inside]

        weights = blurred(1)
        for row in rows:
            row[among] = blurred(row[among]) / weights

    def to_image(self, values: Array, simulated: bool = False) -> Any:
        volume = np.full(self.grid.shape + values.shape[:-1], np.nan, np.float32)
        volume[self.mask] = values.T
        image = nib.Nifti1Image(volume, self.grid.affine)
        image.set_sform(self.grid.affine, self.grid.code)
        image.header.set_xyzt_units("mm")
        image.header["descrip"] = b"voxlens, from %s data" % SIMULATED if simulated else b"voxlens"
        return image

    def write_map(self, path: PathLike, values: Array, simulated: bool = False, names: Sequence[str] = ()) -> None:
        with atomic(path) as partial:
            nib.save(self.to_image(values, simulated), partial)

    def arrays(self) -> dict[str, Any]:
        return {"mask": self.mask, "affine": self.grid.affine, "space_code": self.grid.code}
