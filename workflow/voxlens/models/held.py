"""Models that a Python call holds in memory: tables, arrays and categories."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import is_valid_y, squareform

from voxlens.errors import InputError
from voxlens.files.matrices import RDM, square_rdm
from voxlens.files.names import ALL, Wanted, as_name, refuse_repeats, stimulus_name
from voxlens.models.category import category_rdm, one_hot
from voxlens.models.given import GivenModel
from voxlens.models.rdms import feature_rdm
from voxlens.models.table import FeatureTable
from voxlens.options import planning
from voxlens.types import Facts


class HeldModel(GivenModel):
    kind: str = "held"
    values: Any
    source: str  # Names it in messages.

    def read(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> RDM:
        return as_rdm(self.values, self.source, wanted)

    def features(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> FeatureTable:
        return as_features(self.values, self.source)

    def model_dump(self, **options: Any) -> Facts:
        """Its values are no setting."""
        return {"kind": self.kind}

    @planning
    def describe(self) -> str:
        return "given as an array"


def as_rdm(model: Any, source: str, wanted: Wanted = ALL, may_be_features: bool = True) -> RDM:
    if isinstance(model, Mapping | pd.Series):
        return category_rdm(_category_table(pd.Series(model)), "category", source, wanted)
    is_named = isinstance(model, pd.DataFrame)
    values = np.asarray(model, float)
    if values.ndim == 1 and is_valid_y(values):
        values = squareform(values)
    if values.ndim != 2:
        raise InputError(
            f"{source} has shape {values.shape}. Give stimuli by features, an RDM, or a Series of categories."
        )
    names = _row_stimuli(model, len(values), source)
    rows = wanted.among(names)
    if is_named and not isinstance(model.columns, pd.RangeIndex) and set(model.columns) == set(model.index):
        values, is_rdm = values[:, model.columns.get_indexer(model.index)], True
    else:
        is_square = values.shape[0] == values.shape[1]
        is_rdm = is_square and np.allclose(values, values.T, equal_nan=True)
    if is_rdm:
        return square_rdm([names[row] for row in rows], values[np.ix_(rows, rows)], source)
    if not may_be_features:
        raise InputError(f"{source} is neither a symmetric square nor a vector of pairs. Give it as one.")
    if not np.isfinite(values[rows]).all():
        raise InputError(f"{source} has NaN or infinite features. Fill them in.")
    return feature_rdm(names, values, source=source, wanted=wanted)


def as_features(model: Any, source: str) -> FeatureTable:
    if isinstance(model, Mapping | pd.Series):
        labels = pd.Series(model)
        if pd.api.types.is_float_dtype(labels) and (labels.dropna() % 1).any():
            raise InputError(f"{source} is a Series, and so holds categories. Give one feature as a DataFrame.")
        return one_hot(_category_table(labels), "category", source)
    is_named, values = isinstance(model, pd.DataFrame), np.asarray(model)
    if values.ndim != 2 or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"{source} must hold finite numbers, as stimuli by features, or be a Series of categories.")
    names = _row_stimuli(model, len(values), source)
    return FeatureTable(names, values, source, list(map(as_name, model.columns)) if is_named else ())


def _category_table(labels: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"stimulus": labels.index.map(as_name), "category": labels.map(as_name).to_numpy()})


def _row_stimuli(model: Any, rows: int, source: str) -> list[str]:
    """Name a model's rows: by a DataFrame's index, or else by their numbers."""
    names = [stimulus_name(as_name(name)) for name in (model.index if isinstance(model, pd.DataFrame) else range(rows))]
    refuse_repeats(names, source)
    return names
