"""Patterns with no geometry: one array of trials by features."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from voxlens.datasets.reader import Betas, Outline, Reader
from voxlens.datasets.row_order import row_order
from voxlens.errors import InputError
from voxlens.files.arrays import NamedArray, read_array
from voxlens.files.large import take
from voxlens.files.tables import read_table
from voxlens.options import File
from voxlens.spaces.unplaced import Unplaced
from voxlens.types import PathLike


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
        array = read_patterns(self.betas, self.variable, len(trials), trials.columns)
        if array.values.ndim != 2 or len(trials) not in array.values.shape:
            raise InputError(
                f"{self.betas} has shape {array.values.shape}, and {self.trials} has {len(trials)} rows. "
                "Give one row per trial, and one column per feature."
            )
        if len(array.values) != len(trials):  # MATLAB's habit is a column per trial.
            array = array.transposed()
        rows = row_order(array.rows, trials, self.betas, self.trials)
        space = Unplaced.of(array.values.shape[1], array.columns)
        return Outline(trials, space, lambda: Betas(take(array.values, rows)), self.betas, self.trials)


def read_patterns(path: PathLike, variable: str | None, trials: int | None, labels: Iterable[str] = ()) -> NamedArray:
    array = read_array(path, variable, trials, {"run", "stimulus", "trial", "subject", *labels})
    squeezed = array.values.squeeze()  # GLMsingle writes voxels by 1 by 1 by trials.
    return replace(array, values=squeezed) if squeezed.ndim == 2 else array
