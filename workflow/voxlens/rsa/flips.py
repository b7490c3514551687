"""One person's null of a semipartial correlation: random signs for the eigenvectors of the other models.

If voxels read those models' features through exchangeable weights, such a flip leaves the distribution of the brain RDM
as it is. A shuffle of the stimuli would destroy their structure, and report effects that are not there.
"""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.rsa.design import gower
from voxlens.rsa.semipartial import Semipartial
from voxlens.stats.draws import sign_flips
from voxlens.types import Array

DOMINATING = 0.25  # The share of a brain RDM's variance from which the other models' leading eigenvectors are damped.


class Flips:
    """Weights are float32 (draws, pairs), with the data first. They leave out the part that no flip changes."""

    def __init__(self, semipartial: Semipartial, contrasts: Array, draws: int, rng: np.random.Generator) -> None:
        self.semipartial = semipartial
        self._values, self._vectors = _eigenvectors(semipartial.others, contrasts)
        # Flipping every sign changes nothing, so the first stays.
        self._signs = np.pad(sign_flips(len(self._values) - 1, draws, rng), ((0, 0), (1, 0)), constant_values=1)
        self.weights = self._flipped(self._in_eigenbasis(semipartial.weights))
        self.fixed = (semipartial.weights - self.weights[0]).astype(np.float32)
        self.fixed_signs = np.append(1, rng.choice([-1, 1], len(self.weights) - 1)).astype(np.float32)
        self._span = semipartial.span.astype(np.float32)

    def dominated(self, rdms: Array) -> Array:
        """Find the standardised RDMs in which the other models are so strong that they make `partial` noisy."""
        if len(self.weights) == 1:
            return np.empty(0, int)
        return np.flatnonzero(np.square(rdms @ self._span).sum(axis=1) > DOMINATING)

    @cached_property
    def damped(self) -> Array:
        """The same flips of weights that avoid the leading eigenvectors, whose chance readout is most of that noise."""
        gains = 1 / np.sqrt(1 + 10 * self._values / self._values.mean())
        kernel = self._in_eigenbasis(self.semipartial.weights) * np.outer(gains, gains)
        weights = self.semipartial.remainder(squareform(self._vectors @ kernel @ self._vectors.T, checks=False))
        return self._flipped(self._in_eigenbasis(weights))

    def _in_eigenbasis(self, weights: Array) -> Array:
        return self._vectors.T @ squareform(weights) @ self._vectors

    def _flipped(self, kernel: Array) -> Array:
        np.fill_diagonal(kernel, 0)
        upper = np.flatnonzero(~np.tri(len(self._vectors), dtype=bool))
        if np.linalg.norm(kernel) < 1e-4:
            return np.zeros((1, len(upper)), np.float32)
        vectors, kernel = self._vectors.astype(np.float32), kernel.astype(np.float32)
        weights = np.empty((len(self._signs), len(upper)), np.float32)
        for row, sign in zip(weights, self._signs):
            flipped = vectors * sign
            row[:] = (flipped @ kernel @ flipped.T).take(upper)
        # A flip moves some weight onto the diagonal, which no RDM has. Left shorter, the draws would vary too little.
        lengths = np.sqrt(np.einsum("dp,dp->d", weights, weights))
        weights *= np.maximum(lengths[0] / lengths.clip(min=1e-12), 1)[:, None]
        return weights


def _eigenvectors(rdms: list[Array], contrasts: Array) -> tuple[Array, Array]:
    """Decompose the models' summed kernels: (directions,) eigenvalues, and (stimuli, directions) vectors."""
    kernels = [contrasts.T @ gower(rdm) @ contrasts for rdm in rdms]
    values, vectors = np.linalg.eigh(sum((k / np.trace(k) for k in kernels), start=1e-12 * np.eye(contrasts.shape[1])))
    vectors = contrasts @ vectors
    # Among tied eigenvalues any rotation is as good, and rounding would choose one. A fixed draw chooses instead.
    probes = np.random.default_rng(0).normal(size=vectors.shape)
    for tied in np.split(np.arange(len(values)), np.flatnonzero(np.diff(values) > 1e-8 * values.max()) + 1):
        if len(tied) > 1:
            span = vectors[:, tied]
            vectors[:, tied] = span @ np.linalg.qr(span.T @ probes[:, tied])[0]
    return values.clip(min=0), vectors
