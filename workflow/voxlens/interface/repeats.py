"""Find the repeats that nobody named, where models are given with a row for each trial."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import is_valid_y, squareform

from voxlens.types import Array

MANY = 10  # So many different rows, or values, do not agree by accident.


def unnamed_stimuli(models: Mapping[str, Any], trials: int) -> Array:
    """Give each trial the number of the first that has the same row in every model.

    Repeats that counted as new stimuli would train on the very stimulus that they test. But equal categories, or equal
    values of a few attributes, do not make two stimuli one, so some model must be fine enough to tell stimuli apart.
    """
    tables = [_by_trial(model, trials) for model in models.values()]
    known = [table for table in tables if table is not None]
    if len(known) < len(tables):  # Another check names the fault.
        return np.arange(trials)
    firsts = list(map(_first_equal_rows, known))
    if not any(_is_fine(table, np.unique(first)) for table, first in zip(known, firsts)):
        return np.arange(trials)
    return _first_equal_rows(np.column_stack(firsts), decimals=12)


def _by_trial(model: Any, trials: int) -> Array | None:
    """Return a model's numbers with a row for each trial, and categories as indicators."""
    if isinstance(model, Mapping | pd.Series):
        model = pd.get_dummies(pd.Series(model))
    if isinstance(model, pd.DataFrame):
        rows = pd.Index(model.index.map(str)).drop_duplicates().get_indexer(list(map(str, range(trials))))
        model = model.to_numpy()[rows] if (rows >= 0).all() else np.empty(0)
    values = np.asarray(model)
    if values.dtype.kind not in "biuf" or not values.size or not np.isfinite(values).all():
        return None
    values = squareform(values) if values.ndim == 1 and is_valid_y(values) else values
    return values[:trials] if values.ndim == 2 and len(values) >= trials else None


def _first_equal_rows(values: Array, decimals: int = 6) -> Array:
    """A stimulus's distance from its own repeat is zero only up to rounding."""
    scale, seen = float(np.abs(values.astype(np.float32)).max()) or 1, dict[int, int]()
    keys = (hash(((row / scale).round(decimals) + 0).tobytes()) for row in values)
    return np.array([seen.setdefault(key, number) for number, key in enumerate(keys)])


def _is_fine(values: Array, distinct: Array) -> bool:
    """Categories are not, whether as indicators or as an RDM: each of their rows holds the same few values."""
    rows = values[distinct[:100]][:, distinct[:100]] if values.shape[0] == values.shape[1] else values[distinct[:100]]
    rows = np.sort(rows.astype(float), axis=1)
    if np.allclose(rows, rows[0]):
        return False
    return len(distinct) >= MANY or (rows.shape[1] > 1 and len(np.unique(rows)) >= MANY)
