"""New scans for a saved decoder. They need no table of trials, and are opened as a dataset's files are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.datasets.array import read_patterns
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.feat import FeatReader
from voxlens.datasets.glmsingle import GLMsingleBetas, betas_name
from voxlens.datasets.mitchell import MNI_CODE, MitchellReader
from voxlens.datasets.nifti import listed_volumes, survey_volumes
from voxlens.datasets.reader import Outline
from voxlens.datasets.spm import SPMReader
from voxlens.datasets.subjects import RUN
from voxlens.errors import InputError
from voxlens.files.afni import coefficients
from voxlens.files.arrays import ROW_NAMES, ROW_NUMBERS, NamedArray
from voxlens.files.containers import is_container, variable_names
from voxlens.files.tables import column_name, read_rows, read_table
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import is_surface_file
from voxlens.spaces.loading import space_of_array
from voxlens.spaces.nifti import is_image_file, is_simulated, open_image
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.unplaced import Unplaced
from voxlens.spaces.volume import Volume
from voxlens.types import Array

_NEW = ("new",)


def read_scans(path: Path, trained_on: Space, variable: str | None = None) -> Dataset:
    """Tell the format from the file. One that does not say where its voxels lie is placed as the decoder's data."""
    if is_surface_file(path):
        surface = Surface.of(maps := open_responses(path))
        return _unlabelled(surface.values_of(maps), surface, maps.simulated)
    if is_image_file(path):
        space = Volume.on(Grid.of(image := open_image(path)))
        return _unlabelled(space.read_values(path, coefficients(image) or None), space, is_simulated(image))
    if RUN in str(path) or (path / "design.fsf").exists():
        return _feat(path, trained_on)
    if path.is_dir() or path.name == "SPM.mat":
        return scans_of(SPMReader(subjects=_NEW, path=str(path if path.is_dir() else path.parent)).survey())
    if not is_container(path) and _lists_files(path):
        return scans_of(survey_volumes(*listed_volumes(read_table(path, ["file"]), path), None, path))
    if {"data", "info", "meta"} <= variable_names(path):
        return scans_of(MitchellReader(subjects=_NEW, path=str(path)).survey())
    if isinstance(trained_on, Volume) and betas_name(path):
        betas = GLMsingleBetas.of(path)
        if betas.shape != trained_on.grid.shape:
            raise InputError(
                f"{path} has volumes of shape {betas.shape}, and the decoder's data of {trained_on.grid.shape}. "
                "Describe it as a dataset, with its `reference`, and give that config."
            )
        return _unlabelled(betas.values(trained_on), trained_on)
    return _array(path, trained_on, variable)


def scans_of(outline: Outline) -> Dataset:
    """Keep every voxel, since the few new scans cannot show which are unusable."""
    return Dataset(outline.load().values, outline.trials.reset_index(drop=True), outline.space, outline.simulated)


def _unlabelled(responses: Array, space: Space, simulated: bool = False) -> Dataset:
    return Dataset(responses, pd.DataFrame(index=range(len(responses))), space, simulated)


def _feat(path: Path, trained_on: Space) -> Dataset:
    """A new run lies in a space of its own, so only the standard space is known to be the decoder's too."""
    outline = FeatReader(subjects=_NEW, path=str(path), space="MNI152").survey()
    ours, theirs = (space.grid if isinstance(space, Volume) else None for space in (trained_on, outline.space))
    if ours and theirs and (ours.code == MNI_CODE or ours.matches(theirs)):
        return scans_of(outline)
    raise InputError(
        f"The decoder was not trained in the standard space of {path}. Train it there; or train it with "
        "`space: highres`, describe the new runs as such a dataset too, and give that config."
    )


def _lists_files(path: Path) -> bool:
    return any("file" in map(column_name, cells) for _, cells in read_rows(path, ["file"])[:5])


def _array(path: Path, trained_on: Space, variable: str | None) -> Dataset:
    array = read_patterns(path, variable or betas_name(path), trials=None)
    array = replace(array, values=np.atleast_2d(array.values).astype(np.float32))
    if array.values.ndim > 2:
        space = space_of_array(array.values)
        is_alike = space.mask.shape == trained_on.mask.shape
        return _unlabelled(array.values.reshape(len(array.values), -1), trained_on.whole() if is_alike else space)
    if _has_a_column_per_trial(array, trained_on):
        array = array.transposed()
    labels = array.rows.drop(columns=ROW_NUMBERS, errors="ignore").rename(columns={ROW_NAMES: "name"})
    count, features = array.values.shape
    return Dataset(array.values, labels.reindex(range(count)), Unplaced.of(features, array.columns))


def _has_a_column_per_trial(array: NamedArray, trained_on: Space) -> bool:
    known = set(trained_on.names) if isinstance(trained_on, Unplaced) else set()
    in_rows, in_columns = (len(known & set(map(column_name, names))) for names in (array.row_names, array.columns))
    if in_rows or in_columns:
        return in_rows > in_columns
    return len(array.values) == trained_on.mask.size != array.values.shape[1]
