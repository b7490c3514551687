"""Responses without their runs' offsets, as uncorrelated values that each still belong to one stimulus."""

import numpy as np
import scipy

from voxlens.encoding.design import StimulusSplit, separate_sets
from voxlens.types import Array


class Residuals:
    """Theil's (1965) residuals. Plain ones are correlated through the means that they lost, so their signs cannot flip.

    One stimulus is given up for each mean that is taken out.
    """

    def __init__(self, design: StimulusSplit) -> None:
        self._means = _means_of(design).astype(np.float32)
        pivots = scipy.linalg.qr(_favouring_first(self._means).T, mode="r", pivoting=True)[1]
        self.kept = np.sort(pivots[self._means.shape[1] :])  # The stimuli that the residuals belong to.
        self._axes, lengths, _ = np.linalg.svd(self._means[self.kept].astype(float), full_matrices=False)
        self._stretch = np.float32(self._axes * (1 / np.sqrt(1 - lengths**2) - 1))

    def __call__(self, values: Array) -> Array:
        """Map (stimuli, columns) to (kept, columns)."""
        plain = values[self.kept] - self._means[self.kept] @ (self._means.T @ values)
        return plain + self._stretch @ (np.float32(self._axes.T) @ plain)


def _means_of(design: StimulusSplit) -> Array:
    """Return an orthonormal basis of the differences between stimuli that offsets can pose as: (stimuli, means)."""
    count = len(design.stimuli)
    fractions = np.zeros((count, design.run.max() + 1))
    np.add.at(fractions, (design.stimulus, design.run), 1 / np.bincount(design.stimulus)[design.stimulus])
    basis = scipy.linalg.orth(np.column_stack([fractions, design.tested]), rcond=1e-9)
    if 2 * basis.shape[1] <= count:
        return basis
    # So many runs would leave nothing. The responses have lost their runs' means already, which then has to do.
    sets = separate_sets(design.stimulus, design.run)
    return scipy.linalg.orth(np.column_stack([sets[:, None] == np.unique(sets), design.tested]).astype(float))


def _favouring_first(rows: Array) -> Array:
    """Stimuli of one run tie as pivots, and rounding should not choose among them."""
    return rows * np.linspace(1.01, 1, len(rows))[:, None]
