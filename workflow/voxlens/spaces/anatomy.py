"""Anatomical images, as a backdrop for maps."""

import numpy as np
import scipy
from nibabel.affines import apply_affine

from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import read_volume
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.types import Array, PathLike

LARGEST_BRAIN = 2.8e6  # Cubic millimetres. A generous mask of the MNI template has 2.3 litres, and a head over 3.5.


def may_be_brain(space: Space) -> bool:
    """A mask that is larger than any brain is one of the head, or of the whole image."""
    return isinstance(space, Volume) and space.size * abs(np.linalg.det(space.grid.affine)) <= LARGEST_BRAIN


def refuse_elsewhere(path: PathLike, space: Space) -> None:
    """Refuse an image that is damaged, or that holds nothing where the data lie."""
    values, grid = read_volume(path)
    if isinstance(space, Surface):
        raise InputError(f"{path} is a backdrop for volumes, and the data lie on the surface. Leave `anatomy` out.")
    if not isinstance(space, Volume) or not space.grid.code:
        raise InputError(f"{path} cannot be placed, as the data have no orientation. Leave `anatomy` out.")
    places = np.argwhere(space.mask)[:: max(space.size // 1000, 1)]
    voxels = apply_affine(np.linalg.inv(grid.affine) @ space.grid.affine, places)
    if not np.nan_to_num(scipy.ndimage.map_coordinates(values, voxels.T, order=0)).any():
        raise InputError(f"{path} misses the data: it is empty where they lie. Give an image in the same space.")


def resampled(values: Array, source: Grid, grid: Grid) -> Array:
    """Interpolate an image's values on another grid, with zeros outside its own."""
    to_source = np.linalg.inv(source.affine) @ grid.affine
    return scipy.ndimage.affine_transform(np.nan_to_num(values), to_source, output_shape=grid.shape, order=1)
