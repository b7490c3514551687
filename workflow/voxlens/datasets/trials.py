"""The table that says which run and stimulus each response belongs to."""

import re
from collections.abc import Collection

import pandas as pd

from voxlens.errors import InputError
from voxlens.files.names import (
    one_spelling,
    positions,
    refuse_case_twins,
    refuse_merging,
    refuse_repeats,
    stimulus_name,
)
from voxlens.files.tables import numbers, read_table, refuse_blanks
from voxlens.types import PathLike


def tidy_trials(table: pd.DataFrame, source: object, unused: Collection[str] = ()) -> pd.DataFrame:
    """Turn all cells into text, check the run and stimulus columns, and give each run and stimulus one spelling."""
    table = table.astype(str).mask(table.isna(), "")
    for column in ("run", "stimulus"):
        if column not in table:
            raise InputError(f"{source} gives its trials no {column}. Add that column.")
        refuse_blanks(table, column, source)
    names = table["stimulus"].map(stimulus_name)
    used = ~names.str.casefold().isin(unused)
    if "onset" in table:
        numbers(table.loc[used, ["onset"]], source, blanks=True)
    refuse_merging(table["stimulus"][used], source)
    refuse_case_twins(names[used], source)
    return table.assign(run=[_run_name(run, source) for run in table["run"]], stimulus=one_spelling(names))


def _run_name(text: str, source: object) -> str:
    """Spell 01, 1.0 and 1e+00 alike."""
    if text.lower() in ("na", "nan") or text.startswith("#"):
        raise InputError(f"{source} has '{text}' as a run, which marks a missing value. Fill it in.")
    is_number = re.fullmatch(r"\d+([.,]0+|(\.\d+)?e\+\d+)?", text.lower())
    return f"{float(text.replace(',', '.')):.15g}" if is_number else text.lower()


def with_labels(trials: pd.DataFrame, path: PathLike | None, unused: Collection[str] = ()) -> pd.DataFrame:
    """Add the columns of a table with one row per stimulus, if there is one. Unused stimuli need no row."""
    if path is None:
        return trials
    labels = read_table(path, ["stimulus"])
    refuse_blanks(labels, "stimulus", path)
    labels["stimulus"] = labels["stimulus"].map(stimulus_name)
    labels = labels[~labels["stimulus"].str.casefold().isin(unused)]
    refuse_repeats(list(labels["stimulus"]), path)
    shown = trials["stimulus"][~trials["stimulus"].str.casefold().isin(unused)]
    rows = labels.iloc[positions(shown, labels["stimulus"], path, "row")].set_axis(shown.index)
    rows = rows.drop(columns=["run", "stimulus"], errors="ignore").reindex(trials.index, fill_value="")
    return trials.assign(**rows)
