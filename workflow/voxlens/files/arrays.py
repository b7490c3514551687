"""A plain array of numbers, as NumPy, MATLAB, HDF5 or a table holds it, with any names of its rows and columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from voxlens.errors import InputError, listing, suggestion
from voxlens.files.containers import is_container, is_numeric, open_variables
from voxlens.files.tables import MISSING, Rows, column_name, is_row_index, maybe_numbers, numbers, read_rows
from voxlens.types import Array, PathLike

ROW_NAMES, ROW_NUMBERS = "row names", "row numbers"  # Labels of rows whose column has no header of its own.


@dataclass(frozen=True, eq=False)
class NamedArray:
    values: Array
    columns: tuple[str, ...] = ()  # Empty without a header.
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # A table's columns that label its rows, as text.

    @property
    def row_names(self) -> tuple[str, ...]:
        """Return the first label that is no row number, if there is one."""
        names = self.rows.drop(columns=ROW_NUMBERS, errors="ignore")
        return tuple(names.iloc[:, 0]) if len(names.columns) else ()

    def transposed(self) -> "NamedArray":
        return NamedArray(
            self.values.T, self.row_names, pd.DataFrame({ROW_NAMES: self.columns} if self.columns else {})
        )


def read_array(
    path: PathLike, variable: str | None = None, rows: int | None = None, labels: Collection[str] = ()
) -> NamedArray:
    """Return a file's one array, or the `variable` among several. An .npy file stays on disk.

    A table's row numbers, its columns of words and those named in `labels` are no part of the values. The number of
    `rows` that is expected tells a header of numbers from data.
    """
    if not is_container(path):
        return _table(path, rows, labels)
    with open_variables(path) as held:
        return NamedArray(_chosen(held, variable if "" not in held else None, path)[()])


def _chosen(held: dict, variable: str | None, path: PathLike) -> Array:
    arrays = {name: value for name, value in held.items() if is_numeric(value)}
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


def _table(path: PathLike, expected: int | None, labels: Collection[str]) -> NamedArray:
    lines = read_rows(path, separators="\t;, ")
    start = next((place for place, (_, cells) in enumerate(lines) if _holds_numbers(cells)), None)
    if start is None:
        raise InputError(f"{path} holds no numbers. Give a table with a row for each trial.")
    if _is_numbered_header(lines[start:], expected):
        start += 1
    table = pd.DataFrame([cells for _, cells in lines[start:]], [line for line, _ in lines[start:]], dtype=object)
    header = _header(lines[:start], table.shape[1], labels)
    table = table.reindex(columns=range(len(header) or table.shape[1]), fill_value="").fillna("")
    headers: Sequence[str | None] = header or [None] * table.shape[1]

    rows, kept = {}, []
    for place, (name, cells) in enumerate(zip(headers, table.to_numpy().T)):
        if label := _label_of(name, cells, labels):
            rows[label] = cells
        else:
            kept.append(place)
    if not kept:
        raise InputError(f"{path} holds only labels: {listing(rows)}. Give a table with a column for each feature.")
    columns = tuple(name for place in kept if (name := headers[place]))
    values = numbers(table.iloc[:, kept].set_axis(columns or kept, axis=1), path, blanks=True)
    return NamedArray(values, columns, pd.DataFrame(rows, dtype=object))


def _header(above: Rows, width: int, labels: Collection[str]) -> list[str]:
    """Take the last line above the data that names a label, or else the last of all, if it is as wide as they are."""
    naming = [cells for _, cells in above if len(cells) >= width - 1 and set(map(column_name, cells)) & set(labels)]
    header = (naming or [cells for _, cells in above] or [[]])[-1]
    if len(header) + 1 == width > 2:  # R writes no header cell above row names.
        return ["", *header]
    return header if width <= len(header) < 2 * width else []  # The last columns may be empty.


def _label_of(header: str | None, cells: Array, labels: Collection[str]) -> str | None:
    """Return the name under which a column labels the rows, or None if it holds a feature."""
    if header is not None and is_row_index(header, cells):
        count_rows = len(set(cells) & set(map(str, range(len(cells) + 1)))) == len(cells)
        return ROW_NUMBERS if count_rows else ROW_NAMES
    if header and column_name(header) in labels:
        return column_name(header)
    if all(map(_is_word, cells)):
        return column_name(header or "") or ROW_NAMES
    return None


def _is_word(cell: str) -> bool:
    """Neither 1e-3 nor a spreadsheet's #DIV/0! is one."""
    return cell[:1].isalpha() and cell.lower() not in (*MISSING, "inf")


def _holds_numbers(cells: list[str]) -> bool:
    """Are half of a row's cells numbers or missing? The others may be labels."""
    found = np.count_nonzero(np.isfinite(maybe_numbers(cells)))
    return bool(found and 2 * (found + sum(cell.lower() in MISSING for cell in cells)) >= len(cells))


def _is_numbered_header(lines: Rows, expected: int | None) -> bool:
    """Is the first row made of different whole numbers, as pandas heads its columns and an atlas its parcels?"""
    first = lines[0][1]
    digits = [int(cell) for cell in first if cell.isdecimal()]
    if 2 * len(digits) < len(first) or len(set(digits)) < len(digits) or len(lines) in (1, expected):
        return False
    values = np.concatenate([maybe_numbers(cells) for _, cells in lines[1:4]])
    is_unlike_data = np.mean(values % 1 > 0) > 0.5 and not np.any(maybe_numbers(first) % 1 > 0)
    if len(lines) - 1 == expected:
        return is_unlike_data or digits == sorted(digits)
    return len(digits) > 3 and (is_unlike_data or digits == list(range(len(digits))))
