"""The single-trial betas that GLMsingle writes, from MATLAB or from Python."""

from functools import partial
from pathlib import Path
from typing import Literal

import h5py
import numpy as np

from voxlens.datasets.reader import Betas, MaskedReader, Outline
from voxlens.errors import InputError, reading
from voxlens.files.large import release, scratch_array
from voxlens.files.tables import read_table
from voxlens.options import File, planning
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import open_image
from voxlens.spaces.volume import Volume

MATLAB, PYTHON = "modelmd", "betasmd"  # The betas' names. MATLAB stores its axes in reverse.
_WHAT = "GLMsingle's output"


class GLMsingleReader(MaskedReader):
    format: Literal["glmsingle"] = "glmsingle"
    path: File
    """A `.mat` or `.hdf5` file such as `TYPED_FITHRF_GLMDENOISE_RR.mat`."""
    trials: File
    """A table of `run`, `stimulus` and any label columns, with a row for each event in the order of time."""
    reference: File
    """An image on the grid of the data that GLMsingle was given, such as one of those runs."""

    def survey(self) -> Outline:
        if Path(self.path).suffix.lower() == ".npy":
            raise InputError(
                f"{self.path} is a pickle, which can run code. Run GLMsingle with `wanthdf5` set to 1, or save its "
                f"`{PYTHON}` in an HDF5 file."
            )
        with reading(self.path, _WHAT), h5py.File(self.path) as file:
            if not (name := next(filter(file.__contains__, (MATLAB, PYTHON)), None)):
                raise InputError(f"{self.path} holds no betas. Give GLMsingle's file of type B, C or D.")
            *shape, count = file[name].shape[:: -1 if name == MATLAB else 1]
        trials, grid = read_table(self.trials, ["run", "stimulus"]), Grid.of(open_image(self.reference))
        if tuple(shape) != grid.shape:
            raise InputError(
                f"{self.path} has volumes of shape {tuple(shape)}, and {self.reference} of {grid.shape}. Give an image "
                "of the data as `reference` or, for a list of voxels, use `format: array`."
            )
        if count != len(trials):
            raise InputError(
                f"{self.trials} has {len(trials)} rows for the {count} betas of {self.path}. Give one each."
            )
        space = Volume.on(grid, self.mask)
        return Outline(trials, space, partial(self._load, name, space, count), self.path, self.trials)

    def _load(self, name: str, space: Volume, count: int) -> Betas:
        """Follow the file's own first axis: the trials, or else x."""
        values, ends = scratch_array((count, space.size)), np.cumsum([0, *space.mask.sum(axis=(1, 2))])
        with reading(self.path, _WHAT), h5py.File(self.path) as file:
            for place, part in enumerate(file[name]):
                if name == MATLAB:
                    values[place] = part.T[space.mask]
                else:
                    values[:, ends[place] : ends[place + 1]] = part[space.mask[place]].T
                release(values)
        return Betas(values)

    @planning
    def describe(self) -> str:
        return "Single-trial responses were estimated with GLMsingle (Prince et al. 2022)."
