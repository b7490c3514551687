"""What is fitted before any decoder: scaling, alignment and PCA. None of it sees a test trial."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from voxlens.decoding.alignment import align
from voxlens.decoding.folds import Fold
from voxlens.decoding.sample import Sample
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Transform:
    """One subject's path from responses to a decoder's input."""

    mean: Array
    gain: Array
    basis: Array | None = None  # (voxels, features), into the shared response.
    components: Array | None = None  # (components, features)

    def __call__(self, responses: Array) -> Array:
        values = responses - self.mean
        values *= self.gain
        if self.basis is not None:
            values = values @ self.basis
        # PCA projects and returns, so that a network still sees a grid.
        return values if self.components is None else values @ self.components.T @ self.components


def fit_transforms(
    sample: Sample, fold: Fold, components: int = 0, shared_features: int | None = None
) -> dict[str, Transform]:
    """Return every subject's transform, from the fold's training and calibration trials.

    Given `shared_features`, several subjects are aligned in so many dimensions.
    """
    subjects = sample.trials["subject"].to_numpy()
    fitted = np.concatenate([fold.train, fold.calibration])
    rows_of = {name: fitted[subjects[fitted] == name] for name in dict.fromkeys(subjects[fitted])}
    scalers = {name: _scaler(sample.responses[rows]) for name, rows in rows_of.items()}
    # A subject with no trials to fit on is scaled like the average of the others.
    usual = Transform(
        np.mean([scaler.mean for scaler in scalers.values()], axis=0),
        np.mean([scaler.gain for scaler in scalers.values()], axis=0),
    )
    transforms = {name: scalers.get(name, usual) for name in sample.subjects}

    if shared_features and len(transforms) > 1:
        stimuli = sample.trials["stimulus"].str.casefold().to_numpy()
        means = {
            name: pd.DataFrame(scalers[name](sample.responses[rows])).groupby(stimuli[rows]).mean()
            for name, rows in rows_of.items()
        }
        new = {name: means.pop(name) for name in set(subjects[fold.calibration])}
        bases = align(means, new, shared_features)
        transforms = {name: replace(transform, basis=bases[name]) for name, transform in transforms.items()}
    if components:
        axes = _principal_axes(prepared(sample, fold.train, transforms), components)
        transforms = {name: replace(transform, components=axes) for name, transform in transforms.items()}
    return transforms


def prepared(sample: Sample, trials: Array, transforms: dict[str, Transform]) -> Array:
    """Return these trials as a decoder sees them, (trials, features)."""
    subjects = sample.trials["subject"].to_numpy()[trials]
    values = np.empty((len(trials), transforms[subjects[0]](sample.responses[:1]).shape[1]), np.float32)
    for name in set(subjects):
        values[subjects == name] = transforms[name](sample.responses[trials[subjects == name]])
    return values


def _scaler(responses: Array) -> Transform:
    mean = responses.mean(axis=0, dtype=float).astype(np.float32)
    spread = np.sqrt(np.square(responses - mean).mean(axis=0, dtype=float))
    return Transform(mean, (1 / np.where(spread > 0, spread, np.inf)).astype(np.float32))


def _principal_axes(values: Array, count: int) -> Array:
    if values.shape[1] <= len(values):
        return np.linalg.eigh(values.T @ values)[1][:, ::-1][:, :count].T
    strengths, loadings = (part[..., ::-1][..., :count] for part in np.linalg.eigh(values @ values.T))
    kept = strengths > 1e-5 * strengths[0]
    return (loadings[:, kept] / np.sqrt(strengths[kept])).T @ values
