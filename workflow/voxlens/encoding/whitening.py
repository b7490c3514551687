"""Take what the other models explain out of a voxel's responses, and out of the kernel of the model that is tested."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from voxlens.files.large import release, row_blocks, scratch_array
from voxlens.types import Array

RATIOS = np.append(0, np.geomspace(0.1, 400, 7)).astype(np.float32)  # Of the other models' signal to the noise.
_ROUNDING = 1e-5


class Group(NamedTuple):
    """The voxels that are whitened alike."""

    voxels: Array
    whiten: Callable[[Array], Array]  # Of (stimuli, voxels) responses.
    basis: Array | None  # (stimuli, directions), or None for the stimuli themselves.
    kernel: Array  # In that basis.


def weightings(concentrations: Array) -> Array:
    """Return the (weightings, models) that a voxel chooses among, given the sums of the models' squared eigenvalues.

    The models count alike, or one leads or stands alone, or those count most whose variance lies in few directions.
    """
    if (models := len(concentrations)) < 2:
        return np.eye(models)
    narrow = (concentrations / (concentrations.max() or 1)).clip(min=1e-3)
    weights = np.vstack([np.ones(models), np.eye(models), np.eye(models).clip(min=0.1), narrow, narrow**2])
    return weights / weights.sum(axis=1, keepdims=True)


def whitened_groups(
    kernel: Array, others: list[Array], variants: list[Array], basis: Array | None, responses: Array
) -> Iterator[Group]:
    """Give each of (voxels, stimuli) the covariance under which it is likeliest. The kernels lie in one basis.

    `variants` are the others' kernels under other scalings of their features, which do not count as the model's own.
    """
    if not others:
        yield Group(np.arange(len(responses)), np.asarray, basis, kernel)
        return
    concentrations = np.array([np.vdot(each, each) for each in others])
    spectra = [_Spectrum(weights, others, basis) for weights in weightings(concentrations)]
    choices = np.empty(len(responses), int)
    for rows in row_blocks(responses):
        choices[rows] = np.hstack([each.misfits(responses[rows]) for each in spectra]).argmin(axis=1)
    chosen_spectra, chosen_ratios = np.divmod(choices, len(RATIOS))
    for number in np.unique(chosen_spectra):
        spectrum = spectra[number]
        # The leading model is a combination of the rest and of the eigenvalues, so it needs no regressor.
        kernels = [kernel, *(other for place, other in enumerate(others) if place != spectrum.leading), *variants]
        kernels, vectors = [spectrum.vectors.T @ each @ spectrum.vectors for each in kernels], spectrum.in_stimuli
        for ratio in np.unique(chosen_ratios[chosen_spectra == number]):
            scales = (1 + RATIOS[ratio] * spectrum.values) ** -0.5
            beyond = _beyond([each * scales * scales[:, None] for each in kernels], spectrum.values, len(vectors))
            voxels = np.flatnonzero(choices == number * len(RATIOS) + ratio)
            yield Group(voxels, partial(_whitened, vectors, scales), vectors, beyond)
        release(spectrum.vectors)


class _Spectrum:
    """The eigenvalues and eigenvectors of one weighting of the other models."""

    def __init__(self, weights: Array, kernels: list[Array], basis: Array | None) -> None:
        summed = np.asarray(sum(np.float32(weight) * kernel for weight, kernel in zip(weights, kernels)))
        values, vectors = scipy.linalg.eigh(summed.astype(float) if len(summed) <= 1000 else summed, driver="evd")
        self.values = (values * (values > _ROUNDING * values.max())).astype(np.float32)
        self.vectors, self.leading, self._basis = scratch_array(vectors.shape), weights.argmax(), basis
        self.vectors[:] = vectors
        release(self.vectors)

    @property
    def in_stimuli(self) -> Array:
        return self.vectors if self._basis is None else self._basis @ self.vectors

    def misfits(self, responses: Array) -> Array:
        """Return twice the negative log likelihood, at each voxel's best variance of noise: (voxels, ratios)."""
        loadings = (responses if self._basis is None else responses @ self._basis) @ self.vectors
        release(self.vectors)
        variances, squares = 1 + RATIOS * self.values[:, None], np.square(responses).sum(axis=1, keepdims=True)
        left = np.maximum(squares - np.square(loadings) @ (1 - 1 / variances), 1e-7 * squares + 1e-30)
        return responses.shape[1] * np.log(left) + np.log(variances).sum(axis=0)


def _whitened(vectors: Array, scales: Array, responses: Array) -> Array:
    return responses - vectors @ ((1 - scales)[:, None] * (vectors.T @ responses))


def _beyond(kernels: list[Array], values: Array, stimuli: int) -> Array:
    """Remove from the first of some whitened kernels all that could be the other models at other strengths."""
    size = np.linalg.norm(kernels[0])
    kernel, *others = (_levelled(each, values, stimuli) for each in kernels)
    if others:
        regressors = np.array(others).reshape(len(others), -1)
        gram = regressors @ regressors.T + (_ROUNDING * size) ** 2 * np.eye(len(others))
        slopes = np.linalg.lstsq(gram, regressors @ kernel.ravel(), rcond=1e-6)[0]
        kernel -= (slopes.astype(np.float32) @ regressors).reshape(kernel.shape)
    return kernel if np.linalg.norm(kernel) > 100 * _ROUNDING * size else 0 * kernel


def _levelled(kernel: Array, values: Array, stimuli: int) -> Array:
    """Give the others' eigenvectors the weight of any other direction, so that their variances cannot count."""
    diagonal = np.diag(kernel).copy()
    level = diagonal[values == 0].sum() / max(stimuli - np.count_nonzero(values), 1)
    # Among tied eigenvalues any rotation is as good, so only their mean is moved.
    ties = np.append(0, np.cumsum(np.diff(values) > _ROUNDING * values.max()))
    excess = (np.bincount(ties, diagonal) / np.bincount(ties))[ties] - level
    np.fill_diagonal(kernel, diagonal - excess * (values > 0) - level * (len(values) == stimuli))
    return kernel
