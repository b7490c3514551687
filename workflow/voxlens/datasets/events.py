"""A BIDS events table, as the regressors of a run's model and the trials that they stand for."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from voxlens.datasets.bids_layout import Run
from voxlens.errors import InputError, suggestion
from voxlens.files.tables import BLANK, column_name, numbers, read_table

OVERRUN = 0.05  # A task may go on for this share of a run after the scanner has stopped. Any later, the unit is wrong.


def read_events(
    run: Run, seconds: float, condition: str, ignore: Collection[str], per_event: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the events' onset, duration, condition and regressor; and the trials, indexed by their regressor."""
    condition = column_name(condition)
    table = read_table(run.events, ["onset", "duration"])
    if condition not in table:
        raise InputError(
            f"{run.events} has no column '{condition}'. Name the one that holds the stimuli as `condition`. "
            + suggestion(condition, table.columns.drop(["onset", "duration"]))
        )
    table["onset"], table["duration"] = numbers(table[["onset", "duration"]], run.events, blanks=True).T
    table = table[table["onset"].notna() & ~table[condition].str.casefold().isin(BLANK)]
    table = table.sort_values("onset", kind="stable")
    conditions = table[condition].str.casefold()
    wanted = ~conditions.isin(ignore)
    if not wanted.any():
        raise InputError(f"{run.events} has no event with an onset and a {condition}. Check `condition` and `ignore`.")
    if (table["duration"] < 0).any():
        raise InputError(f"{run.events} has a negative duration. Correct it.")
    if (late := table["onset"][wanted].max()) > (1 + OVERRUN) * seconds:
        raise InputError(
            f"{run.events} has an onset at {late:g} s, but {run.bold.name} ends at {seconds:g} s. "
            "Give onsets in seconds, and remove events after the run."
        )

    codes = pd.factorize(table[condition])[0]
    if per_event:
        codes = np.where(wanted, len(table) + np.arange(len(table)), codes)
    regressors = pd.Series(codes, index=table.index)
    # A column labels a response where all the events behind that response agree on it.
    labels = table[wanted].drop(columns=["onset", "duration"]).groupby(regressors[wanted], sort=False)
    trials = labels.first().where(labels.nunique() == 1, "")
    onset = table["onset"][wanted].groupby(regressors[wanted]).mean().map("{:.10g}".format)
    trials = trials.assign(run=run.name, stimulus=trials[condition], onset=onset)
    if not any(name.partition("#")[0] == "category" for name in trials):
        trials["category"] = trials.get("trial_type", trials[condition])
    events = {"duration": _durations(table["duration"], conditions, wanted), "regressor": regressors}
    return table[["onset"]].assign(condition=conditions, **events), trials


def _durations(given: pd.Series, conditions: pd.Series, wanted: pd.Series) -> pd.Series:
    """An unknown duration is taken as its condition's usual one, else as the other stimuli's, else as an impulse."""
    usual = given[wanted].dropna().median() if given[wanted].notna().any() else 0
    filled = given.fillna(given.groupby(conditions).transform("median"))
    return filled.fillna(wanted * usual)
