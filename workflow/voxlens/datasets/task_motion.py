"""Find head motion that differs between conditions in a way that the six parameters do not remove.

Twenty further motion regressors make every beta noisier. Leaving those out biases a decoder only if they
differ between conditions, which the motion and the events can tell. No voxel has a part in the choice.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from voxlens.datasets.glm import RunModel
from voxlens.datasets.motion import EXPANSION, RunMotion
from voxlens.files.tables import maybe_numbers
from voxlens.types import Array

SHIFTS = 1000
LEVEL = 0.01
MOST_VALUES = 200  # Any more values of a label are merged with these, which bounds the memory.


def adapted(
    models: Sequence[RunModel], kept: Sequence[Array], trials: pd.DataFrame
) -> tuple[list[RunModel], tuple[RunMotion, ...]]:
    """Return a subject's models with the motion regressors that `confounds: auto` calls for, and each run's motion."""
    is_needed = all(model.confounds.adapts for model in models) and task_motion_p(models, kept, trials) <= LEVEL
    wider = [model.with_expansion(theirs) if is_needed else None for model, theirs in zip(models, kept)]
    motion = tuple(
        RunMotion.of(model.run.name, model.confounds.displacement, is_needed, expanded is not None)
        for model, expanded in zip(models, wider)
        if len(model.confounds.displacement)
    )
    return [expanded or model for model, expanded in zip(models, wider)], motion


def confound_betas(models: Sequence[RunModel], kept: Sequence[Array]) -> pd.DataFrame:
    """Fit the confounds that all runs have as if they were voxels: (kept trials, confounds)."""
    tables = [model.confounds.measured for model in models]
    names = [name for name in tables[0] if all(name in table for table in tables)]
    names = [name for name in names if any(np.ptp(table[name]) for table in tables)]
    parts = [
        model.plain_estimator(theirs) @ table[names].to_numpy() for model, theirs, table in zip(models, kept, tables)
    ]
    return pd.DataFrame(np.vstack(parts), columns=names)


def task_motion_p(models: Sequence[RunModel], kept: Sequence[Array], trials: pd.DataFrame) -> float:
    """Test whether any further motion regressor would leave a trace of any label in the kept trials' betas.

    The null shifts each run's motion in time by its own amount, which keeps its autocorrelation and its spikes.
    """
    if not (labels := list(_label_codes(trials))):
        return 1.0
    rng, start = np.random.default_rng(0), 0
    sums = [np.zeros((SHIFTS, codes.shape[0], len(EXPANSION)), np.float32) for codes in labels]
    for model, theirs in zip(models, kept):
        if not theirs.any():
            continue
        betas, rows = _shifted_betas(model, theirs), slice(start, start := start + theirs.sum())
        shifts = np.append(0, rng.integers(len(betas), size=SHIFTS - 1))
        for summed, codes in zip(sums, labels):
            present = np.flatnonzero(np.diff((part := codes[:, rows]).indptr))
            summed[:, present] += (part[present].toarray() @ betas)[shifts]
    effects = np.hstack([np.linalg.norm(summed, axis=1) for summed in sums])  # (shifts, labels × terms)
    largest = ((effects - effects.mean(axis=0)) / effects.std(axis=0).clip(min=1e-30)).max(axis=1)
    return float(np.mean(largest >= largest[0]))


def _shifted_betas(model: RunModel, kept: Array) -> Array:
    """Return the terms' betas, less their run's mean, at every circular shift: (shifts, trials, terms)."""
    terms, weights, nuisance = (
        model.confounds.measured[EXPANSION].to_numpy(),
        model.plain_estimator(kept),
        model.nuisance,
    )
    terms = terms - nuisance @ (nuisance.T @ terms)
    spectra = np.fft.rfft(weights - weights.mean(axis=0)).T[:, :, None] * np.fft.rfft(terms, axis=0).conj()[:, None]
    return np.fft.irfft(spectra, len(terms), axis=0)


def _label_codes(trials: pd.DataFrame) -> Iterator[csr_array]:
    """Yield (values, trials) indicators for each column whose values recur, and one row for any other of numbers."""
    seen = set()
    for _, cells in trials.drop(columns=["run", "onset"]).items():
        codes = pd.factorize(cells)[0]
        if not codes.any() or codes.tobytes() in seen:
            continue
        seen.add(codes.tobytes())
        values = pd.Series(maybe_numbers(cells.astype(str)))
        if codes.max() < len(codes) / 2:
            codes %= MOST_VALUES
            yield csr_array((np.bincount(codes)[codes] ** -0.5, (codes, np.arange(len(codes)))))
        elif values.nunique() > 1:
            yield csr_array((values - values.mean()).fillna(0).to_numpy()[None])
