"""FSL's registrations. They hold in its own millimetres, which ignore where an image's affine puts it."""

from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine, from_matvec, voxel_sizes

from voxlens.errors import InputError, reading
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import open_image
from voxlens.types import Array, PathLike


def to_millimetres(grid: Grid) -> Array:
    """Return the affine from a grid's voxels to FSL's millimetres, whose x always runs from right to left."""
    sizes = voxel_sizes(grid.affine)
    if np.linalg.det(grid.affine) < 0:
        return from_matvec(np.diag(sizes))
    return from_matvec(np.diag(sizes * [-1, 1, 1]), [(grid.shape[0] - 1) * sizes[0], 0, 0])


def read_matrix(path: PathLike) -> Array:
    """Read FLIRT's affine, from the moved image's millimetres to those of its reference."""
    with reading(path, "a matrix of FLIRT"):
        words = Path(path).read_text().split()
        matrix = np.reshape([float.fromhex(word) if "x" in word else float(word) for word in words], (4, 4))
    if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix)) < 1e-6:
        raise InputError(f"{path} is no registration that can be undone. Run the registration again.")
    return matrix


def read_warp(path: PathLike, reference: Grid) -> Array:
    """Return where each of the reference's voxels lies in the moved image, in millimetres: (x, y, z, 3)."""
    image = open_image(path)
    if image.shape != (*reference.shape, 3):
        raise InputError(f"{path} is no warp field on the standard image's grid. Make one with FSL's convertwarp.")
    with reading(path, "a warp field"):
        field = image.get_fdata(dtype=np.float32)
    own = apply_affine(to_millimetres(reference), np.moveaxis(np.indices(reference.shape), 0, -1))
    # The file does not say whether it holds places or displacements. Of the two, displacements vary less.
    holds_places = (field - own).std(axis=(0, 1, 2)).sum() < field.std(axis=(0, 1, 2)).sum()
    return field if holds_places else field + own
