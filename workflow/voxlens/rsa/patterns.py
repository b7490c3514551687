"""Responses averaged per stimulus, for one subject or over several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.order import Order, trial_positions
from voxlens.errors import InputError, listing
from voxlens.means import group_means
from voxlens.types import Array

BETWEEN_RUNS = ("crossrun", "crossnobis")  # The distances that use no product within a run.


@dataclass(frozen=True, eq=False)
class Patterns:
    stimuli: list[str]
    means: Array  # (stimuli, voxels)
    runs: Array  # (stimuli, runs): the share of each stimulus's trials that fell in each run.
    cells: Array  # (cells, voxels): one mean for each stimulus in each run that holds it.
    cell_stimulus: Array
    cell_run: Array
    orders: tuple[Order, ...] = ()  # Of each subject whose order of trials is known.

    @classmethod
    def of(cls, responses: Array, trials: pd.DataFrame, stimuli: Sequence[str] | None = None) -> "Patterns":
        """Average (trials, voxels) responses. Trials of stimuli that are not asked for are left out."""
        if responses.ndim != 2 or len(responses) != len(trials):
            raise InputError(f"The betas have shape {responses.shape} for {len(trials)} trials. Give a row per trial.")
        stimuli = list(shared_stimuli([trials]) if stimuli is None else stimuli)
        stimulus, run = _codes(trials, stimuli)
        cells, cell = np.unique(run * len(stimuli) + stimulus, return_inverse=True)
        cell = np.where(stimulus < 0, -1, cell)
        used, asked = np.unique(cell[cell >= 0]), stimulus >= 0
        positions, certain = trial_positions(responses, trials)
        return cls(
            stimuli,
            group_means(responses, stimulus, len(stimuli)),
            run_fractions(trials, stimuli),
            group_means(responses, np.where(cell < 0, -1, np.searchsorted(used, cell)), len(used)),
            cells[used] % len(stimuli),
            cells[used] // len(stimuli),
            () if positions is None else (Order(stimulus[asked], run[asked], positions[asked], certain),),
        )

    @property
    def comparable(self) -> Array:
        """Mark the cells of runs that hold several stimuli. Centring leaves nothing of the others."""
        return np.bincount(self.cell_run)[self.cell_run] > 1

    @property
    def present(self) -> Array:
        """Mark the (stimuli, runs) that have a cell."""
        present = np.zeros((len(self.stimuli), self.cell_run.max() + 1), bool)
        present[self.cell_stimulus, self.cell_run] = True
        return present

    def at(self, voxels: Array) -> "Patterns":
        return replace(self, means=self.means[:, voxels], cells=self.cells[:, voxels])

    def halves(self, repeats: int = 1) -> "tuple[Patterns, Patterns] | None":
        """Split each stimulus's runs alternately, or return None if a half would hold it fewer than `repeats` times."""
        odd = pd.Series(self.cell_stimulus).groupby(self.cell_stimulus).cumcount().to_numpy() % 2 == 1
        if np.bincount(self.cell_stimulus[odd], minlength=len(self.stimuli)).min() < repeats:
            return None
        trials = pd.DataFrame({"run": self.cell_run, "stimulus": np.array(self.stimuli)[self.cell_stimulus]})
        first, second = (Patterns.of(self.cells[half], trials[half], self.stimuli) for half in (~odd, odd))
        return first, second


def repeats(present: Array) -> Array:
    """Count, from (stimuli, runs) marks, the runs in which each stimulus can be compared with another."""
    return present[:, present.sum(axis=0) > 1].sum(axis=1)


def choose_distance(asked: str, stimuli: Sequence[str], present: Array) -> str:
    """Resolve `auto` from (stimuli, runs) marks, and refuse a distance that the runs cannot support."""
    single = np.array(stimuli)[(present.sum(axis=1) if asked == "crossnobis" else repeats(present)) < 2]
    if asked == "auto":
        return "correlation" if len(single) else "crossrun"
    if asked in BETWEEN_RUNS and len(single):
        raise InputError(f"{asked} needs each stimulus in two runs, and {listing(single)} are not. Exclude them.")
    return asked


def shared_stimuli(tables: Sequence[pd.DataFrame], exclude: Sequence[str] = ()) -> list[str]:
    """Return the stimuli that every table holds, in one order whatever the order of the trials."""
    spelling = {name.casefold(): name for name in tables[0]["stimulus"]}
    common = set(spelling).intersection(*({name.casefold() for name in table["stimulus"]} for table in tables))
    return [spelling[name] for name in sorted(common - {name.casefold() for name in exclude})]


def _codes(trials: pd.DataFrame, stimuli: Sequence[str]) -> tuple[Array, Array]:
    stimulus = pd.Index([name.casefold() for name in stimuli]).get_indexer(trials["stimulus"].str.casefold())
    return stimulus, pd.factorize(trials["run"], sort=True)[0]


def run_fractions(trials: pd.DataFrame, stimuli: Sequence[str]) -> Array:
    stimulus, run = _codes(trials, stimuli)
    counts = np.zeros((len(stimuli), run.max() + 1))
    np.add.at(counts, (stimulus[stimulus >= 0], run[stimulus >= 0]), 1)
    return counts / counts.sum(axis=1, keepdims=True)


def average(datasets: Iterable[Dataset], stimuli: Sequence[str]) -> Patterns:
    """Average subjects that share their voxels. Each subject counts once; their nth runs form the nth run."""
    means, fractions = np.zeros(1), []
    orders: tuple[Order, ...] = ()
    sums: dict[tuple[int, int], Array] = {}
    counts: dict[tuple[int, int], int] = {}
    for dataset in datasets:
        subject = Patterns.of(dataset.responses, dataset.trials, stimuli)
        means = means + subject.means.astype(float)
        fractions.append(subject.runs)
        orders += subject.orders
        # Without its baseline, a subject who lacks a cell does not shift that cell's average.
        for key, cell in zip(zip(subject.cell_run, subject.cell_stimulus), subject.cells - subject.means.mean(axis=0)):
            sums[key], counts[key] = sums.get(key, 0) + cell, counts.get(key, 0) + 1
    keys, means = sorted(sums), np.asarray(means / len(fractions), np.float32)
    cells = np.array([sums.pop(key) / counts[key] for key in keys]) + np.mean(means, axis=0)
    run, stimulus = np.array(keys).T
    return Patterns(list(stimuli), means, np.hstack(fractions) / len(fractions), cells, stimulus, run, orders)
