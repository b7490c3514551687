"""Let every class count alike, in training and in scoring, however many trials it has.

Labels are (trials,), or (labellings, trials) for many permutations at once.
"""

import numpy as np

from voxlens.types import Array

UNEQUAL = 1.25  # The ratio of the commonest class to the rarest, above which weights alone are not enough.


def class_counts(labels: Array, classes: int) -> Array:
    """Count each class's trials: (..., classes)."""
    rows = labels.reshape(-1, labels.shape[-1])
    counts = np.bincount((rows + classes * np.arange(len(rows))[:, None]).ravel(), minlength=len(rows) * classes)
    return counts.reshape(*labels.shape[:-1], classes)


def trial_weights(labels: Array) -> Array:
    """Return weights with a mean of 1 and the same sum in every class."""
    counts = class_counts(labels, labels.max() + 1)
    present = np.count_nonzero(counts, axis=-1, keepdims=True)
    return labels.shape[-1] / (present * np.take_along_axis(counts, labels, axis=-1))


def class_weights(labels: Array, classes: int) -> Array:
    """Return the weights that average each class's trials: (..., trials, classes)."""
    fractions = (1 / np.maximum(class_counts(labels, classes), 1)).astype(np.float32)
    return (labels[..., None] == np.arange(classes)) * fractions[..., None, :]


def are_unequal(labels: Array) -> bool:
    counts = np.unique(labels, return_counts=True)[1]
    return bool(counts.max() > UNEQUAL * counts.min())


def halfway(means: Array) -> Array:
    """Return the offsets that put each boundary halfway between two classes' (..., classes, outputs) mean outputs."""
    for_itself = np.diagonal(means, axis1=-2, axis2=-1)
    return (means + for_itself[..., None, :] - means.mT - for_itself[..., None]).mean(axis=-1) / 2


def balanced_accuracy(true: Array, correct: Array) -> Array:
    """Return the mean, over the classes that occur, of the share of their trials that are correct."""
    return np.mean(correct * trial_weights(true), axis=-1)
