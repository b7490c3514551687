"""P-values in words."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, Context

import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.stats.options import Criterion

SMALLEST_SHOWN = 1e-4


def p_text(p: float) -> str:
    """Round up to two digits, so that no p looks smaller than it is."""
    if p < 0.99 * SMALLEST_SHOWN:
        return f"< {SMALLEST_SHOWN:g}"
    return f"{float(Context(2, ROUND_CEILING).create_decimal(f'{p:.5g}')):g}"


def at_floor(p: float, floor: float) -> bool:
    return bool(abs(p - floor) <= 1e-4 * floor)


def p_phrase(values: Iterable[float], floors: Iterable[float] = (), corrected: bool = False) -> str:
    """Sum one p or several up, as in 'corrected p ≤ 0.004'."""
    values, floors = list(values), list(floors)
    largest = p_text(max(values))
    sign = "" if largest.startswith("<") else "= " if p_text(min(values)) == largest else "≤ "
    reached = list(map(at_floor, values, floors))
    floor = ", its floor" if reached and all(reached) else ""
    return f"{'corrected ' if corrected else ''}p {sign}{largest}{floor}"


def floor_clause(floor: float, cause: str, draws: int, what: str = "p") -> str:
    """Say what keeps every p so high: the `cause`, with its verb, unless more draws would lower it."""
    return f"{f'{draws} draws allow' if 0 < floor * draws < 2.1 else cause} no {what} below {p_text(floor)}"


def passes(p: pd.Series, criterion: Criterion) -> pd.Series:
    return p <= criterion.alpha if criterion.p_map == "pfwe" else p < criterion.alpha


def level_phrase(criterion: Criterion) -> str:
    return f"{'corrected p ≤' if criterion.p_map == 'pfwe' else 'p <'} {criterion.alpha:g}"


def family_phrase(rows: pd.DataFrame, *columns: str) -> str:
    """Name what a correction covers, as in '2 regions and 3 models', or nothing for a single result."""
    return in_prose(counted(count, name) for name in columns if (count := rows[name].nunique()) > 1)
