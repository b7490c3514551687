"""Which trials are decoded, and what is predicted of them."""

import re
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from voxlens.datasets.conditions import Conditions, in_words, matching
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.names import one_spelling, refuse_case_twins
from voxlens.files.tables import BLANK, MISSING, column_name, maybe_numbers, numbers
from voxlens.options import Distinct, Options, planning

ROLES = "roles_in_folds"  # A column of the trials, where the folds were given.
_NAMES_CLASSES = re.compile(r"(.*_)?(stimulus|category|class|condition|label|run|type|id|code)")
_NAMES_NUMBERS = re.compile(r".*(rating|score).*")


class Target(Options):
    target: str = "category"
    """The trials column to predict. Trials with no value are left out."""
    predict: Literal["auto", "classes", "numbers"] = "auto"
    """Whether to classify or to regress. `auto` [goes by the column](decoding.md#numeric-targets)."""
    classes: Distinct[str] = ()
    """Some of the target's values; by default all."""
    only: Conditions = Field(default={})
    """Keeps the trials with these values, as in `{session: [a, b]}`."""
    train: Conditions = Field(default={})
    """For cross-decoding, the trials of one side, as in `{task: seen}`."""
    test: Conditions = Field(default={})
    """Those of the other side. Both directions are reported."""

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if bool(self.train) != bool(self.test):
            raise InputError("give `train` and `test` together.")
        if self.train and self.train == self.test:
            raise InputError("`train` and `test` choose the same trials. To decode within them, use `only`.")
        return self

    @property
    def directions(self) -> dict[str, int | None]:
        """Name each direction of a cross-decoding, with the side that it tests. Any other has one, with no name."""
        if not self.train:
            return {"": None}
        names = [[str(value) for values in side.values() for value in values] for side in (self.train, self.test)]
        first, second = (re.sub(r"[^\w.+]", "-", "+".join(values))[:40] for values in names)
        first, second = ("train", "test") if first.casefold() == second.casefold() else (first, second)
        return {f"{first}-to-{second}": 1, f"{second}-to-{first}": 0}

    def trials(self, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """Stack subjects' chosen trials that have a label.

        A cross-decoding's have their `side`, 0 or 1. A trial that both sides choose is listed once for each.
        """
        column = column_name(self.target)
        trials = pd.concat([self._labelled(subject, table, column) for subject, table in tables.items()])
        trials = trials[~trials["label"].isin(BLANK)]
        trials = trials.assign(stimulus=one_spelling(trials["stimulus"]))
        if column == "stimulus":
            trials = trials.assign(label=trials["stimulus"])
        trials = _with_numbers(trials, column) if self.predict == "numbers" else self._with_classes(trials, column)
        if empty := [subject for subject in tables if trials["label"][trials["subject"] == subject].nunique() < 2]:
            what = "values" if self.predict == "numbers" else "classes"
            raise InputError(
                f"Column '{column}' has fewer than two {what} for subject {listing(empty)}. Choose another."
            )
        return trials.reset_index(drop=True)

    def _labelled(self, subject: str, table: pd.DataFrame, column: str) -> pd.DataFrame:
        whose = f"The trials of subject {subject}"
        if column not in table:
            raise InputError(f"{whose} have no column '{column}'. {suggestion(column, table)}")
        columns = {"run": "run", "stimulus": "stimulus", "label": column} | ({ROLES: ROLES} if ROLES in table else {})
        values = {name: table[source].to_numpy() for name, source in columns.items()}
        trials = pd.DataFrame({"subject": subject, "trial": np.arange(len(table)) + 1, **values})
        kept = matching(table, self.only, whose)
        if not self.train:
            return trials[kept]
        first, second = (matching(table, side, whose) & kept for side in (self.train, self.test))
        if np.array_equal(first, second):
            raise InputError(f"{whose} with {in_words(self.train)} are those with {in_words(self.test)}. Use `only`.")
        return pd.concat([trials[first].assign(side=0), trials[second].assign(side=1)]).sort_index(kind="stable")

    def _with_classes(self, trials: pd.DataFrame, column: str) -> pd.DataFrame:
        labels, folded = trials["label"], [name.casefold() for name in self.classes]
        refuse_case_twins(labels[labels.str.casefold().isin(folded)] if folded else labels, f"Column '{column}'")
        present = list(labels.unique())
        for name in self.classes:
            if name not in present:
                raise InputError(f"Column '{column}' has no class '{name}'. {suggestion(name, present)}")
        return trials[labels.isin(self.classes or present)]

    @property
    @planning
    def stated_kind(self) -> Literal["classes", "numbers"] | None:
        """Return what is predicted, if the options say so without a look at the trials."""
        if self.predict != "auto":
            return self.predict
        return "classes" if self.classes or _NAMES_CLASSES.fullmatch(column_name(self.target)) else None

    @planning
    def kind_in(self, table: pd.DataFrame) -> Literal["classes", "numbers"] | None:
        """Return what the target's column holds, or None for whole numbers that may be either."""
        cells = table.get(column_name(self.target), pd.Series(dtype=str)).dropna()
        values = pd.Series(maybe_numbers(cells[~cells.str.lower().isin(MISSING)]))
        is_named = bool(_NAMES_NUMBERS.fullmatch(column_name(self.target)))
        if values.nunique() < 3 or values.isna().mean() > 0.2:  # A few words among numbers are faults to point out.
            return "classes"
        if is_named or (values.dropna() % 1).any():
            return "numbers"
        return "classes" if values.isna().any() else None


def _with_numbers(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    trials = trials[~trials["label"].str.lower().isin(MISSING)].reset_index(drop=True)
    for row in trials[np.isnan(maybe_numbers(trials["label"]))].head(1).itertuples():
        raise InputError(
            f"Column '{column}' holds '{row.label}' for trial {row.trial} of subject {row.subject}, which is no "
            "number. Correct or empty it, or set `predict: classes`."
        )
    values = np.empty(len(trials))
    for subject, own in trials.groupby("subject"):  # Each subject's file may have been saved in its own way.
        values[own.index] = numbers(own[["label"]], f"Column '{column}' of subject {subject}")[:, 0]
    return trials.assign(label=values)
