"""The pairwise matching of Mitchell et al. (2008)."""

from collections.abc import Sequence

import numpy as np

from voxlens.types import Array


def matched(cosines: Array | Sequence[Sequence[Array]]) -> Array:
    """Score pairs of stimuli from `cosines[i][j]`, that of the ith's predicted pattern with the jth's observed one.

    A pair counts 1 if the true matching has the larger sum, and a half in a tie, as of stimuli with equal features.
    """
    margin = cosines[0][0] + cosines[1][1] - cosines[0][1] - cosines[1][0]
    return np.where(np.abs(margin) < 1e-5, 0.5, margin > 0)
