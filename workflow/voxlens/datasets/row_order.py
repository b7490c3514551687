"""Join the rows of a table of responses to those of its trials table, by the labels that both have."""

from collections import Counter

import numpy as np
import pandas as pd

from voxlens.datasets.conditions import comparable
from voxlens.errors import InputError
from voxlens.files.arrays import ROW_NAMES, ROW_NUMBERS
from voxlens.files.names import stimulus_name
from voxlens.files.tables import is_row_index
from voxlens.types import Array, PathLike

_NAMING = ("run", "stimulus")  # Where both tables have these, they must agree.
_COUNTING = ("trial", ROW_NUMBERS, ROW_NAMES)


def row_order(labels: pd.DataFrame, trials: pd.DataFrame, source: PathLike, trials_source: PathLike) -> Array:
    """Return each trial's row among the responses, given those rows' `labels`. Without any, it is its own."""
    numbering = [name for name, cells in trials.items() if is_row_index(name, cells.to_numpy())]
    theirs, ours = _spelt_alike(labels), _spelt_alike(trials.drop(columns=numbering))
    if ROW_NAMES in theirs:
        theirs = _with_header(theirs, ours)
    for name in _NAMING:
        if name in theirs:
            _refuse_other_rows(theirs, ours, [name], source, trials_source)
    # Any other column may be coded or rounded differently in the two files, and then tells nothing.
    keys = [name for name in theirs if name in ours and Counter(theirs[name]) == Counter(ours[name])]
    keys = [name for name in keys if ours[name].nunique() > 1]
    if not keys:
        _refuse_reordered(labels, trials[numbering], source, trials_source)
    if not keys or np.array_equal(theirs[keys], ours[keys]):
        return np.arange(len(trials))

    _refuse_other_rows(theirs, ours, keys, source, trials_source)
    if len(twins := (distinct := ours.drop_duplicates())[distinct.duplicated(keys)]):
        raise InputError(
            f"{source} lists its rows in another order than {trials_source}, and several have "
            f"{_in_words(keys, twins.iloc[0][keys])}. Give both a `trial` column that tells them apart."
        )
    order = np.empty(len(trials), int)
    order[ours.sort_values(keys, kind="stable").index] = theirs.sort_values(keys, kind="stable").index
    return order


def _spelt_alike(table: pd.DataFrame) -> pd.DataFrame:
    columns = {name: list(map(_stimulus if name == "stimulus" else comparable, cells)) for name, cells in table.items()}
    return pd.DataFrame(columns, index=range(len(table)), dtype=object)


def _stimulus(cell: str) -> str:
    return stimulus_name(cell).casefold()


def _with_header(theirs: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Give row names the header of the trials' column that holds the same."""
    for name in (name for name in ours if name not in theirs):
        cells = theirs[ROW_NAMES].map(_stimulus) if name == "stimulus" else theirs[ROW_NAMES]
        if Counter(cells) == Counter(ours[name]):
            return theirs.assign(**{name: cells})
    return theirs


def _refuse_other_rows(
    theirs: pd.DataFrame, ours: pd.DataFrame, keys: list[str], source: PathLike, trials_source: PathLike
) -> None:
    given, wanted = (Counter(table[keys].itertuples(index=False, name=None)) for table in (theirs, ours))
    for row in wanted - given:
        raise InputError(
            f"{trials_source} and {source} have {wanted[row]} and {given[row]} rows with {_in_words(keys, row)}. "
            "Make their labels agree."
        )


def _refuse_reordered(labels: pd.DataFrame, numbering: pd.DataFrame, source: PathLike, trials_source: PathLike) -> None:
    """Numbers out of order show that the rows were moved, but not whether the trials were moved alike."""
    for name in _COUNTING:
        if name not in labels or not labels[name].str.isdecimal().all():
            continue
        counts = labels[name].astype(int)
        is_moved = counts.is_unique and not counts.is_monotonic_increasing
        if is_moved and not any(list(cells) == list(labels[name]) for _, cells in numbering.items()):
            raise InputError(
                f"The rows of {source} are numbered out of order, and nothing joins them to those of {trials_source}. "
                "Give both a `trial` column or, if their rows do correspond, remove the numbers."
            )


def _in_words(keys: list[str], values: tuple | pd.Series) -> str:
    return " and ".join(f"{key} '{value}'" for key, value in zip(keys, values))
