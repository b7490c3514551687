"""Which people's permutations belong together in a group's null, in regions and maps alike.

A labelling that is lucky for some stimuli, classes or order of trials is lucky in everybody who had them. Such people
form a cohort, whose draws are added one by one. Cohorts are independent of each other.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from voxlens.decoding.folds import OnePermutation, Renaming, Sharing, Split
from voxlens.decoding.splits.positions import NOTABLE_SHARE, has_positions, run_orders
from voxlens.seeds import digest
from voxlens.stats.group import independent_sum, shared_sum
from voxlens.types import Array

Sharings = Sequence[Sequence[str]]  # One person's `Sharing` under each null, or its fields as a file holds them.
Cohort = dict[int, str]  # Each member's place in the group, and their design.


def sharing_of(split: Split, trials: pd.DataFrame) -> tuple[Sharing, ...]:
    """Say, for each null of a split, with whom its draws are shared."""
    tested, first = split.tested, Sharing()
    if split.by_stimulus:
        stimuli = trials["stimulus"].str.casefold().to_numpy()
        first = Sharing("stimuli", digest(sorted(set(zip(stimuli[tested], split.blocks[tested].tolist())))))
    elif has_positions(trials):
        first = Sharing(f"order {digest(sorted(run_orders(trials).values()))}")
    if isinstance(split.second, Renaming):
        return first, Sharing("classes", digest(sorted(set(trials["label"].str.casefold().to_numpy()[tested]))))
    if isinstance(split.second, OnePermutation):
        # One permutation for all is valid whether people had the same order or not, so none need be compared.
        return first, Sharing(f"order {split.second.items.max() + 1}")
    return (first, first) if split.second else (first,)


def _under(sharing: Sharings, way: int) -> Sharing:
    """Whoever needs just one null brings it to both."""
    return Sharing(*sharing[min(way, len(sharing) - 1)]) if sharing else Sharing()


def cohorts_of(people: Sequence[Sharings], way: int) -> list[Cohort]:
    found: dict[str | int, Cohort] = {}
    for place, (cohort, design) in enumerate(_under(sharing, way) for sharing in people):
        found.setdefault(cohort or place, {})[place] = design
    return list(found.values())


def _ways(people: Sequence[Sharings]) -> range:
    return range(max(1, *map(len, people)))


def in_common(people: Sequence[Sharings]) -> str | None:
    """Name what some people have in common, of `classes`, `order` and `stimuli`."""
    several = [(way, cohort) for way in _ways(people) for cohort in cohorts_of(people, way) if len(cohort) > 1]
    return ", ".join(sorted({_under(people[min(cohort)], way).cohort.split()[0] for way, cohort in several})) or None


def summed_draws(
    cohorts: Sequence[Cohort], draws_of: Callable[[int], Array], count: int | None, rng: np.random.Generator
) -> Array:
    """Add up people's (places, draws) scores. Several cohorts give `count` draws, or as many as they have."""

    def total(cohort: Cohort) -> Array:
        if len(cohort) == 1:
            return draws_of(min(cohort))
        return shared_sum((design, draws_of(member)) for member, design in cohort.items())

    return total(cohorts[0]) if len(cohorts) == 1 else independent_sum(map(total, cohorts), count, rng)


def group_floor(people: Sequence[Sharings], floors: Sequence[float]) -> float:
    """Return the smallest p of a group, given each person's. A cohort has no more labellings than one person has."""
    return max(
        float(np.prod([min(floors[member] for member in cohort) for cohort in cohorts_of(people, way)]))
        for way in _ways(people)
    )


def common_reason(reasons: Sequence[str | None]) -> str | None:
    """Return the first of people's reasons, if enough of them have one."""
    given = [reason for reason in reasons if reason]
    return given[0] if len(given) > NOTABLE_SHARE * len(reasons) else None
