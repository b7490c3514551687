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
    sample: Sample, fold: Fold, components: int = 0, shared_features: int | None = None, scales: bool = True
) -> dict[str, Transform]:
    """Return every subject's transform, from the fold's training and calibration trials.

    Given `shared_features`, several subjects are aligned in so many dimensions.
    """
    fitted = np.concatenate([fold.train, fold.calibration])
    rows_of = {name: fitted[sample.people[fitted] == person] for person, name in enumerate(sample.subjects)}
    rows_of = {name: rows for name, rows in rows_of.items() if len(rows)}
    if all(sample.subjects[person] in rows_of for person in np.unique(sample.people[fold.test])):
        transforms = {name: _scaler(sample.responses[rows], scales) for name, rows in rows_of.items()}
    else:  # A new person has no trials to be scaled by, so all are treated alike.
        transforms = dict.fromkeys(sample.subjects, _scaler(sample.responses[fitted], scales))

    if shared_features and len(transforms) > 1:
        stimuli = sample.trials["stimulus"].str.casefold().to_numpy()
        means = {
            name: pd.DataFrame(transforms[name](sample.responses[rows])).groupby(stimuli[rows]).mean()
            for name, rows in rows_of.items()
        }
        new = {name: means.pop(name) for name in set(sample.trials["subject"].iloc[fold.calibration])}
        bases = align(means, new, shared_features)
        transforms = {name: replace(transform, basis=bases[name]) for name, transform in transforms.items()}
    if components:
        axes = _principal_axes(prepared(sample, fold.train, transforms), components)
        transforms = {name: replace(transform, components=axes) for name, transform in transforms.items()}
    return transforms


def prepared(sample: Sample, trials: Array, transforms: dict[str, Transform]) -> Array:
    """Return these trials as a decoder sees them, (trials, features)."""
    people = sample.people[trials]
    first = transforms[sample.subjects[people[0]]]
    if all(transform is first for transform in transforms.values()):
        return first(sample.responses[trials]).astype(np.float32, copy=False)
    values = np.empty((len(trials), first(sample.responses[:1]).shape[1]), np.float32)
    for person in np.unique(people):
        values[people == person] = transforms[sample.subjects[person]](sample.responses[trials[people == person]])
    return values


def prepared_fold(sample: Sample, fold: Fold, components: int = 0, scales: bool = True) -> tuple[Array, Array]:
    """Return a fold's training trials and its test trials, as a decoder sees them."""
    transforms = fit_transforms(sample, fold, components, scales=scales)
    return prepared(sample, fold.train, transforms), prepared(sample, fold.test, transforms)


def _scaler(responses: Array, scales: bool) -> Transform:
    mean = responses.mean(axis=0, dtype=float).astype(np.float32)
    if not scales:
        return Transform(mean, np.ones_like(mean))
    spread = np.sqrt(np.square(responses - mean).mean(axis=0, dtype=float))
    return Transform(mean, (1 / np.where(spread > 0, spread, np.inf)).astype(np.float32))


def _principal_axes(values: Array, count: int) -> Array:
    if values.shape[1] <= len(values):
        return np.linalg.eigh(values.T @ values)[1][:, ::-1][:, :count].T
    eigenvalues, eigenvectors = (part[..., ::-1][..., :count] for part in np.linalg.eigh(values @ values.T))
    kept = eigenvalues > 1e-5 * eigenvalues[0]
    return (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])).T @ values
