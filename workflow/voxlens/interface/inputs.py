"""Turn the arrays and images that Python users hold into responses and their space."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd

from voxlens.errors import InputError, listing
from voxlens.files.names import as_name
from voxlens.spaces.fsaverage import is_fsaverage5
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import HEMI, SIDES, is_surface_file
from voxlens.spaces.label_images import marked_in
from voxlens.spaces.loading import as_space, space_of_array
from voxlens.spaces.nifti import is_simulated, open_image
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.surface_loading import surface_of
from voxlens.spaces.volume import Volume
from voxlens.types import Array

SOURCE = "`responses`"
_CLEANING = ("smoothing_fwhm", "standardize", "detrend", "low_pass", "high_pass", "high_variance_confounds")


def read_responses(responses: Any, mask: Any, mesh: Any = None) -> tuple[Array, Space, bool]:
    """Return (trials, features) values, their space, and whether they are marked as simulated."""
    mask = _of_masker(mask, responses)
    if _is_surface_image(responses):
        return _of_surface_image(responses, mask)
    if isinstance(responses, str | PathLike) and is_surface_file(str(responses)):
        return _on_surface(str(responses), mask, mesh and str(mesh))
    if mesh or _is_on_surface(responses):
        raise InputError(
            f"Give surface data as nilearn's SurfaceImage, as the path of their CIFTI file, or as that of both "
            f"hemispheres' with {HEMI}."
        )
    if images := _images(responses):
        grid = Grid.of(images[0])
        if not all(Grid.of(image).matches(grid) for image in images):
            raise InputError(f"The images of {SOURCE} lie on different grids. Resample them to one.")
        volume = Volume.on(grid) if mask is None else mask_on(grid, mask, "`mask`")
        return np.concatenate([volume.values_of(image) for image in images]), volume, is_simulated(images[0])
    values = np.asarray(responses, np.float32)
    if _is_surface_image(mask):
        raise InputError(f"Give {SOURCE} as a SurfaceImage too, such as the masker's `inverse_transform` returns.")
    if mask is None:
        return values.reshape(len(values), -1), space_of_array(values), False
    if values.ndim == 2:
        return values, as_space(_opened(mask), columns=values.shape[1]), False
    space = as_space(_opened(mask))
    if values.shape[1:] != space.mask.shape:
        raise InputError(
            f"{SOURCE} has shape {values.shape}, and the mask {space.mask.shape}. Put the trials along the first axis."
        )
    return values[:, space.mask], space, False


def _of_masker(mask: Any, responses: Any) -> Any:
    """Take the mask of one of nilearn's maskers, which may already have made the responses an array."""
    if not hasattr(mask, "mask_img"):
        return mask
    cleaning = [name for name in _CLEANING if getattr(mask, name, None)]
    if cleaning and not isinstance(responses, np.ndarray):
        raise InputError(
            f"voxlens takes only the mask of a masker, and this one has {listing(cleaning)}. Give what its `transform` "
            f"returns as {SOURCE}, or leave that out."
        )
    if (image := getattr(mask, "mask_img_", None) or mask.mask_img) is None:
        raise InputError("The masker has no mask yet. Fit it, or give it `mask_img`.")
    return image


def _is_surface_image(given: Any) -> bool:
    return hasattr(given, "mesh") and hasattr(getattr(given, "data", None), "parts")


def mesh_of(responses: Any) -> Any:
    """Return the mesh of nilearn's SurfaceImage, on which the maps are then given back."""
    return responses.mesh if _is_surface_image(responses) else None


def _of_surface_image(image: Any, mask: Any) -> tuple[Array, Space, bool]:
    """Go through GIFTI files, so that it is read and checked as any dataset's are."""
    if set(image.data.parts) != set(SIDES):
        raise InputError(f"{SOURCE} has only the {listing(image.data.parts)} hemisphere. Give a SurfaceImage of both.")
    with TemporaryDirectory() as folder:
        for side, letter in zip(SIDES, "LR"):
            values = np.asarray(image.data.parts[side], np.float32)
            arrays = [nib.gifti.GiftiDataArray(column) for column in values.reshape(len(values), -1).T]
            nib.save(nib.GiftiImage(darrays=arrays), Path(folder, f"hemi-{letter}.func.gii"))
            image.mesh.parts[side].to_gifti(Path(folder, f"hemi-{letter}.surf.gii"))
        return _on_surface(f"{folder}/hemi-{HEMI}.func.gii", mask, f"{folder}/hemi-{HEMI}.surf.gii")


