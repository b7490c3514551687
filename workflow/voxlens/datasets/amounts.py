"""Match the amounts of data behind scores that are to be compared.

An accuracy or a similarity rises with the runs and trials behind it, so unequal data look like unequal brains. The
trials here have a `run`, a `stimulus` and the `kind` that is counted: a class, or for RSA the stimulus. Those of a
cross-decoding have their `side` too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from natsort import natsorted

from voxlens.errors import InputError

TOLERANCE = 0.02  # Mean amounts that differ by no more than this share count as equal.

Trials = Mapping[str, Mapping[str, pd.DataFrame]]  # By subject, and then by analysis.


@dataclass(frozen=True)
class Amount:
    """The mean amount of data of some subjects."""

    runs: float
    trials: float
    of_a_kind: float  # The harmonic mean, since a rare class limits a score most.

    @classmethod
    def of(cls, tables: Sequence[pd.DataFrame]) -> "Amount":
        each = [(table["run"].nunique(), len(table), 1 / np.mean(1 / _counts(table))) for table in tables]
        return cls(*map(float, np.mean(each, axis=0)))


def differ(amounts: Sequence[Amount]) -> bool:
    values = np.array([(amount.runs, amount.trials, amount.of_a_kind) for amount in amounts])
    return bool((values.max(axis=0) > (1 + TOLERANCE) * values.min(axis=0)).any())


def matched(trials: Trials, groups: Mapping[str, bool] | None, seed: int) -> dict[str, dict[str, pd.DataFrame]]:
    """Return the trials to keep, so that a subject's analyses have equal amounts, and two groups the same range.

    Cutting everybody to the least that anybody has would let one short session cost the whole study its power.
    """
    rng = np.random.default_rng(seed)
    partners = _partners(trials, groups, rng) if groups else {}
    kept = {}
    for subject, own in trials.items():
        others = trials[partners[subject]].values() if partners else ()
        kept[subject] = dict(zip(own, _cut([*own.values(), *others], rng)))
    return kept


def _partners(trials: Trials, groups: Mapping[str, bool], rng: np.random.Generator) -> dict[str, str]:
    """Give each subject the one of the other group who has the same rank there, by their amount of data."""

    def amount(subject: str) -> tuple[int, int]:
        tables = trials[subject].values()
        return min(table["run"].nunique() for table in tables), min(map(len, tables))

    shuffled = rng.permutation(sorted(trials)).tolist()
    sides = [sorted((name for name in shuffled if groups[name] == side), key=amount) for side in (True, False)]
    return {
        subject: others[int((rank + 0.5) / len(own) * len(others))]
        for own, others in (sides, sides[::-1])
        for rank, subject in enumerate(own)
    }


def _cut(tables: list[pd.DataFrame], rng: np.random.Generator) -> list[pd.DataFrame]:
    """Cut tables to the same number of their first runs, and then to the same number of trials of each kind."""
    runs, shared = min(table["run"].nunique() for table in tables), set.intersection(*map(_kinds, tables))
    tables = [table[table["run"].isin(natsorted(table["run"].unique())[:runs])] for table in tables]
    if not all(shared <= _kinds(table) for table in tables):
        raise InputError(f"some classes or stimuli are missing from a subject's first {runs} runs")
    counts = list(map(_counts, tables))
    if all(each.equals(counts[0]) for each in counts):
        return tables
    # Beside a plain decoding, each side of a cross-decoding is a training set that it must equal.
    levels = ["kind", "side"] if all("side" in table for table in tables) else ["kind"]
    fewest = pd.concat([each.groupby(level=levels).min() for each in counts], axis=1).min(axis=1, skipna=False)
    kept = []
    for table, own in zip(tables, counts):
        # Kinds that the others lack are thinned evenly, if they have more trials both in all and of each kind.
        fraction = min(max(other.sum() / own.sum(), other.mean() / own.mean()) for other in counts)
        limits = fewest.reindex(own.index if len(levels) > 1 else own.index.get_level_values("kind")).to_numpy()
        kept.append(_thinned(table, (own * fraction).round().clip(lower=1).where(np.isnan(limits), limits), rng))
    return kept


def _kinds(table: pd.DataFrame) -> set[str]:
    return set(table["kind"])


def _with_side(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(side=table.get("side", 0))


def _counts(table: pd.DataFrame) -> pd.Series:
    return _with_side(table).groupby(["kind", "side"]).size()


def _thinned(table: pd.DataFrame, limits: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Keep so many trials of each kind and side, at random but spread evenly over the runs and the stimuli."""
    rows, cell = _with_side(table).iloc[rng.permutation(len(table))], ["kind", "side"]
    for column in ("stimulus", "run"):
        rows = rows.iloc[np.argsort(rows.groupby([*cell, column]).cumcount().to_numpy(), kind="stable")]
    is_kept = rows.groupby(cell).cumcount().to_numpy() < limits[pd.MultiIndex.from_frame(rows[cell])].to_numpy()
    return table.loc[rows.index[is_kept].unique().sort_values()]
