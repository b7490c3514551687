"""Patterns with no geometry: one array of trials by features."""

from typing import Literal

from voxlens.datasets.reader import Betas, Outline, Reader
from voxlens.errors import InputError
from voxlens.files.arrays import read_array
from voxlens.files.large import take
from voxlens.files.tables import read_table
from voxlens.options import File
from voxlens.spaces.unplaced import Unplaced


class ArrayReader(Reader):
    format: Literal["array"] = "array"
    betas: File
    """Trials by features, as `.npy`, `.npz`, `.mat`, `.h5` or a table."""
    trials: File
    """A table of `run`, `stimulus` and any label columns."""
    variable: str | None = None
    """The array's name, in a file that holds several."""

    @property
    def has_geometry(self) -> bool:
        return False

    @property
    def map_suffix(self) -> str:
        return ".npy"

    def survey(self) -> Outline:
        trials = read_table(self.trials, ["run", "stimulus"])
        values = read_array(self.betas, self.variable, len(trials), [*trials, "trial", "subject"])
        values = values.squeeze() if values.ndim > 2 else values  # GLMsingle writes voxels by 1 by 1 by trials.
        if values.ndim != 2 or len(trials) not in values.shape:
            raise InputError(
                f"{self.betas} has shape {values.shape}, and {self.trials} has {len(trials)} rows. "
                "Give one row per trial, and one column per feature."
            )
        if len(values) != len(trials):  # MATLAB's habit is a column per trial.
            values = values.T
        space = Unplaced.of(values.shape[1])
        return Outline(trials, space, lambda: Betas(take(values)), self.betas, self.trials)