def _is_on_surface(given: Any) -> bool:
    if isinstance(given, dict | list | tuple):
        return isinstance(given, dict) or any(map(_is_on_surface, given[:1]))
    is_file = isinstance(given, str | PathLike) and is_surface_file(str(given))
    return is_file or isinstance(given, nib.GiftiImage | nib.Cifti2Image)


def _on_surface(path: str, mask: Any, mesh: str | None) -> tuple[Array, Space, bool]:
    image, is_template = open_responses(path), is_fsaverage5(mesh)
    surface = surface_of(image, None if is_template else mesh, mesh if is_template else None)
    if mask is not None:
        surface = surface.subset(_marks_on(surface, mask, "`mask`"))
    return surface.values_of(image), surface, image.simulated


def _marks_on(surface: Surface, marks: Any, name: str) -> Array:
    """Mark features from a file, or from an array with a mark for each row of the data's files."""
    if isinstance(marks, str | PathLike):
        return surface.read_mask(str(marks))
    if _is_surface_image(marks):
        marks = np.concatenate([np.ravel(marks.data.parts[side]) for side in SIDES])
    rows = surface.listed.sum()
    if _is_on_surface(marks) or np.shape(marks) != (rows,):
        raise InputError(f"{name} must be a file's path, or an array of {rows:,} marks, the left's first.")
    return marked_in(marks)[surface.mask[surface.listed]]


def mask_on(grid: Grid, mask: Any, name: str) -> Volume:
    """Bring a mask to a grid: an image or file in the same space, or an array of the grid's shape."""
    if hasattr(mask := _opened(mask), "affine"):
        return Volume.of_image(mask, name, grid)
    if np.shape(mask) != grid.shape:
        raise InputError(f"{name} has shape {np.shape(mask)}, and the images {grid.shape}. Give a mask that fits.")
    return Volume.masked(grid, np.asarray(mask, np.float32), grid, name)


def trial_table(count: int, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Make a table of text. A missing value becomes blank, and a column of None is left out."""
    given = {
        name: pd.Series(np.asarray(values, object).ravel()) for name, values in columns.items() if values is not None
    }
    if uneven := [f"{len(values)} values for {name}" for name, values in given.items() if len(values) != count]:
        raise InputError(f"{SOURCE} has {count} trials, but there are {listing(uneven)}. Give one for each trial.")
    table = pd.DataFrame({name: values.map(as_name) for name, values in given.items()}, range(count), dtype=object)
    return table.set_axis(table.index + 1)  # Messages count the rows from 1.


def _opened(image: Any) -> Any:
    return open_image(str(image), keep_file_open=True) if isinstance(image, str | PathLike) else image


def _images(responses: Any) -> list[Any]:
    """Return the images that were given, alone or in a list, or none for an array."""
    items = responses if isinstance(responses, list | tuple) else [responses]
    opened = [_opened(item) for item in items]
    return opened if all(hasattr(item, "affine") for item in opened) else []


def marks_of(region: Any, name: str, space: Space) -> Array:
    """Mark a region among a space's features: (features,)."""
    if isinstance(space, Volume):
        if not marked_in(np.asarray(getattr(region := _opened(region), "dataobj", region))).any():
            return np.zeros(space.size, bool)  # A localiser may find nothing in one person.
        return mask_on(space.grid, region, name).mask[space.mask]
    if isinstance(space, Surface):
        return _marks_on(space, region, name)
    if np.shape(region) != space.mask.shape:
        raise InputError(f"{name} has shape {np.shape(region)}. Give one mark for each of the columns.")
    return marked_in(region)[space.mask]
