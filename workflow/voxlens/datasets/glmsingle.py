"""The single-trial betas that GLMsingle writes, from MATLAB or from Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
import scipy

from voxlens.datasets.reader import Betas, MaskedReader, Outline
from voxlens.errors import InputError, reading, refuse_missing
from voxlens.files.containers import open_hdf5, variable_names
from voxlens.files.large import release, scratch_array
from voxlens.files.tables import read_table
from voxlens.options import File, planning
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import open_image
from voxlens.spaces.volume import Volume
from voxlens.types import Array, PathLike

MATLAB, PYTHON = "modelmd", "betasmd"  # The betas' names. MATLAB stores its axes in reverse.


class GLMsingleReader(MaskedReader):
    format: Literal["glmsingle"] = "glmsingle"
    path: File
    """A `.mat` or `.hdf5` file such as `TYPED_FITHRF_GLMDENOISE_RR.mat`."""
    trials: File
    """A table of `run`, `stimulus` and any label columns, with a row for each event in the order of time."""
    reference: File
    """An image on the grid of the data that GLMsingle was given, such as one of those runs."""

    def survey(self) -> Outline:
        betas = GLMsingleBetas.of(self.path)
        trials, grid = read_table(self.trials, ["run", "stimulus"]), Grid.of(open_image(self.reference))
        if betas.shape != grid.shape:
            raise InputError(
                f"{self.path} has volumes of shape {betas.shape}, and {self.reference} of {grid.shape}. Give an image "
                "of the data as `reference` or, for a list of voxels, use `format: array`."
            )
        if betas.count != len(trials):
            raise InputError(
                f"{self.trials} has {len(trials)} rows for the {betas.count} betas of {self.path}. Give one each."
            )
        space = Volume.on(grid, self.mask)
        return Outline(trials, space, lambda: Betas(betas.values(space)), self.path, self.trials)

    @planning
    def describe(self) -> str:
        return "Single-trial responses were estimated with GLMsingle (Prince et al. 2022)."


def betas_name(path: PathLike) -> str | None:
    """Return what a file calls GLMsingle's betas, if it holds any."""
    return next(iter({MATLAB, PYTHON} & variable_names(path)), None)


@dataclass(frozen=True)
class GLMsingleBetas:
    path: PathLike
    name: str
    shape: tuple[int, ...]  # Of a volume.
    count: int

    @classmethod
    def of(cls, path: PathLike) -> "GLMsingleBetas":
        if Path(path).suffix.lower() == ".npy":
            raise InputError(
                f"{path} is a pickle, which can run code. Run GLMsingle with `wanthdf5` set to 1, or save its "
                f"`{PYTHON}` in an HDF5 file."
            )
        refuse_missing(path)
        if not (name := betas_name(path)):
            raise InputError(f"{path} holds no betas. Give GLMsingle's .mat or .hdf5 file of type B, C or D.")
        with _opened(path, name) as stored:
            *shape, count = stored.shape[:: -1 if name == MATLAB else 1]
        return cls(path, name, tuple(shape), count)

    def values(self, space: Volume) -> Array:
        """Follow the file's own first axis: the trials, or else x."""
        values, ends = scratch_array((self.count, space.size)), np.cumsum([0, *space.mask.sum(axis=(1, 2))])
        with _opened(self.path, self.name) as stored:
            for place, part in enumerate(stored):
                if self.name == MATLAB:
                    values[place] = part.T[space.mask]
                else:
                    values[:, ends[place] : ends[place + 1]] = part[space.mask[place]].T
                release(values)
        return values


@contextmanager
def _opened(path: PathLike, name: str) -> Iterator[Any]:
    """Yield the betas as an HDF5 file lays them out. A MATLAB file before version 7.3 is none, and is read whole."""
    with reading(path, "GLMsingle's output"):
        if h5py.is_hdf5(path):
            with open_hdf5(path) as file:
                yield file[name]
        else:
            betas = scipy.io.loadmat(path, variable_names=[name])[name]
            yield betas.T if name == MATLAB else betas
