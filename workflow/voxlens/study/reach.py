"""Say before a run where a model comparison or an encoding analysis could give no significant result."""

from collections.abc import Iterator
from math import ceil, log2

from voxlens.errors import counted
from voxlens.stats.options import Criterion


def reach_note(where: str, what: str, cause: str, floor: float, remedy: str) -> str:
    return f"{where}: {what} cannot be significant, as with {cause} the smallest possible p is {floor:.2g}. {remedy}"


def group_notes(where: str, people: int, criterion: Criterion, what: str = "the group's results") -> Iterator[str]:
    """Cover the limits that the number of draws and that of people set."""
    if not criterion.draws:
        return
    if 1 / criterion.draws > criterion.alpha:
        yield reach_note(where, "its results", counted(criterion.draws, "draw"), 1 / criterion.draws, "Raise `draws`.")
    elif people > 1 and 0.5**people > criterion.alpha:
        remedy = f"It takes {ceil(-log2(criterion.alpha))}. Each subject is still tested alone."
        yield reach_note(where, what, counted(people, "subject"), 0.5**people, remedy)
