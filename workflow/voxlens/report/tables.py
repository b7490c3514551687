"""Result tables as a reader sees them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from voxlens.report.content import Table
from voxlens.report.pvalues import at_floor, p_text
from voxlens.types import Facts

MOST_ROWS = 300
_FLOOR_MARK = "†"
_EFFECTS = ("mean", "balanced", "peak_partial", "partial", "r", "total", "difference")


def table(frame: pd.DataFrame, columns: Mapping[str, str], caption: str = "", in_order: bool = False) -> Table:
    """Format a frame. `columns` maps each column to 'Heading' or 'Heading|format'; empty columns are left out.

    The columns before the first with a format name the rows. The format `p` marks a p-value that equals the frame's
    `<column>_floor`. Of too many rows, the strongest are kept, or the first if they must stay `in_order`.
    """
    shown = {name: spec.partition("|")[::2] for name, spec in columns.items() if _has_values(frame, name)}
    count = next((place for place, (_, style) in enumerate(shown.values()) if style), 1)
    names, others = list(shown)[:count], list(shown)[count:]
    varying = [name for name in names if frame[name].nunique(dropna=False) > 1] or names
    common = " ".join(f"{shown[name][0]}: {frame[name].iloc[0]}." for name in names if name not in varying)
    kept, which = (frame.head(MOST_ROWS), "first") if in_order else _strongest(frame, shown)
    rows = [
        [
            " · ".join(str(row[name]) for name in varying if pd.notna(row[name])),
            *(_cell(row, name, shown[name][1]) for name in others),
        ]
        for row in kept.to_dict("records")
    ]
    if any(cell.endswith(_FLOOR_MARK) for row in rows for cell in row[1:]):
        caption += f" {_FLOOR_MARK} This p is at its floor."
    if len(frame) > MOST_ROWS:
        common += f" These are the {which} {MOST_ROWS} of {len(frame):,} rows; the result file has them all."
    header = [" · ".join(shown[name][0] for name in varying), *(shown[name][0] for name in others)]
    return Table(caption.strip(), header, rows, [False, *(bool(shown[name][1]) for name in others)], common.strip())


def _strongest(frame: pd.DataFrame, shown: Mapping[str, tuple[str, str]]) -> tuple[pd.DataFrame, str]:
    """Rank by the smallest p, and then by the effect. The rows keep their order."""
    tests = [name for name, (_, style) in shown.items() if style == "p"]
    effects = [name for name in _EFFECTS if name in shown]
    if len(frame) <= MOST_ROWS or not (tests or effects):
        return frame.head(MOST_ROWS), "first"
    keys = [-frame[name].to_numpy(float) for name in effects[:1]] + [frame[tests].astype(float).min(axis=1).to_numpy()]
    return frame.iloc[np.sort(np.lexsort(keys)[:MOST_ROWS])], "strongest"


def _has_values(frame: pd.DataFrame, name: str) -> bool:
    return name in frame and bool(frame[name].notna().any())


def _cell(row: Facts, name: str, style: str) -> str:
    if pd.isna(value := row[name]):
        return "–"
    if style == "p":
        return p_text(value) + _FLOOR_MARK * at_floor(value, row.get(f"{name}_floor", np.nan))
    return format(value, style.replace("+.", "+z."))  # With no minus before a zero.


def with_intervals(rows: pd.DataFrame, style: str) -> pd.DataFrame:
    """Add the column `interval`, as text."""
    bounds = zip(rows["ci_low"], rows["ci_high"])
    return rows.assign(interval=[None if pd.isna(low) else f"{low:{style}} to {high:{style}}" for low, high in bounds])


def with_floors(rows: pd.DataFrame) -> pd.DataFrame:
    """Give `p` and `pfwe` the table's `smallest_p` as their floor."""
    return rows.assign(p_floor=rows["smallest_p"], pfwe_floor=rows["smallest_p"])
