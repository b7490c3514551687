"""Figures that show whether a dataset is fit to analyse."""

from dataclasses import asdict

import numpy as np

from voxlens.datasets.copies import sampled
from voxlens.datasets.dataset import Dataset
from voxlens.means import group_means
from voxlens.types import Facts


def summarise(dataset: Dataset) -> Facts:
    """Count what a dataset holds, find trials of unusual amplitude, and measure how well responses repeat."""
    trials = dataset.trials
    sample = sampled(dataset.responses, 20_000)
    sample -= sample.mean(axis=0)
    amplitude = np.sqrt(np.mean(sample**2, axis=1))
    outliers = trials[amplitude > 3 * np.median(amplitude)]

    stimuli = trials["stimulus"].factorize()[0]
    odd = trials.groupby("stimulus")["run"].transform(lambda runs: runs.factorize()[0] % 2).to_numpy() == 1
    runs = trials["run"].factorize()[0]
    sample -= group_means(sample, runs, runs.max() + 1)[runs]  # Or stimuli that share their runs would seem reliable.
    repeated = np.unique(stimuli[odd])
    reliability = None
    if len(repeated) > 2:
        by_half = (np.where(half, stimuli, -1) for half in (odd, ~odd))
        halves = np.array([group_means(sample, groups, stimuli.max() + 1)[repeated] for groups in by_half])
        halves -= halves.mean(axis=1, keepdims=True)
        spread = np.linalg.norm(halves, axis=1).prod(axis=0)
        reliability = float(np.mean(halves.prod(axis=0).sum(axis=0) / np.maximum(spread, 1e-30)))
    return {
        "trials": len(trials),
        "runs": trials["run"].nunique(),
        "stimuli": trials["stimulus"].nunique(),
        "voxels": dataset.responses.shape[1],
        "dropped": dataset.dropped,
        "voxel_size": dataset.space.resolution,
        "noun": dataset.space.noun,
        "outliers": [f"{row.stimulus} in run {row.run} (trial {row.Index + 1})" for row in outliers.itertuples()],
        "reliability": reliability,
        "unit": dataset.unit,
        "left_out": dataset.left_out,
        "steps": dataset.steps,
        "motion": list(map(asdict, dataset.motion)),
        "simulated": dataset.simulated,
    }
