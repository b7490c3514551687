"""Which runs each stimulus was shown in, and what their offsets put into an RDM."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import pdist

from voxlens.means import group_means
from voxlens.types import Array


class Membership:
    def __init__(self, runs: Array) -> None:
        """`runs` is (stimuli, runs), the share of each stimulus's trials in each run."""
        # Stimuli of one block were measured in the same runs, so they may trade places.
        self.blocks = np.unique(runs.round(9), axis=0, return_inverse=True)[1]
        self.rdm = pdist(runs, "sqeuclidean") if self.blocks.any() else None

    @property
    def can_shuffle(self) -> bool:
        """Do enough stimuli share their runs?"""
        return bool(2 * (self.blocks.max() + 1) <= len(self.blocks))

    @cached_property
    def _kinds_of_pairs(self) -> Array:
        low, high = np.sort(self.blocks[np.array(np.triu_indices(len(self.blocks), 1))], axis=0)
        return np.unique(low * len(self.blocks) + high, return_inverse=True)[1]

    def within_blocks(self, rdms: Array) -> Array:
        """Remove what no shuffle changes: the mean of the pairs within each block, and between each two."""
        kind, centred = self._kinds_of_pairs, rdms - rdms.mean(axis=-1, keepdims=True)
        return centred - group_means(centred.T, kind, kind.max() + 1)[kind].T

    def removed_from(self, rdms: Array) -> Array:
        """Regress run membership out of (RDMs, pairs), which keep their means."""
        if self.rdm is None or np.ptp(self.rdm) < 1e-9:
            return rdms
        if self.can_shuffle:
            return self.within_blocks(rdms) + rdms.mean(axis=1, keepdims=True)
        centred = self.rdm - self.rdm.mean()
        return rdms - np.outer(rdms @ centred / (centred @ centred), centred)
