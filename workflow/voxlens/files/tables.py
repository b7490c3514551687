"""Read users' delimited tables as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens import limits
from voxlens.errors import InputError, listing, reading
from voxlens.files.storage import unescape
from voxlens.types import Array, PathLike

BLANK = ("", "n/a", "N/A")  # Not 'NA' or 'None', which may be names.
MISSING = ("", "n/a", "na", "nan")  # Among numbers, in lower case.
_HEAD_ROWS = 50
_GROUPED = re.compile(r"[+\u2212-]?[1-9]\d{0,2},\d{3}")
_UNHEADED = re.compile(r"|unnamed:_\d+(\.\d+)?|\.\.\.\d+")  # As pandas and readr name a column that had no header.

Rows = list[tuple[int, list[str]]]


def column_name(text: str) -> str:
    """Return the form in which headers are compared: 'Trial Type' is 'trial_type'."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def read_text(path: PathLike) -> str:
    from bs4 import UnicodeDammit

    with reading(path, "a table"):
        limits.refuse_above(limits.TABLE_BYTES, Path(path).stat().st_size, path, "bytes", "Save it as .npy.")
        text = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as TSV or CSV in UTF-8.")
    return text.replace("\u00a0", " ")


def read_rows(path: PathLike, required: Sequence[str] = (), separators: str = "\t;,") -> Rows:
    """Split a file's lines at the separator that fits best."""
    text = read_text(path)
    with reading(path, "a table"):
        separator = max(separators, key=lambda candidate: _fit(_rows(text, candidate, _HEAD_ROWS), required))
        return _rows(text, separator)


def read_table(path: PathLike, required: Sequence[str] = (), keep_header: bool = False) -> pd.DataFrame:
    """Return a table's cells as stripped text, indexed by their line in the file.

    The separator is a tab, a semicolon or a comma. Titles above the header, empty rows and empty columns are dropped.
    """
    if len(rows := read_rows(path, required)) < 2:
        raise InputError(f"{path} has no rows of data. It needs a header line and at least one row.")

    start = _header_position(rows[:_HEAD_ROWS], required)
    header = rows[start][1]
    body = [(line, cells) for line, cells in rows[start + 1 :] if cells != header]
    if len(body) > 1 and len(body[0][1]) == len(header) + 1 == len(body[-1][1]) and not required:
        header = ["", *header]  # R writes no header cell above row names.
    for line, cells in body:
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line}, has {len(cells)} cells under {len(header)} headers. "
                "Name every column, and quote any cell that holds the separator."
            )
    table = pd.DataFrame(
        [cells + [""] * (len(header) - len(cells)) for _, cells in body],
        index=[line for line, _ in body],
        columns=header if keep_header else [column_name(name) for name in header],
        dtype=object,
    )
    table = table.loc[:, (table.columns != "") | (table != "").any().to_numpy()]
    if missing := [name for name in required if name not in table]:
        raise InputError(f"{path} has no column {listing(missing)}; its header holds {listing(header)}. Add or rename.")
    repeated = table.columns[table.columns.duplicated()]
    if needed := [name for name in repeated if name in (*required, "onset")]:
        raise InputError(f"{path} has two columns named '{needed[0]}'. Rename one.")
    if not keep_header:  # Other repeats matter only if they are asked for, and then they are not found.
        numbered = pd.Series(table.columns).groupby(table.columns).cumcount() + 1
        table.columns = [f"{name}#{n}" if name in repeated else name for name, n in zip(table.columns, numbered)]
    if table.empty:
        raise InputError(f"{path} has a header but no rows of data. Add them.")
    return table


def _rows(text: str, separator: str, most: int | None = None) -> Rows:
    """Return the rows that hold anything, without trailing empty cells, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=separator != "\t")
    stripped = ((reader.line_num, [unescape(cell.strip()) for cell in cells]) for cells in reader)
    rows = list(islice((row for row in stripped if any(row[1])), most))
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    return rows


def _header_position(rows: Rows, required: Sequence[str]) -> int:
    """Find the first row with the required names or, failing that, the first as wide as the data."""
    for position, (_, cells) in enumerate(rows):
        if required and set(required) <= set(map(column_name, cells)):
            return position
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    wide = (position for position, (_, cells) in enumerate(rows) if len(cells) >= max(usual - 1, min(usual, 2)))
    return next(wide, 0)


def _fit(rows: Rows, required: Sequence[str]) -> tuple[int, bool]:
    """Rate a separator: does it reveal the required names, and split most rows?"""
    named = max((len(set(required) & set(map(column_name, cells))) for _, cells in rows), default=0)
    return named, 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows)


def is_row_index(header: str, cells: Collection[str]) -> bool:
    """Is this the index that pandas or R wrote? A column headed `index` may also be a measure, or a finger."""
    if column_name(header) in ("index", "level_0"):
        return all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    return bool(_UNHEADED.fullmatch(column_name(header)))


def maybe_numbers(cells: Iterable[str]) -> Array:
    """Return NaN for each cell that is no finite number. This tells numbers from words, and `numbers` checks them."""
    plain = np.array([cell.replace(",", ".").replace("\u2212", "-") for cell in cells], dtype=object)
    values = np.asarray(pd.to_numeric(plain, errors="coerce"), dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def numbers(table: pd.DataFrame, path: object, blanks: bool = False) -> Array:
    """Convert text cells to floats, with decimal points or decimal commas. Blanks, where allowed, become NaN."""
    cells = table.to_numpy().ravel()
    commas = [cell for cell in cells if "," in cell]
    if commas and all(_GROUPED.fullmatch(cell) for cell in commas):
        raise InputError(
            f"{path} holds {commas[0]}, whose comma may mark decimals or thousands. "
            "Save it with decimal points and no thousands separators."
        )
    if commas and (point := next((cell for cell in cells if "." in cell), None)):
        raise InputError(f"{path} writes numbers both as {commas[0]} and as {point}. Use decimal points throughout.")
    values = maybe_numbers(cells)
    for position in np.flatnonzero(np.isnan(values)):
        if not (blanks and cells[position].lower() in MISSING):
            row, column = divmod(int(position), table.shape[1])
            raise InputError(
                f"{path}, line {table.index[row]}, column '{table.columns[column]}': "
                f"'{cells[position]}' is not a finite number. Correct the cell, or remove the column."
            )
    return values.reshape(table.shape)


def refuse_blanks(table: pd.DataFrame, column: str, path: object) -> None:
    if len(lines := table.index[table[column].isin(BLANK)]):
        raise InputError(f"{path} has no {column} on line {listing(lines)}. Fill it in.")
