"""Refuse a scan that is there twice. It would be tested on itself, and even noise would decode."""

import hashlib
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.errors import InputError
from voxlens.files.large import release, row_blocks
from voxlens.means import group_means
from voxlens.types import Array

FEWEST_VOXELS = 10  # With fewer, patterns can agree by chance.
_ROUNDING = 1e-6  # Of 1 - r, between a run and a rescaled or rounded copy.
_TOO_ALIKE = 0.1  # A pair of runs whose 1 - r is under this share of the usual one.
_FEWEST_VALUES = 500  # In a run. With fewer, one pair of runs can stand out so by luck.
_SHARED_NOISE = 0.6
_SAMPLED_VALUES = 10_000_000


def sampled(values: Array, voxels: int = 2000) -> Array:
    """Return about so many evenly spaced columns of a (rows, voxels) array, with zeros in those that are not finite."""
    voxels = max(min(voxels, _SAMPLED_VALUES // len(values)), 1)
    columns = values[:, :: max(values.shape[1] // voxels, 1)]
    sample = np.empty(columns.shape)
    for rows in row_blocks(values):
        sample[rows] = columns[rows]
    sample[:, ~np.isfinite(sample).all(axis=0)] = 0
    return sample


def refuse_copied_betas(responses: Array, trials: pd.DataFrame, source: object) -> None:
    if responses.shape[1] < FEWEST_VOXELS:
        return
    first: dict[bytes, int] = {}
    runs, numbers = trials["run"].to_numpy(), trials.index + 1
    for row, response in enumerate(responses):
        other = first.setdefault(hashlib.sha256(response.tobytes()).digest(), row)
        release(responses)
        if runs[other] != runs[row]:
            raise InputError(
                f"{source} holds the same image as trial {numbers[other]}, in run {runs[other]}, "
                f"and as trial {numbers[row]}, in run {runs[row]}. One is a copy; remove or correct it."
            )
    unlikeness = _unlikeness(sampled(responses), trials)
    if unlikeness.empty:
        return
    values_per_run = (trials.groupby("run")["stimulus"].nunique().min() - 1) * responses.shape[1]
    unusual = _TOO_ALIKE * unlikeness.median() if values_per_run >= _FEWEST_VALUES else 0
    if unlikeness.min() > max(_ROUNDING, unusual):
        return
    one, other = unlikeness.idxmin()
    raise InputError(
        f"{source} has runs {one} and {other} that correlate at {1 - unlikeness.min():.3f}, "
        "so they are copies or versions of one scan. Keep one."
    )


def _unlikeness(sample: Array, trials: pd.DataFrame) -> pd.Series:
    """Return 1 - r between the responses of each pair of runs to the stimuli that they share."""
    (run, names), stimulus = pd.factorize(trials["run"]), pd.factorize(trials["stimulus"])[0]
    sample -= group_means(sample, run, len(names))[run]
    # Each run gets the same size first, so that a copy in other units weighs the voxels alike.
    sample /= np.sqrt(np.bincount(run, np.mean(sample**2, axis=1)) / np.bincount(run)).clip(min=1e-30)[run, None]
    sample /= sample.std(axis=0).clip(min=1e-30)
    varied = pd.Series(stimulus).groupby(run).nunique().to_numpy() > 1  # Centring leaves nothing of a lone stimulus.
    sums, counts = np.zeros((2, len(names), len(names)))
    for rows in pd.Series(run).groupby(stimulus).indices.values():
        shown_in, cell = np.unique(run[rows], return_inverse=True)
        patterns = group_means(sample[rows], cell, len(shown_in)).astype(float)
        lengths = np.linalg.norm(patterns, axis=1)
        valid = (lengths > 1e-3) & varied[shown_in]
        patterns, pairs = patterns[valid] / lengths[valid, None], np.ix_(shown_in[valid], shown_in[valid])
        sums[pairs] += 1 - patterns @ patterns.T
        counts[pairs] += 1
    compared = np.argwhere(np.triu(counts, 1))
    return pd.Series({(names[i], names[j]): sums[i, j] / counts[i, j] for i, j in compared}, dtype=float)


def noise_signature(residuals: Array) -> Array:
    """Weigh all components of (scans, voxels) residuals alike, so that only shared noise makes two runs agree."""
    spreads = residuals.std(axis=0)
    if np.count_nonzero(spreads) < FEWEST_VOXELS:
        return np.zeros(residuals.shape, np.float32)
    left, values, right = np.linalg.svd(residuals / np.where(spreads > 0, spreads, 1), full_matrices=False)
    kept = values > 1e-6 * values[0]
    return (left[:, kept] @ right[kept] / np.sqrt(kept.sum())).astype(np.float32)


def refuse_copied_scans(signatures: Mapping[Path, Array], checksums: Mapping[Path, bytes]) -> None:
    for one, other in combinations(signatures, 2):
        first, second = signatures[one], signatures[other]
        scans = min(len(first), len(second))  # One version may lack its first or last scans.
        shared = max(np.vdot(first[:scans], second[:scans]), np.vdot(first[-scans:], second[-scans:]))
        if shared > _SHARED_NOISE or checksums[one] == checksums[other]:
            raise InputError(
                f"{one} and {other} share their noise, so they are copies or versions of one scan. "
                "Remove one, or choose runs with `entities`."
            )
