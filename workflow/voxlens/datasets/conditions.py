"""Choose rows of a table by the values in its columns, as `only`, `train` and `test` do."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from voxlens.errors import InputError, suggestion
from voxlens.files.tables import column_name
from voxlens.types import Array

Value = str | bool | int | float
Selection = Mapping[str, Sequence[Value]]
_TRUTHS = {"yes": "true", "on": "true", "no": "false", "off": "false"}  # YAML reads all of these as true or false.


def _by_column(given: dict[str, tuple[Value, ...]]) -> dict[str, tuple[Value, ...]]:
    return dict(sorted((column_name(column), values) for column, values in given.items()))


Conditions = Annotated[dict[str, Annotated[tuple[Value, ...], Field(min_length=1)]], AfterValidator(_by_column)]


def comparable(value: Value) -> str:
    """Spell alike what a config and a table may spell differently: 01 and 1, Seen and seen, yes and true."""
    text = str(value).strip().casefold()
    with suppress(ValueError):
        return f"{float(text.replace(',', '.')):.15g}"
    return _TRUTHS.get(text, text)


def matching(table: pd.DataFrame, conditions: Selection, whose: str = "The trials") -> Array:
    """Mark the rows that have one of the wanted values in every named column."""
    marks = np.ones(len(table), bool)
    for column, values in conditions.items():
        if column not in table:
            raise InputError(f"{whose} have no column '{column}'. {suggestion(column, table)}")
        marks &= table[column].map(comparable).isin(list(map(comparable, values))).to_numpy()
    if not marks.any():
        refuse_unmatched([table], conditions, whose)
        raise InputError(f"{whose} have no row with {in_words(conditions)}. Correct that, or leave the subject out.")
    return marks


def refuse_unmatched(tables: Iterable[pd.DataFrame], conditions: Selection, whose: str = "The trials") -> None:
    """Refuse a value that no table holds, which is most likely mistyped."""
    tables = list(tables)
    for column, values in conditions.items():
        held = sorted({cell for table in tables for cell in table.get(column, [])})
        for value in values if held else ():
            if comparable(value) not in map(comparable, held):
                raise InputError(f"{whose} have no {column} '{value}'. {suggestion(value, held)}")


def in_words(conditions: Selection) -> str:
    return " and ".join(f"{column} {' or '.join(map(str, values))}" for column, values in conditions.items())
