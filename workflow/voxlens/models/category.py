"""Membership of a category: zero within one, and one between."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from voxlens.errors import InputError, in_prose, listing, suggestion
from voxlens.files.matrices import RDM
from voxlens.files.names import ALL, Wanted, one_spelling, refuse_case_twins, stimulus_name
from voxlens.files.tables import BLANK, column_name, read_table
from voxlens.models.given import GivenModel
from voxlens.models.table import FeatureTable
from voxlens.options import File, planning
from voxlens.types import Array


class CategoryModel(GivenModel):
    kind: Literal["category"] = "category"
    column: str = "category"
    """The column whose equal values are at distance 0 and others at 1."""
    path: File | None = None
    """A table with `stimulus` and that column, in place of the trials."""
    groups: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default={})
    """The stimuli of each category, in place of a column: `{animate: [face, cat], …}`."""

    @field_validator("groups")
    @classmethod
    def _in_one_order(cls, groups: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        return dict(sorted(groups.items()))

    @property
    def from_trials(self) -> bool:
        return not self.path and not self.groups

    def read(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> RDM:
        return category_rdm(*self._labelled(trials), wanted)

    def features(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> FeatureTable:
        return one_hot(*self._labelled(trials), wanted)

    def _labelled(self, trials: pd.DataFrame | None) -> tuple[pd.DataFrame, str, str]:
        """Return the table that labels the stimuli, its column, and its name in messages."""
        if self.groups:
            members = [(name, group) for group, names in self.groups.items() for name in names]
            return pd.DataFrame(members, columns=["stimulus", "group"]), "group", "`groups`"
        column = column_name(self.column)
        if self.path:
            return read_table(self.path, ["stimulus", column]), column, self.path
        if trials is None:
            raise InputError("An rdm dataset has no trials to take categories from. Give the model `path` or `groups`.")
        return trials, column, "The trials table"

    @planning
    def files(self) -> list[str]:
        return [self.path] if self.path else []

    @planning
    def describe(self) -> str:
        shared = f"a category ({in_prose(self.groups, 12)})" if self.groups else f"their {self.column}"
        return f"a distance of 0 between stimuli that share {shared}, and of 1 between others"

    @planning
    def describe_features(self) -> str:
        return f"an indicator of each {f'category ({in_prose(self.groups, 12)})' if self.groups else self.column}"


def category_rdm(table: pd.DataFrame, column: str, source: object, wanted: Wanted = ALL) -> RDM:
    """Compare the stimuli of a table by one of its columns."""
    labels = _stimulus_labels(table, column, source, wanted)
    stimuli = sorted(labels, key=lambda name: (labels[name], name))
    codes: Array = np.unique([labels[name] for name in stimuli], return_inverse=True)[1]
    return RDM(stimuli, (codes[:, None] != codes).astype(float), f"{source} (column '{column}')")


def one_hot(table: pd.DataFrame, column: str, source: object, wanted: Wanted = ALL) -> FeatureTable:
    labels = _stimulus_labels(table, column, source, wanted)
    names, codes = np.unique(list(labels.values()), return_inverse=True)
    values = (codes[:, None] == np.arange(len(names))).astype(np.float32)
    return FeatureTable(list(labels), values, f"{source} (column '{column}')", names.tolist(), are_categories=True)


def overall_rdm(model: GivenModel, tables: Sequence[pd.DataFrame], wanted: Wanted) -> RDM:
    """Return a model's RDM over all subjects' trials or, where their labels differ, over the first one's."""
    try:
        return model.read(pd.concat(tables) if tables else None, wanted)
    except InputError:  # Labels such as 'remembered' differ between subjects, whose jobs each use their own.
        return model.read(next(iter(tables), None), wanted)


def _stimulus_labels(table: pd.DataFrame, column: str, source: object, wanted: Wanted) -> Mapping[str, str]:
    """Return each stimulus's one label. Stimuli without a label are left out."""
    if column not in table:
        raise InputError(f"{source} has no column '{column}'. {suggestion(column, table)}")
    table = table.assign(stimulus=one_spelling(map(stimulus_name, table["stimulus"])))
    table = table.iloc[wanted.among(table["stimulus"])]
    table = table[table[column].notna() & ~table[column].isin(BLANK)]
    refuse_case_twins(table[column], f"Column '{column}' of {source}")
    labels = table.groupby("stimulus", sort=False)[column]
    if len(mixed := labels.nunique().loc[lambda counts: counts > 1]):
        raise InputError(f"{source} gives {listing(mixed.index)} more than one {column}. Give each stimulus one.")
    return labels.first().to_dict()
