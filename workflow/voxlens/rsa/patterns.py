"""Responses averaged per stimulus, for one subject or over several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.means import group_means
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Patterns:
    stimuli: list[str]
    means: Array  # (stimuli, voxels)
    runs: Array  # (stimuli, runs): the share of each stimulus's trials that fell in each run.
    cells: Array  # (cells, voxels): one mean for each stimulus in each run that holds it.
    cell_stimulus: Array
    cell_run: Array

    @classmethod
    def of(cls, responses: Array, trials: pd.DataFrame, stimuli: Sequence[str] | None = None) -> "Patterns":
        """Average (trials, voxels) responses. Trials of stimuli that are not asked for are left out."""
        stimuli = list(shared_stimuli([trials]) if stimuli is None else stimuli)
        stimulus, run = _codes(trials, stimuli)
        cells, cell = np.unique(run * len(stimuli) + stimulus, return_inverse=True)
        cell = np.where(stimulus < 0, -1, cell)
        used = np.unique(cell[cell >= 0])
        return cls(
            stimuli,
            group_means(responses, stimulus, len(stimuli)),
            run_shares(trials, stimuli),
            group_means(responses, np.where(cell < 0, -1, np.searchsorted(used, cell)), len(used)),
            cells[used] % len(stimuli),
            cells[used] // len(stimuli),
        )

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


def shared_stimuli(tables: Sequence[pd.DataFrame], exclude: Sequence[str] = ()) -> list[str]:
    """Return the stimuli that every table holds, in one order whatever the order of the trials."""
    spelling = {name.casefold(): name for name in tables[0]["stimulus"]}
    common = set(spelling).intersection(*({name.casefold() for name in table["stimulus"]} for table in tables))
    return [spelling[name] for name in sorted(common - {name.casefold() for name in exclude})]


def _codes(trials: pd.DataFrame, stimuli: Sequence[str]) -> tuple[Array, Array]:
    stimulus = pd.Index([name.casefold() for name in stimuli]).get_indexer(trials["stimulus"].str.casefold())
    return stimulus, pd.factorize(trials["run"], sort=True)[0]


def run_shares(trials: pd.DataFrame, stimuli: Sequence[str]) -> Array:
    stimulus, run = _codes(trials, stimuli)
    counts = np.zeros((len(stimuli), run.max() + 1))
    np.add.at(counts, (stimulus[stimulus >= 0], run[stimulus >= 0]), 1)
    return counts / counts.sum(axis=1, keepdims=True)


def average(datasets: Iterable[Dataset], stimuli: Sequence[str]) -> Patterns:
    """Average subjects that share their voxels. Each subject counts once; their nth runs form the nth run."""
    means, shares = np.zeros(1), []
    sums: dict[tuple[int, int], Array] = {}
    counts: dict[tuple[int, int], int] = {}
    for dataset in datasets:
        own = Patterns.of(dataset.responses, dataset.trials, stimuli)
        means = means + own.means.astype(float)
        shares.append(own.runs)
        # Without its baseline, a subject who lacks a cell does not shift that cell's average.
        for key, cell in zip(zip(own.cell_run, own.cell_stimulus), own.cells - own.means.mean(axis=0)):
            sums[key], counts[key] = sums.get(key, 0) + cell, counts.get(key, 0) + 1
    keys, means = sorted(sums), np.asarray(means / len(shares), np.float32)
    cells = np.array([sums.pop(key) / counts[key] for key in keys]) + np.mean(means, axis=0)
    run, stimulus = np.array(keys).T
    return Patterns(list(stimuli), means, np.hstack(shares) / len(shares), cells, stimulus, run)
