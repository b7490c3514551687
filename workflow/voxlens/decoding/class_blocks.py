"""Find designs that show the trials of a class together. Those share noise, so their labels cannot trade singly."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from natsort import natsorted

from voxlens.datasets.order import residuals, trial_positions
from voxlens.types import Array

SHUFFLES = 1000
MOST_COMPARED = 200  # Trials of a run whose noise is compared.


def timing(responses: Array | None, trials: pd.DataFrame, rows: Array, labels: Array) -> pd.DataFrame:
    """Describe some rows of one subject's trials: each one's `position` in its run, or -1, and its `class_block`.

    A block is a series of trials of one class. Without classes that are shown together, each trial is its own.
    Without `responses`, only the table is consulted.
    """
    positions, certain = trial_positions(np.zeros((len(trials), 1)) if responses is None else responses, trials)
    stimulus, run = (pd.factorize(trials[column])[0] for column in ("stimulus", "run"))
    members = pd.Series(rows).groupby(run[rows]).indices.values()
    is_numeric = labels.dtype.kind == "f"
    labels = labels if is_numeric else pd.factorize(labels)[0]
    if positions is None and _listed_in_time(trials, [labels[listed] for listed in members]):
        positions = trials.groupby("run").cumcount().to_numpy()
    position, class_block = np.full(len(rows), -1) if positions is None else positions[rows], np.arange(len(rows))
    if is_numeric:
        return pd.DataFrame({"position": position, "class_block": class_block})
    runs = [trials_of[np.argsort(position[trials_of], kind="stable")] for trials_of in members]
    if positions is not None and _come_together([labels[in_time] for in_time in runs]):
        for in_time in runs:
            starts = np.flatnonzero(np.diff(labels[in_time], prepend=-1))
            class_block[in_time] = np.repeat(in_time[starts], np.diff(starts, append=len(in_time)))
    elif (
        not certain and responses is not None and _share_noise(residuals(responses, stimulus, run)[rows], labels, runs)
    ):
        class_block = pd.Series(class_block).groupby([run[rows], labels]).transform("first").to_numpy()
    return pd.DataFrame({"position": position, "class_block": class_block})


def _shuffled(labels: Array, rng: np.random.Generator) -> Array:
    return np.vstack([labels, rng.permuted(np.tile(labels, (SHUFFLES - 1, 1)), axis=1)])


def _listed_in_time(trials: pd.DataFrame, runs: list[Array]) -> bool:
    """Given each run's labels by row, can nothing but time explain their order?

    A table that was sorted has its stimuli by name, like labels together, or one list of them over and over.
    """
    names = [list(listed) for _, listed in trials["stimulus"].str.casefold().groupby(trials["run"])]
    recur = trials.groupby("stimulus")["run"].nunique().max() > 1
    if len(runs) < 2 or (recur and all(listed in (sorted(listed), natsorted(listed)) for listed in names)):
        return False
    if any(all(np.array_equal(run[lag:], run[:-lag]) for run in runs) for lag in range(1, len(runs[0]) // 2 + 1)):
        return False
    if runs[0].dtype.kind == "f":
        return not drifts(_distinct(runs))
    series = sum(1 + int(np.count_nonzero(np.diff(run))) for run in runs)
    return series >= 1.5 * sum(len(np.unique(run)) for run in runs) and not _come_together(_distinct(runs))


def _come_together(runs: list[Array]) -> bool:
    """Given each run's labels in time, does a class follow itself more often than it does in shuffles?"""
    return _neighbours_are_alike(runs, lambda steps: steps != 0, 0.005)


def drifts(runs: list[Array]) -> bool:
    """Given each run's values in time, are neighbours more alike than they are in shuffles?"""
    return _neighbours_are_alike(runs, np.square, 0.02)


def _neighbours_are_alike(runs: list[Array], distance: Callable[[Array], Array], level: float) -> bool:
    def p(some: list[Array]) -> float:
        rng = np.random.default_rng(0)
        totals = np.sum([distance(np.diff(_shuffled(run, rng))).sum(axis=1) for run in some], axis=0)
        return float(np.mean(totals <= totals[0]))

    return p(runs) <= level and (len(distinct := _distinct(runs)) == len(runs) or p(distinct) <= 0.05)


def _distinct(runs: list[Array]) -> list[Array]:
    """Keep each order once. Its luck would count again in every run that repeats it."""
    return list({run.tobytes(): run for run in runs}.values())


def _share_noise(noise: Array, labels: Array, runs: list[Array]) -> bool:
    """Is the noise of a class's trials within a run more alike than it is in shuffles?"""
    rng, likeness = np.random.default_rng(0), np.zeros(SHUFFLES)
    for run in runs:
        rows = rng.permutation(run)[:MOST_COMPARED]
        products, shuffled = np.triu(noise[rows] @ noise[rows].T, 1), _shuffled(labels[rows], rng)
        for label in np.flatnonzero(np.bincount(labels[rows]) > 1):
            likeness += np.sum((shuffled == label) @ products, axis=1, where=shuffled == label)
    return bool(np.mean(likeness >= likeness[0] - 1e-6) <= 0.01)


def once_each(trials: pd.DataFrame) -> pd.DataFrame:
    """Drop the second row of a trial that both sides of a cross-decoding have."""
    return trials.drop_duplicates(["subject", "trial"]) if "side" in trials else trials


def class_blocks(trials: pd.DataFrame) -> Array | None:
    """Number the blocks of all subjects, or return None if every trial is its own."""
    if "class_block" not in trials:
        return None
    numbers = trials.groupby(["subject", "class_block"]).ngroup().to_numpy()
    return numbers if numbers.max() + 1 < len(once_each(trials)) else None
