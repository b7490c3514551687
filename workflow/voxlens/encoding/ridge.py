"""Banded ridge regression, in which each voxel takes the penalties with the highest marginal likelihood.

One eigendecomposition for each mixture of the models serves all voxels and all overall penalties, with no inner folds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from voxlens.encoding.candidates import Mixture, Subset
from voxlens.encoding.centring import Centring
from voxlens.encoding.features import FoldFeatures
from voxlens.files.large import release, scratch_array
from voxlens.types import Array

EXACT_SIZE = 1000  # Larger matrices are decomposed in single precision, which is twice as fast.


@dataclass(frozen=True, eq=False)
class _Spectrum:
    """A mixture's kernel, from the smaller of its primal and dual forms."""

    eigenvalues: Array
    basis: Array  # Takes responses, or in the primal form their products with the features, to its axes.
    readout: Array  # (test stimuli, axes): takes the shrunken loadings to predictions.
    is_primal: bool


@dataclass(frozen=True, eq=False)
class _Choice:
    """Each voxel's best candidate so far, within one set of models."""

    misfit: Array
    mixture: Array
    penalty: Array  # Both by their numbers.
    loadings: Array  # (voxels, axes)


class BandedRidge:
    def __init__(
        self, features: Mapping[str, FoldFeatures], candidates: Mapping[Subset, list[Mixture]], centring: Centring
    ) -> None:
        self.features, self.candidates, self.centring = features, candidates, centring
        self._spectra: dict[Mixture, _Spectrum] = {}
        self._known = {name: each.values[centring.train] for name, each in features.items() if not each.is_wide}
        by_models: dict[Subset, list[Mixture]] = {}
        for mixture in dict.fromkeys(each for mixtures in candidates.values() for each in mixtures):
            by_models.setdefault(tuple(mixture.weights), []).append(mixture)
        for models, mixtures in by_models.items():
            if sum(features[model].width for model in models) > len(centring.train):
                self._spectra |= {mixture: self._dual(mixture) for mixture in mixtures}
            else:
                known: Array = np.hstack(
                    [self._known[model] for model in models], dtype=_precision(len(centring.train))
                )
                gram = known.T @ known
                self._spectra |= {mixture: self._primal(mixture, gram) for mixture in mixtures}

    def _dual(self, mixture: Mixture) -> _Spectrum:
        kernel = sum(weight * self.features[model].kernel for model, weight in mixture.weights.items())
        eigenvalues, eigenvectors = _decomposed(np.asarray(kernel)[self.centring.train])
        basis = _kept(eigenvectors)
        return _Spectrum(eigenvalues, basis, np.asarray(kernel)[self.centring.test] @ basis, is_primal=False)

    def _primal(self, mixture: Mixture, gram: Array) -> _Spectrum:
        features = [self.features[model] for model in mixture.weights]
        scales = np.sqrt(np.repeat([*mixture.weights.values()], [each.width for each in features])).astype(gram.dtype)
        eigenvalues, eigenvectors = _decomposed(gram * scales * scales[:, None])
        eigenvectors *= scales[:, None]
        eigenvectors /= np.sqrt(eigenvalues)
        basis, new = _kept(eigenvectors), np.hstack([each.values[self.centring.test] for each in features])
        return _Spectrum(eigenvalues, basis, new @ basis * eigenvalues, is_primal=True)

    def _choose(self, responses: Array) -> dict[Subset, _Choice]:
        """Take (training stimuli, voxels) responses."""
        voxels, squares = responses.shape[1], np.einsum("sv,sv->v", responses, responses)[:, None]
        products = {model: responses.T @ known for model, known in self._known.items()}
        choices = {}
        for subset, mixtures in self.candidates.items():
            count = max(len(self._spectra[mixture].eigenvalues) for mixture in mixtures)
            choices[subset] = _Choice(
                np.full(voxels, np.inf),
                mixture=np.zeros(voxels, int),
                penalty=np.zeros(voxels, int),
                loadings=np.zeros((voxels, count), np.float32),
            )

        for mixture, spectrum in self._spectra.items():
            seen = np.hstack([products[model] for model in mixture.weights]) if spectrum.is_primal else responses.T
            loadings = seen @ spectrum.basis
            release(spectrum.basis)
            inverses = _inverses(spectrum, mixture)
            left = np.maximum(
                squares - np.square(loadings) @ (inverses * spectrum.eigenvalues).T, 1e-7 * squares + 1e-30
            )
            # Twice the negative log likelihood, at the voxel's best variance of noise.
            misfits = self.centring.freedom * np.log(left, dtype=float)
            misfits += np.log1p(spectrum.eigenvalues / mixture.penalties[:, None]).sum(axis=1)
            penalty, misfit = misfits.argmin(axis=1), misfits.min(axis=1)
            for subset, choice in choices.items():
                if mixture in self.candidates[subset]:
                    better = np.flatnonzero(misfit < choice.misfit)
                    choice.misfit[better], choice.penalty[better] = misfit[better], penalty[better]
                    choice.mixture[better] = self.candidates[subset].index(mixture)
                    choice.loadings[better, : loadings.shape[1]] = loadings[better]
        return choices

    def _by_mixture(self, subset: Subset, choice: _Choice) -> Iterator[tuple[Array, Mixture, _Spectrum, Array]]:
        """Yield the voxels that chose each mixture, with their shrunken loadings."""
        for number in np.unique(choice.mixture):
            voxels, mixture = np.flatnonzero(choice.mixture == number), self.candidates[subset][number]
            spectrum = self._spectra[mixture]
            inverses = _inverses(spectrum, mixture)[choice.penalty[voxels]]
            yield voxels, mixture, spectrum, choice.loadings[voxels, : len(spectrum.eigenvalues)] * inverses

    def predict(self, responses: Array) -> dict[Subset, Array]:
        """Fit to the training stimuli's responses, and return each set's (test stimuli, voxels) predictions."""
        predicted = {}
        for subset, choice in self._choose(responses).items():
            predicted[subset] = np.empty((len(self.centring.test), responses.shape[1]), np.float32)
            for voxels, _, spectrum, shrunken in self._by_mixture(subset, choice):
                predicted[subset][:, voxels] = spectrum.readout @ shrunken.T
        return predicted

    def weights(self, responses: Array, subset: Subset) -> dict[str, Array]:
        """Return each model's (voxels, features) weights or, for a wide one, those of its training stimuli."""
        sizes = {model: min(self.features[model].width, len(responses)) for model in subset}
        weights = {model: np.zeros((responses.shape[1], size), np.float32) for model, size in sizes.items()}
        for voxels, mixture, spectrum, shrunken in self._by_mixture(subset, self._choose(responses)[subset]):
            if spectrum.is_primal:
                ends = np.cumsum([sizes[model] for model in mixture.weights])
                parts = np.split(shrunken * spectrum.eigenvalues @ spectrum.basis.T, ends[:-1], axis=1)
            else:
                dual = shrunken @ spectrum.basis.T
                parts = [
                    weight * (dual @ self._known[model] if model in self._known else dual)
                    for model, weight in mixture.weights.items()
                ]
            for model, part in zip(mixture.weights, parts):
                weights[model][voxels] = part
        return weights


def _inverses(spectrum: _Spectrum, mixture: Mixture) -> Array:
    """(penalties, axes)"""
    return (1 / (spectrum.eigenvalues + mixture.penalties[:, None])).astype(np.float32)


def _precision(size: int) -> type:
    return np.float64 if size <= EXACT_SIZE else np.float32


def _decomposed(gram: Array) -> tuple[Array, Array]:
    """Return the eigenvalues that are more than rounding, and their axes."""
    gram = gram.astype(_precision(len(gram)), copy=False).T  # LAPACK overwrites it, and wants it by columns.
    eigenvalues, eigenvectors = scipy.linalg.eigh(gram, overwrite_a=True, check_finite=False, driver="evd")
    first = np.searchsorted(eigenvalues, 3e-7 * eigenvalues[-1], side="right")
    return eigenvalues[first:].astype(np.float32), eigenvectors[:, first:]


def _kept(eigenvectors: Array) -> Array:
    """Copy a matrix to single precision, and a large one to disk."""
    kept = scratch_array(eigenvectors.shape[::-1]).T
    kept[:] = eigenvectors
    release(kept)
    return np.asarray(kept)
