"""Turn the arrays and images that Python users hold into a dataset."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.trials import tidy_trials
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.names import refuse_repeats, stimulus_name
from voxlens.interface.repeats import unnamed_stimuli
from voxlens.spaces.atlases import Regions
from voxlens.spaces.fsaverage import is_fsaverage5
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import HEMI, is_surface_file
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


def read_responses(responses: Any, mask: Any, mesh: Any = None) -> tuple[Array, Space, bool]:
    """Return (trials, features) values, their space, and whether they are marked as simulated."""
    if isinstance(responses, str | PathLike) and is_surface_file(str(responses)):
        return _on_surface(str(responses), mask, mesh and str(mesh))
    if mesh or _is_on_surface(responses):
        raise InputError(f"Give surface data as the path of their CIFTI file, or of both hemispheres' with {HEMI}.")
    if images := _images(responses):
        grid = Grid.of(images[0])
        if not all(Grid.of(image).matches(grid) for image in images):
            raise InputError(f"The images of {SOURCE} lie on different grids. Resample them to one.")
        volume = Volume.on(grid) if mask is None else mask_on(grid, mask, "`mask`")
        return np.concatenate([volume.values_of(image) for image in images]), volume, is_simulated(images[0])
    values = np.asarray(responses, np.float32)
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
    rows = surface.listed.sum()
    if _is_on_surface(marks) or np.shape(marks) != (rows,):
        raise InputError(f"{name} must be a file's path, or an array of {rows:,} marks, the left's first.")
    return marked_in(marks)[surface.mask[surface.listed]]


def stimulus_dataset(
    responses: Any, mask: Any, mesh: Any, models: Mapping[str, Any], stimuli: Any, runs: Any, **columns: Any
) -> Dataset:
    """Read one subject, whose trials by default lie in one run and show the stimuli of the models' rows."""
    values, space, simulated = read_responses(responses, mask, mesh)
    columns = {
        "run": np.ones(len(values), int) if runs is None else runs,
        "stimulus": unnamed_stimuli(models, len(values)) if stimuli is None else stimuli,
        **columns,
    }
    return dataset_of(values, trial_table(len(values), columns), space, simulated)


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
    table = pd.DataFrame({name: values.map(as_name) for name, values in given.items()}, dtype=object)
    return table.set_axis(table.index + 1)  # Messages count the rows from 1.


def as_name(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.15g}" if isinstance(value, float | np.floating) else str(value).strip()


def dataset_of(values: Array, trials: pd.DataFrame, space: Space, simulated: bool) -> Dataset:
    dataset = Dataset.cleaned(values, tidy_trials(trials, "The list of trials"), space, SOURCE)
    return replace(dataset, simulated=simulated)


def _opened(image: Any) -> Any:
    return open_image(str(image), keep_file_open=True) if isinstance(image, str | PathLike) else image


def _images(responses: Any) -> list[Any]:
    """Return the images that were given, alone or in a list, or none for an array."""
    items = responses if isinstance(responses, list | tuple) else [responses]
    opened = [_opened(item) for item in items]
    return opened if all(hasattr(item, "affine") for item in opened) else []


def category_table(labels: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"stimulus": labels.index.map(as_name), "category": labels.map(as_name).to_numpy()})


def row_stimuli(model: Any, rows: int, source: str) -> list[str]:
    """Name a model's rows: by a DataFrame's index, or else by their numbers."""
    names = [stimulus_name(as_name(name)) for name in (model.index if isinstance(model, pd.DataFrame) else range(rows))]
    refuse_repeats(names, source)
    return names


def regions_in(regions: Mapping[str, Any] | None, space: Space) -> Regions:
    return {str(name): _features(region, f"Region '{name}'", space) for name, region in (regions or {}).items()}


def _features(region: Any, name: str, space: Space) -> Array:
    if isinstance(space, Volume):
        return np.flatnonzero(mask_on(space.grid, region, name).mask[space.mask])
    if isinstance(space, Surface):
        return np.flatnonzero(_marks_on(space, region, name))
    if np.shape(region) != space.mask.shape:
        raise InputError(f"{name} has shape {np.shape(region)}. Give one mark for each of the columns.")
    return np.flatnonzero(marked_in(region)[space.mask])


def refuse_unknown(excluded: Collection[str], dataset: Dataset) -> None:
    names = set(dataset.trials["stimulus"].str.casefold())
    if unknown := sorted(set(excluded) - names):
        raise InputError(f"exclude: no trial has '{unknown[0]}'. {suggestion(unknown[0], sorted(names))}")
