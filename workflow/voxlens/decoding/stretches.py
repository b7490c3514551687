"""Find designs that show the trials of a class together. Those share noise, so their labels cannot trade singly."""

import numpy as np
import pandas as pd

from voxlens.datasets.order import residuals, trial_positions
from voxlens.types import Array

SHUFFLES = 1000
MOST_COMPARED = 200  # Trials of a run whose noise is compared.


def timing(responses: Array, trials: pd.DataFrame, rows: Array, labels: Array | None) -> pd.DataFrame:
    """Describe some rows of one subject's trials: each one's `position` in its run, or -1, and its `stretch`.

    A stretch is a series of trials of one class. Without classes that are shown together, each trial is its own.
    """
    positions, certain = trial_positions(responses, trials)
    stimulus, run = (pd.factorize(trials[column])[0] for column in ("stimulus", "run"))
    position = np.full(len(rows), -1) if positions is None else positions[rows]
    stretch = np.arange(len(rows))
    if labels is None:
        return pd.DataFrame({"position": position, "stretch": stretch})
    labels = pd.factorize(labels)[0]
    members = pd.Series(stretch).groupby(run[rows]).indices.values()
    runs = [trials_of[np.argsort(position[trials_of], kind="stable")] for trials_of in members]
    if positions is not None and _come_together([labels[in_time] for in_time in runs]):
        for in_time in runs:
            starts = np.flatnonzero(np.diff(labels[in_time], prepend=-1))
            stretch[in_time] = np.repeat(in_time[starts], np.diff(starts, append=len(in_time)))
    elif not certain and _share_noise(residuals(responses, stimulus, run)[rows], labels, runs):
        stretch = pd.Series(stretch).groupby([run[rows], labels]).transform("first").to_numpy()
    return pd.DataFrame({"position": position, "stretch": stretch})


def _shuffled(labels: Array, rng: np.random.Generator) -> Array:
    return np.vstack([labels, rng.permuted(np.tile(labels, (SHUFFLES - 1, 1)), axis=1)])


def _come_together(runs: list[Array]) -> bool:
    """Given each run's labels in time, does a class follow itself more often than it does in shuffles?"""
    rng, repeats = np.random.default_rng(0), np.zeros(SHUFFLES)
    for labels in runs:
        repeats += np.count_nonzero(np.diff(_shuffled(labels, rng)) == 0, axis=1)
    return bool(np.mean(repeats >= repeats[0]) <= 0.005)


def drifts(runs: list[Array]) -> bool:
    """Given each run's values in time, are neighbours more alike than they are in shuffles?"""
    rng, steps = np.random.default_rng(0), np.zeros(SHUFFLES)
    for values in runs:
        steps += np.square(np.diff(_shuffled(values, rng))).sum(axis=1)
    return bool(np.mean(steps <= steps[0]) <= 0.02)


def _share_noise(noise: Array, labels: Array, runs: list[Array]) -> bool:
    """Is the noise of a class's trials within a run more alike than it is in shuffles?"""
    rng, likeness = np.random.default_rng(0), np.zeros(SHUFFLES)
    for run in runs:
        rows = rng.permutation(run)[:MOST_COMPARED]
        products, shuffled = np.triu(noise[rows] @ noise[rows].T, 1), _shuffled(labels[rows], rng)
        for label in np.flatnonzero(np.bincount(labels[rows]) > 1):
            likeness += np.sum((shuffled == label) @ products, axis=1, where=shuffled == label)
    return bool(np.mean(likeness >= likeness[0] - 1e-6) <= 0.01)


def stretches(trials: pd.DataFrame) -> Array | None:
    """Number the stretches of all subjects, or return None if every trial is its own."""
    if "stretch" not in trials:
        return None
    numbers = trials.groupby(["subject", "stretch"]).ngroup().to_numpy()
    return numbers if numbers.max() + 1 < len(numbers) else None


def keeps_positions(trials: pd.DataFrame) -> bool:
    """Do the classes, each in stretches or once a run, keep their positions from run to run more than luck would?"""
    if "position" not in trials or (trials["position"] < 0).any():
        return False
    scans = trials.groupby(["subject", "run"]).ngroups
    once_a_run = len(trials) < 1.5 * trials.groupby(["subject", "run", "label"]).ngroups
    at_position = pd.crosstab(trials["position"], trials["label"]).to_numpy()
    pairs = np.sum(at_position.sum(axis=1) * (at_position.sum(axis=1) - 1))
    if scans < 2 or not pairs or not (once_a_run or stretches(trials) is not None):
        return False
    by_luck = np.square(at_position.sum(axis=0) / len(trials)).sum()
    kept = (np.sum(at_position * (at_position - 1)) / pairs - by_luck) / (1 - by_luck)
    comparisons = trials.groupby(["subject", "stretch"]).ngroups * (scans - 1) / 2
    return bool(kept >= min(0.75, 2.5 / np.sqrt(comparisons)))


def values_keep_positions(trials: pd.DataFrame) -> bool:
    """Do a numeric target's values follow the position in the run more than they do once each run is rotated?"""
    if "position" not in trials or (trials["position"] < 0).any():
        return False
    scans = [table for _, table in trials.groupby(["subject", "run"])]
    rng, sums, squares = np.random.default_rng(0), np.zeros((SHUFFLES, trials["position"].max() + 1)), 0.0
    for scan in scans:
        means = scan.groupby("position")["label"].mean()
        values, shifts = means.to_numpy() - means.mean(), np.append(0, rng.integers(len(means), size=SHUFFLES - 1))
        sums[:, means.index] += values[(np.arange(len(values)) + shifts[:, None]) % len(values)]
        squares += values @ values
    if len(scans) < 2 or not squares:
        return False
    kept = (np.square(sums).sum(axis=1) / squares - 1) / (len(scans) - 1)  # The mean correlation of two runs.
    return bool(np.mean(kept >= kept[0] - 1e-9) <= 0.005 or kept[0] >= 0.9)
