"""A plain array of numbers, as NumPy, MATLAB, HDF5 or a table holds it."""

from collections.abc import Collection
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from voxlens.errors import InputError, listing, reading, suggestion
from voxlens.files.tables import Rows, column_name, numbers, read_rows
from voxlens.types import Array, PathLike

_MISSING = ("", "n/a", "na", "nan")


def read_array(
    path: PathLike, variable: str | None = None, rows: int | None = None, labels: Collection[str] = ()
) -> Array:
    """Return a file's one array, or the `variable` among several. An .npy file stays on disk.

    A table loses any title, header and row numbers, and its columns named in `labels`. The number of `rows` that is
    expected tells a header of numbers from data.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", ".npz", ".mat", ".h5", ".hdf5"):
        return _table(path, rows, labels)
    with reading(path, "an array of numbers"):
        if suffix == ".npy":
            return _chosen({"": np.load(path, mmap_mode="r", allow_pickle=False)}, None, path)
        if suffix == ".npz":
            with np.load(path, allow_pickle=False) as file:
                return _chosen(dict(file), variable, path)
        if suffix == ".mat":
            from pymatreader import read_mat

            return _chosen(read_mat(str(path)), variable, path)
        with h5py.File(path) as file:
            names: list[str] = []
            file.visit(names.append)
            return _chosen({name: file[name] for name in names}, variable, path)[()]


def _chosen(held: dict, variable: str | None, path: PathLike) -> Array:
    arrays = {name: value for name, value in held.items() if hasattr(value, "shape") and value.dtype.kind in "biuf"}
    if variable:
        if variable not in arrays:
            raise InputError(f"{path} has no array '{variable}'. {suggestion(variable, arrays)}")
        return arrays[variable]
    matrices = {name: value for name, value in arrays.items() if np.sum(np.array(value.shape) > 1) > 1}
    if not (candidates := matrices or arrays):
        raise InputError(f"{path} holds no array of numbers. Save one in it.")
    if len(candidates) > 1:
        raise InputError(f"{path} holds several arrays: {listing(candidates)}. Keep one, or name it as `variable`.")
    return next(iter(candidates.values()))


def _table(path: PathLike, expected: int | None, labels: Collection[str]) -> Array:
    lines = read_rows(path, separators="\t;, ")
    start = next((place for place, (_, cells) in enumerate(lines) if _holds_numbers(cells)), None)
    if start is None:
        raise InputError(f"{path} holds no numbers. Give a table with a row for each trial.")
    if _is_numbered_header(lines[start:], expected):
        start += 1
    table = pd.DataFrame([cells for _, cells in lines[start:]], [line for line, _ in lines[start:]], dtype=object)
    header = lines[start - 1][1] if start else []
    if len(header) + 1 == table.shape[1] > 2:  # R writes no header cell above row names.
        header = ["", *header]
    if len(header) == table.shape[1]:
        table = table.set_axis(header, axis=1).loc[:, [column_name(name) not in ("", *labels) for name in header]]
    return numbers(table.fillna(""), path, blanks=True)


def _holds_numbers(cells: list[str]) -> bool:
    """Are half of a row's cells numbers or missing? The others may be labels."""
    values = pd.to_numeric(np.array([cell.replace(",", ".") for cell in cells], object), errors="coerce")
    found = np.count_nonzero(np.isfinite(values))
    return bool(found and 2 * (found + sum(cell.lower() in _MISSING for cell in cells)) >= len(cells))


def _is_numbered_header(lines: Rows, expected: int | None) -> bool:
    """Is the first row one too many, and made of rising whole numbers, as pandas heads its columns?"""
    digits = [int(cell) for cell in lines[0][1] if cell.isdecimal()]
    is_rising = 2 * len(digits) >= len(lines[0][1]) and digits == sorted(set(digits))
    counts_up = len(digits) > 3 and digits == list(range(len(digits)))
    return counts_up if expected is None else is_rising and len(lines) == expected + 1
