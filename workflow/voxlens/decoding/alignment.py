"""Functional alignment by a deterministic shared response model (Chen et al. 2015)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from voxlens.errors import InputError
from voxlens.types import Array

_ITERATIONS = 20


def align(known: Mapping[str, pd.DataFrame], new: Mapping[str, pd.DataFrame], features: int) -> dict[str, Array]:
    """Return each subject's orthonormal (voxels, features) basis, from mean responses indexed by stimulus.

    The known subjects define the shared response. New subjects are rotated onto it, and do not change it.
    """
    stimuli = sorted(set.intersection(*(set(means.index) for means in [*known.values(), *new.values()])))
    if len(stimuli) < 3:
        raise InputError("Alignment needs three stimuli or more that every subject saw in the runs it may use.")
    centred = {name: (m.loc[stimuli] - m.loc[stimuli].mean()).to_numpy(float) for name, m in {**known, **new}.items()}
    # Rotations only matter within each subject's span of responses, which has no more dimensions than stimuli.
    compact = [np.linalg.qr(centred[name].T).R.T for name in known]
    vectors, singular_values, _ = np.linalg.svd(np.hstack(compact), full_matrices=False)
    shared = (vectors * singular_values)[:, : min(features, len(stimuli) - 1, *(means.shape[1] for means in compact))]
    for _ in range(_ITERATIONS):
        shared = np.mean([means @ procrustes(means, shared) for means in compact], axis=0)
    return {name: procrustes(means, shared).astype(np.float32) for name, means in centred.items()}


def procrustes(source: Array, target: Array) -> Array:
    """Return the orthonormal columns that carry the source closest to the target."""
    left, _, right = np.linalg.svd(source.T @ target, full_matrices=False)
    return left @ right
