"""Get a space from a mask, from a stored file or from a map. Only this module knows every kind of space."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from voxlens.errors import InputError
from voxlens.spaces.cifti import open_cifti
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemisphere_files import open_hemispheres
from voxlens.spaces.hemispheres import CIFTI, GIFTI, MGH, map_files
from voxlens.spaces.label_images import marked_in
from voxlens.spaces.maps import Map
from voxlens.spaces.nifti import is_simulated, open_image, read_volume
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.unplaced import Unplaced
from voxlens.spaces.volume import Volume
from voxlens.types import Array, PathLike

SpaceLike = Any  # A Space, a nibabel image of a mask, or a 3D array whose voxels are taken to be 1 mm a side.


def as_space(mask: SpaceLike, columns: int | None = None) -> Space:
    """Return a mask's space. Given the number of `columns` that betas have, refuse one of another size."""
    if isinstance(mask, Space):
        space = mask
    elif hasattr(mask, "affine"):
        space = Volume.of_image(mask, "The mask")
    else:
        marks = marked_in(mask)
        space = Volume(marks, Grid(marks.shape, np.eye(4)))
    is_flat = isinstance(space, Volume) and space.mask.ndim != 3
    if is_flat or columns not in (None, space.size):
        betas = "" if columns is None else f", and the betas have {columns:,} columns"
        raise InputError(
            f"The mask has shape {space.mask.shape} and {space.size:,} voxels{betas}. "
            "Give a 3D mask, and the betas as trials by volume[mask]."
        )
    return space


def space_of_array(responses: Array) -> Space:
    """Return the space of (trials, features) or (trials, x, y, z) responses that come without a mask."""
    if responses.ndim == 2:
        return Unplaced.of(responses.shape[1])
    if responses.ndim not in (3, 4):
        raise InputError(f"The responses have shape {responses.shape}. Give trials by voxels, or trials by x, y and z.")
    return as_space(np.ones((*responses.shape[1:], 1)[:3], bool))


def stored_space(arrays: Mapping[str, Array]) -> Space:
    mask = arrays["mask"]
    if "surface_vertices" in arrays:
        return Surface.from_arrays(arrays)
    if "affine" not in arrays:
        return Unplaced(mask, tuple(map(str, arrays.get("feature_names", ()))))
    return Volume(mask, Grid(mask.shape, arrays["affine"], int(arrays["space_code"])))


def read_map(path: PathLike, space: Space | None = None) -> Map:
    """Read a map that `Space.write_map` wrote, over all possible places. One of a surface needs its space."""
    if isinstance(space, Surface):
        files, whole = map_files(path), space.whole()
        image = open_hemispheres(files[0], files) if len(files) == 2 else open_cifti(files[0])
        return Map(whole.values_of(image)[0], whole, image.simulated)
    values, grid = read_volume(path)
    return Map(values.ravel(), Volume.on(grid), is_simulated(open_image(path)))


def open_maps(paths: Iterable[Path]) -> dict[str, Any]:
    """Read those files that are maps into memory, by their names and in the form that `Space.to_image` gives."""
    maps: dict[str, Any] = {}
    for path in paths:
        ending = next(filter(path.name.endswith, (".nii.gz", ".npy", CIFTI, GIFTI, MGH)), "")
        name = path.name.removesuffix(ending)
        if ending == ".npy":
            maps[name] = np.load(path)
        elif ending in (GIFTI, MGH):
            maps[name] = dict(zip("LR", map(_in_memory, map_files(path))))
        elif ending:
            maps[name] = _in_memory(path)
    return maps


def _in_memory(path: PathLike) -> Any:
    image = nib.load(path)
    return type(image).from_bytes(image.to_bytes())
