"""When in its run each trial came. Trials close in time share noise, and a response can be locked to a position."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr

from voxlens.datasets.copies import sampled
from voxlens.files.tables import maybe_numbers
from voxlens.means import group_means
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Order:
    """One person's trials in time."""

    stimulus: Array
    run: Array
    position: Array  # The trial's place in its run, from 0.
    certain: bool  # Whether onsets or the noise vouch for the positions.

    def fractions(self, stimuli: int) -> Iterator[Array]:
        """Yield, for each run, the (stimuli, positions) share of a stimulus's trials that fell at each position."""
        for run in np.unique(self.run):
            counts = np.zeros((stimuli, self.position.max() + 1), np.float32)
            np.add.at(counts, (self.stimulus[self.run == run], self.position[self.run == run]), 1)
            yield counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def trial_positions(responses: Array, trials: pd.DataFrame) -> tuple[Array | None, bool]:
    """Return each trial's place in its run, or None if that is unknown, and whether those places are certain.

    Without onsets, rows are in time order if the noise shows it, and probably so if runs list stimuli differently.
    """
    stimulus, run = (pd.factorize(trials[column])[0] for column in ("stimulus", "run"))
    onsets = _onsets(trials)
    times = np.arange(len(trials)) if onsets is None else onsets
    positions = pd.Series(times).groupby(run).rank(method="dense").to_numpy(int) - 1
    if onsets is not None:
        return positions, True
    if trials.groupby("stimulus")["run"].nunique().max() < 2:
        # Without repeats, nothing tells noise from signal. Responses that wander from row to row are in time order.
        wander = _neighbours_are_closer(residuals(responses, 0 * run, run), run, 1 / 3)
        return (positions if wander else None), wander
    if _neighbours_are_closer(residuals(responses, stimulus, run), run, 1 / 4):
        return positions, True
    return (positions if _agreement(stimulus, run, positions) < 0.5 else None), False


def _agreement(stimulus: Array, run: Array, positions: Array) -> float:
    """Return the correlation between a stimulus's mean positions in two runs, which is near 1 in a sorted table."""
    centred = positions - pd.Series(positions).groupby(run).transform("mean")
    places = centred.groupby([stimulus, run]).mean()
    by_stimulus, squares = places.groupby(level=0), (places**2).groupby(level=0).sum()
    largest = (squares * (by_stimulus.size() - 1)).sum()
    return float((by_stimulus.sum() ** 2 - squares).sum() / largest) if largest else 0.0


def _onsets(trials: pd.DataFrame) -> Array | None:
    if "onset" not in trials:
        return None
    onsets = maybe_numbers(trials["onset"].astype(str))  # `tidy_trials` has checked them.
    return onsets if np.isfinite(onsets).all() else None


def residuals(responses: Array, item: Array, run: Array) -> Array:
    """Return a sample of voxels less their run's and item's means, as unit-length patterns; zero for a lone trial."""
    noise = sampled(responses)
    for groups in (run, item):
        noise -= group_means(noise, groups, groups.max() + 1)[groups]
    noise /= np.maximum(noise.std(axis=0), 1e-12)
    repeated = np.bincount(item)[item] > 1
    return noise * repeated[:, None] / np.maximum(np.linalg.norm(noise, axis=1, keepdims=True), 1e-12)


def _neighbours_are_closer(noise: Array, run: Array, most_exceptions: float) -> bool:
    """Is a row's noise more like the next row's than like the one after, or less, nearly everywhere?

    A table sorted by name shows this only at the edges of its categories, however the trials were blocked.
    """
    rows = np.argsort(run, kind="stable")
    noise, run = noise[rows], run[rows]
    near, far = (np.einsum("tv,tv->t", noise[:-lag], noise[lag:]) for lag in (1, 2))
    usable = (run[:-2] == run[2:]) & (near[:-1] != 0) & (far != 0)
    closer = (near[:-1] > far)[usable]
    exceptions = min(closer.sum(), (~closer).sum())
    return bool(exceptions < most_exceptions * len(closer) and bdtr(exceptions, len(closer), 0.5) < 1e-3)
