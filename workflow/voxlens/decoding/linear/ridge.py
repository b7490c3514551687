"""Ridge regression, on a number or on the classes' indicators.

Its held-out outputs are one matrix times the targets, and the matrix does not depend on them. So every permutation is
a column of one product.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from voxlens.costs import FLOP, Cost, Size
from voxlens.decoding.balance import are_unequal, class_weights, halfway
from voxlens.decoding.decoder import Centre, Effort, Relabellings, Tested
from voxlens.decoding.folds import INNER_FOLDS, Fold
from voxlens.decoding.linear.decoder import LinearDecoder, refuse_too_many
from voxlens.decoding.preparation import prepared_fold
from voxlens.decoding.sample import Sample
from voxlens.options import planning
from voxlens.types import Array

PENALTY = 0.3


class RidgeDecoder(LinearDecoder):
    effort: ClassVar[float] = 0.3
    span_slack: ClassVar[int] = 4  # Its solver takes the smaller of the two forms itself.

    kind: Literal["ridge"] = "ridge"
    penalty: float = Field(default=PENALTY, gt=0)
    """The penalty per voxel: scikit-learn's `alpha` is this times the number of voxels."""
    select: Literal["anova", "stability", "none"] = "none"
    """Ranks voxels by F-test, or by stability across runs."""
    centre: Centre = "auto"
    """Centres each run on its own mean; `auto` does where the runs are balanced."""

    @property
    def ridge_penalty(self) -> float | None:
        return self.penalty if self.select == "none" and not self.align and not self.components else None

    def is_slow(self, trials: int, subjects: int) -> bool:
        return not self.ridge_penalty and super().is_slow(trials, subjects)

    def solve(self, features: Array, labels: Array, dimensions: int) -> tuple[Array, Array]:
        mean, targets = features.mean(axis=0), _targets(labels, labels.max() + 1)
        centred, alpha = features - mean, self.penalty * dimensions
        if centred.shape[1] < len(centred):
            weights = _solve(centred.T @ centred, centred.T @ targets, alpha)
        else:
            weights = centred.T @ _solve(centred @ centred.T, targets, alpha)
        return weights, -mean @ weights

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        if not self.ridge_penalty:
            yield from super().test(sample, folds, effort)
            return
        refuse_too_many(len(sample.labels))
        for fold in folds:
            train, test = prepared_fold(sample, fold)
            inner = fold.inner() if are_unequal(sample.labels[fold.train]) else []
            inner_hats = [(held, hat(train[~held], train[held], self.penalty)) for held in inner]
            scores = partial(_scores, sample, fold, hat(train, test, self.penalty), inner_hats)
            yield Tested.at_once(scores, sample, voxels=train.shape[1])

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        if not self.ridge_penalty:
            return super().cost(size, folds, refits, unequal)
        solving = size.fold_seconds + FLOP * min(size.trials, size.voxels) ** 3 / 2
        permuting = refits * size.trials * size.classes * (2e-8 * folds + FLOP * size.trials)
        seconds = (1 + 0.7 * INNER_FOLDS * unequal) * (folds * solving + permuting)
        return Cost(4.5 * size.megabytes + 2e-5 * size.trials**2, seconds)

    @planning
    def describe_solver(self) -> str:
        return f"ridge regression (a penalty of {self.penalty:g} per voxel)"


def hat(train: Array, test: Array, penalty: float) -> Array:
    """Return the (test, train) matrix that turns training targets into predictions, less the targets' mean."""
    mean, alpha = train.mean(axis=0), penalty * train.shape[1]
    train, test = train - mean, test - mean
    if train.shape[1] < len(train):
        return (train @ _solve(train.T @ train, test.T, alpha)).T.astype(np.float32)
    return _solve(train @ train.T, train @ test.T, alpha).T.astype(np.float32)


def _solve(gram: Array, right: Array, alpha: float) -> Array:
    return np.linalg.solve(gram + alpha * np.eye(len(gram)), right)


def _targets(labels: Array, classes: int) -> Array:
    """Scale each class's indicator by its rarity, so that its output is the evidence for it and not its frequency."""
    return class_weights(labels, classes) * np.float32(labels.shape[-1] / classes)


def _scores(
    sample: Sample, fold: Fold, outer: Array, inner: list[tuple[Array, Array]], relabellings: Relabellings
) -> Array:
    """Return (labellings, test trials, classes) outputs. Given inner folds, boundaries move as in `LinearFold`."""
    labels, classes = sample.labels[relabellings.orders[:, fold.train]], len(sample.classes)
    scores = outer @ _targets(labels, classes)
    if not inner:
        return scores
    unseen = np.empty((*labels.shape, classes), np.float32)
    for held, matrix in inner:
        unseen[:, held] = matrix @ _targets(labels[:, ~held], classes)
    means = class_weights(labels, classes).mT @ (unseen - unseen.mean(axis=1, keepdims=True))
    return scores + halfway(means)[:, None]
