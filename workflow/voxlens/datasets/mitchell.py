"""The MATLAB files of Mitchell et al. (2008)."""

import os
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from pymatreader import read_mat

from voxlens.datasets.reader import Betas, Outline, Reader
from voxlens.errors import InputError, reading
from voxlens.options import File, Later, planning
from voxlens.spaces.grid import Grid
from voxlens.spaces.volume import Volume
from voxlens.types import Array

DOWNLOAD = "http://www.cs.cmu.edu/afs/cs/project/theo-73/www/science2008/data.html"
VOXEL_SIZE = (3.125, 3.125, 6)  # Millimetres; docs/inputs.md has the evidence.
MNI_CODE = 4  # NIfTI's name for that space.
_LAYOUT = "a Mitchell file, with the variables data, info and meta"

Row = Annotated[tuple[float, ...], Field(min_length=4, max_length=4)]


class MitchellReader(Reader):
    format: Literal["mitchell"] = "mitchell"
    path: File
    """A `.mat` file in the layout of Mitchell et al., version 5 or 7.3."""
    affine: tuple[Row, ...] | None = Field(default=None, min_length=4, max_length=4)
    """From voxels, counted from 0, to MNI millimetres. Without it, coordinates are not atlas coordinates."""
    space: Later[str | None] = "Mitchell2008"
    """The space that subjects share. Results across subjects need it."""

    def survey(self) -> Outline:
        if not os.path.lexists(self.path):
            raise InputError(f"{self.path} is missing. Download it from {DOWNLOAD}")
        with reading(self.path, _LAYOUT):
            content = read_mat(self.path, variable_names=["info", "meta"])
            info, meta = content["info"], content["meta"]
            shape = tuple(int(meta[name]) for name in ("dimx", "dimy", "dimz"))
            places = np.ravel_multi_index(tuple(np.asarray(meta["colToCoord"], int).T - 1), shape)
            trials = pd.DataFrame(
                {
                    "run": [str(int(epoch)) for epoch in info["epoch"]],
                    "stimulus": [str(word).strip() for word in info["word"]],
                    "category": [str(category).strip() for category in info["cond"]],
                }
            )
        if len(set(places)) < len(places):
            raise InputError(f"{self.path} puts two voxels at one position. Download it again from {DOWNLOAD}")
        # The files give no affine, so by default the grid carries the voxel size and claims no space.
        grid = Grid(shape, np.array(self.affine), MNI_CODE) if self.affine else Grid.unoriented(shape, VOXEL_SIZE)
        mask = np.zeros(shape, bool)
        mask.flat[places] = True
        load = partial(self._load, len(trials), places)
        return Outline(trials, Volume(mask, grid), load, self.path, simulated="simulated" in str(meta.get("study")))

    def _load(self, trials: int, places: Array) -> Betas:
        """Read the responses, given each column's flat position on the grid."""
        with reading(self.path, _LAYOUT):
            cells = read_mat(self.path, variable_names=["data"])["data"]
            responses = np.array([np.ravel(cell) for cell in cells], np.float32)
        if responses.shape != (trials, len(places)):
            raise InputError(
                f"{self.path} has data of shape {responses.shape}, but lists {trials} trials "
                f"and {len(places)} voxels. Download it again from {DOWNLOAD}"
            )
        return Betas(responses[:, np.argsort(places)])

    @planning
    def describe(self) -> str:
        return "Its files follow a published layout (Mitchell et al. 2008)."
