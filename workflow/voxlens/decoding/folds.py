"""Which trials train and which test, and which labels may trade places under the null."""

from dataclasses import dataclass, field

import numpy as np

from voxlens.types import Array

INNER_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Fold:
    train: Array
    test: Array
    groups: Array  # For each training trial, the group that an inner fold keeps whole.
    calibration: Array = field(default_factory=lambda: np.empty(0, int))  # A new subject's trials for alignment.

    @classmethod
    def holding_out(cls, held: Array, groups: Array) -> "Fold":
        """Test the marked trials, and train on the others. `groups` has an entry for every trial."""
        return cls(np.flatnonzero(~held), np.flatnonzero(held), groups[~held])

    def inner(self) -> list[Array]:
        """Return masks over the training trials, each the validation part of one inner fold."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        if not groups.any():
            groups = np.random.default_rng(0).permutation(len(groups))
        return [groups % INNER_FOLDS == part for part in range(min(INNER_FOLDS, groups.max() + 1))]


@dataclass(frozen=True, eq=False)
class Split:
    folds: list[Fold]
    units: Array  # For each trial, the held-out unit that intervals resample.
    items: Array  # Trials of one item keep one label when labels are permuted,
    blocks: Array  # and items trade labels only within their block.
    # Where whole stimuli are the items and classes come together, a result must also beat this second null.
    stretches: Array | None = None
    scans: Array | None = None  # Within which stretches trade labels.
    by_stimulus: bool = False
    leaks: bool = False  # Whether test trials share noise with neighbours of their class in training.
    withheld: str | None = None  # Why no p-value can be given.
