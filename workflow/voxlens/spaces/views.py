"""A volume as pictures need it: upright, or flattened along each line of sight."""

from dataclasses import dataclass

import numpy as np
from nibabel import orientations

from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.types import Array

_ENDS = ("LR", "PA", "IS")


@dataclass(frozen=True, eq=False)
class Projection:
    """One side's view. Rows run upwards, and columns across."""

    values: Array  # The largest along each line of sight.
    depth: Array  # How many analysed voxels lie along it.
    aspect: float
    millimetres: float  # The view's width.
    ends: str  # The letters of its left and right, if the volume has an orientation.


def voxels_of(space: Space) -> tuple[Space, Array]:
    """Return the part of a space that slices and projections show, and its features' columns."""
    return space.subcortex() if isinstance(space, Surface) else (space, np.arange(space.size))


def upright(space: Space, values: Array) -> tuple[Array, Grid]:
    """Lay (features,) values out so that the axes run right, forward and up. Returns them with their new grid."""
    if not isinstance(space, Volume):
        raise InputError("Only maps of voxels can be drawn. Give images, or a 3D mask.")
    volume, grid = np.full(space.grid.shape, np.nan if values.dtype.kind == "f" else 0, values.dtype), space.grid
    volume[space.mask] = values
    turn = orientations.io_orientation(grid.affine)
    turned = orientations.apply_orientation(volume, turn)
    return turned, Grid(turned.shape, grid.affine @ orientations.inv_ornt_aff(turn, grid.shape), grid.code)


def projections(space: Space, values: Array, analysed: Array) -> list[Projection]:
    """View (features,) values from each side that shows more than a line, cut to the analysed features."""
    (values, grid), analysed = upright(space, values), upright(space, analysed)[0]
    box = tuple(slice(along.min(), along.max() + 1) for along in np.nonzero(analysed))
    values, analysed, sizes = values[box], analysed[box], np.linalg.norm(grid.affine[:3, :3], axis=0)
    sides = [(1, 2), (0, 2), (0, 1)]
    sides = [side for side in sides if min(values.shape[axis] for axis in side) > 1] or sides[2:]
    return [
        Projection(
            values=np.fmax.reduce(values, axis=3 - across - up).T,
            depth=analysed.sum(axis=3 - across - up).T,
            aspect=sizes[up] / sizes[across],
            millimetres=values.shape[across] * sizes[across],
            ends=_ENDS[across] if grid.code else "",
        )
        for across, up in sides
    ]
