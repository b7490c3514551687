"""The noise ceiling: the share of the variance between stimuli that their repeats show to be signal."""

import numpy as np
import pandas as pd
from scipy.special import fdtri

from voxlens.encoding.design import StimulusSplit
from voxlens.means import averaging
from voxlens.types import Array

FEWEST_REPEATED = 5
RELIABLE_P = 0.01  # A score is divided by the ceiling only where the repeats agree at this level.


class Repeats:
    """The occasions on which each stimulus was shown. Trials of one occasion share noise, and so count as one.

    An occasion is a run or, if stimuli do not repeat between runs, a series of trials without another stimulus.
    """

    def __init__(self, design: StimulusSplit, times: Array) -> None:
        self.design, self._occasion = design, _numbered(design.stimulus, design.run)
        if not self._are_enough:
            order, series = np.lexsort((times, design.run)), np.empty(len(times), int)
            series[order] = np.cumsum(np.diff(self._occasion[order], prepend=-1) != 0)
            self._occasion = _numbered(design.stimulus, series)

    @property
    def _stimuli(self) -> Array:
        """Return each occasion's stimulus."""
        return self.design.stimulus[np.unique(self._occasion, return_index=True)[1]]

    @property
    def _are_enough(self) -> bool:
        return bool(np.sum(np.bincount(self._stimuli)[self.design.tested] > 1) >= FEWEST_REPEATED)

    def scatter(self, trials: Array, held: Array) -> Array:
        """Sum the squares of some stimuli's occasions around their means, from centred (trials, voxels) responses."""
        stimuli = self._stimuli
        chosen = held[stimuli]
        occasions, stimuli = averaging(self._occasion, len(stimuli))[chosen] @ trials, stimuli[chosen]
        deviations = occasions - (averaging(stimuli, len(held)) @ occasions)[stimuli]
        return np.einsum("ov,ov->v", deviations, deviations)

    def ceiling(self, scatter: Array, squares: Array) -> tuple[Array, Array]:
        """Return each voxel's ceiling, and whether it is reliably above zero. `squares` are of the stimuli's means.

        It is not cut at zero, or a region of noise would get a ceiling from the voxels that were lucky.
        """
        if not self._are_enough:
            return np.full(len(squares), np.nan), np.zeros(len(squares), bool)
        stimuli, tested = self._stimuli, self.design.tested
        fractions = np.bincount(self._occasion) / np.bincount(self.design.stimulus)[stimuli]
        between, within = tested.sum() - 1, tested[stimuli].sum() - tested.sum()
        noise = np.square(fractions[tested[stimuli]]).sum() * scatter / within / squares
        # The inverse of a sum of squares is too large on average, by a known factor.
        return 1 - noise * (between - 1) / (between + 1), noise * fdtri(between, within, 1 - RELIABLE_P) < 1


def _numbered(*columns: Array) -> Array:
    return pd.MultiIndex.from_arrays(columns).factorize()[0]
