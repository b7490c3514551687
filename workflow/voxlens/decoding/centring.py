"""Centre each run on its own mean. It uses no label, and is the one step that sees test trials."""

import numpy as np

from voxlens.decoding.sample import Sample
from voxlens.means import group_means
from voxlens.types import Array

# A run's mean holds the patterns of its classes, so its mix of them must be close to the usual one. The distance is the
# share of its trials that would have to change class.
MEAN_IMBALANCE, WORST_IMBALANCE = 0.1, 0.25
BETWEEN_RUNS = 0.2  # The share of a numeric target's variance that may lie between runs.


def centred(sample: Sample) -> Sample:
    """Subtract the mean of each subject's run or, in a cross-decoding, of each side of it."""
    parts = _parts(sample)
    return sample.with_responses(sample.responses - group_means(sample.responses, parts, parts.max() + 1)[parts])


def runs_are_balanced(sample: Sample) -> bool:
    parts = _parts(sample)
    if np.bincount(parts).min() < 2:
        return False
    target = sample.values[:, None] if sample.numeric else np.eye(len(sample.classes))[sample.labels]
    in_run, usual = (group_means(target, by, by.max() + 1)[by] for by in (parts, sample.people))
    if sample.numeric:
        return bool(np.square(in_run - usual).sum() <= BETWEEN_RUNS * np.square(target - usual).sum())
    imbalance = np.abs(in_run - usual).sum(axis=1) / 2
    return bool(imbalance.mean() <= MEAN_IMBALANCE and imbalance.max() <= WORST_IMBALANCE and in_run.max() < 0.999)


def _parts(sample: Sample) -> Array:
    scans = sample.people * (sample.runs.max() + 1) + sample.runs
    return np.unique(2 * scans + np.asarray(sample.trials.get("side", 0)), return_inverse=True)[1]
