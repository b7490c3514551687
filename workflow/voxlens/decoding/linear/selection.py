"""Rank voxels within a training set, and choose how many to keep."""

import numpy as np
import pandas as pd
from numba import njit
from scipy.linalg import cho_solve
from scipy.sparse import csr_array

from voxlens.decoding.balance import trial_weights
from voxlens.decoding.linear.method import COUNTS
from voxlens.means import group_means
from voxlens.types import Array


class Ranking:
    """Scores the voxels of a (trials, voxels) array on some of its trials, for any labelling of them."""

    def __init__(self, responses: Array, used: Array, method: str, runs: Array) -> None:
        self.responses, self.used, self.method, self.runs = responses, np.flatnonzero(used), method, runs
        weights = used.astype(np.float32)
        self._centre = (weights @ responses) ** 2 / np.float32(used.sum())
        self._total = np.maximum(np.einsum("t,tv,tv->v", weights, responses, responses) - self._centre, 1e-6)

    def scores(self, labels: Array, stimuli: Array) -> Array:
        if self.method == "stability":
            return stability(self.responses[self.used], stimuli[self.used], self.runs[self.used])
        # The share of variance between classes, which rises with F.
        known = labels[self.used]
        fractions = (np.bincount(known)[known] ** -0.5).astype(np.float32)
        sums = csr_array((fractions, (known, self.used)), shape=(known.max() + 1, len(labels))) @ self.responses
        return (np.einsum("cv,cv->v", sums, sums) - self._centre) / self._total

    def is_defined(self, labels: Array) -> bool:
        """Is there a second trial of any class for the F-test, or a second run for stability?"""
        if self.method == "stability":
            return len(np.unique(self.runs[self.used])) > 1
        return len(self.used) > len(np.unique(labels[self.used]))

    def best(self, labels: Array, stimuli: Array, count: int) -> Array:
        """Return the highest-scoring voxels, the best first."""
        losses = -self.scores(labels, stimuli)
        top = np.argpartition(losses, count - 1)[:count]
        return top[np.argsort(losses[top], kind="stable")]


def stability(responses: Array, stimuli: Array, runs: Array) -> Array:
    """Mitchell's stability: the mean correlation, over pairs of runs, of a voxel's responses to the stimuli."""
    stimuli, count = pd.factorize(stimuli)[0], len(np.unique(runs))
    total = np.zeros((stimuli.max() + 1, responses.shape[1]), np.float32)
    with_itself = np.zeros(responses.shape[1], np.float32)
    for run in np.unique(runs):
        profile = group_means(responses, np.where(runs == run, stimuli, -1), stimuli.max() + 1)
        shown = np.unique(stimuli[runs == run])
        profile[shown] -= profile[shown].mean(axis=0)  # A stimulus that the run lacks adds nothing.
        profile /= np.maximum(np.linalg.norm(profile, axis=0), 1e-12)
        total += profile
        with_itself += np.square(profile).sum(axis=0)
    return (np.square(total).sum(axis=0) - with_itself) / max(count * (count - 1), 1)


def choose_count(voxels: Array, full_gram: Array, rankings: list[Ranking], labels: Array, stimuli: Array) -> int:
    """Return the number of voxels with which a ridge classifier does best on the inner folds.

    Each ranking stands for one inner fold, and validates on the trials it did not use. Ridge regression has a closed
    form on a Gram matrix that grows with the count, which makes it affordable to repeat this for every permutation.
    """
    counts = [count for count in COUNTS if count < len(voxels)]
    if not counts or not rankings:
        return len(voxels)
    correct = np.zeros(len(counts) + 1)
    for ranking in rankings:
        ranked = voxels[ranking.best(labels, stimuli, counts[-1])]
        gram = np.zeros_like(full_gram)
        for position, (start, end) in enumerate(zip([0, *counts], counts)):
            gram += ranked[start:end].T @ ranked[start:end]
            correct[position] += _ridge_hits(gram, ranking.used, labels)
        correct[-1] += _ridge_hits(full_gram, ranking.used, labels)
    return [*counts, len(voxels)][correct.argmax()]


def _ridge_hits(gram: Array, train: Array, labels: Array) -> float:
    """Count the held-out trials that are classified rightly, with every class weighing the same."""
    weights, held = trial_weights(labels), np.setdiff1d(np.arange(len(labels)), train, assume_unique=True)
    # Each class's target is scaled by its rarity, so that its output is the evidence for it and not its frequency.
    targets = (np.eye(labels.max() + 1)[labels[train]] * trial_weights(labels[train])[:, None]).astype(np.float32)
    prior, columns = targets.mean(axis=0), gram.take(train, axis=1)
    system = columns[train]
    system.flat[:: len(train) + 1] += np.trace(system) / len(train) + 1e-6
    scores = columns[held] @ cho_solve((_cholesky(system).T, False), targets - prior, check_finite=False) + prior
    return float(weights[held] @ (scores.argmax(axis=1) == labels[held]))


@njit(nogil=True, cache=True)
def _cholesky(system: Array) -> Array:
    """Factorise in single precision, which NumPy does not, while other threads run, which SciPy does not allow."""
    return np.linalg.cholesky(system)
