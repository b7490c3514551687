"""What the leave-two-words-out test needs of a design."""

import numpy as np
import pandas as pd

from voxlens import limits
from voxlens.errors import InputError, listing
from voxlens.files.matrices import read_features
from voxlens.files.names import Wanted, positions
from voxlens.types import Array, PathLike


def word_features(trials: pd.DataFrame, source: PathLike) -> tuple[Array, Array]:
    """Return the stimuli and their unit-length features from a file, or say why the test cannot run."""
    words, features = read_features(source, wanted=Wanted(only=set(trials["stimulus"].str.casefold())))
    shown = pd.crosstab(trials["stimulus"], trials["run"])
    limits.refuse_above(limits.PAIR_STIMULI, len(shown), "The leave-two-out test", "stimuli", "Choose `classes`.")
    if shown.shape[1] < 2 or len(shown) < 5 or not shown.all(axis=None):
        raise InputError("The leave-two-out test needs five stimuli or more, each in every one of at least two runs.")
    stimuli = shown.index.to_numpy()
    values = np.asarray(features[positions(stimuli, words, source, "row")], float)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    if values.shape[1] < 2 or not lengths.all():
        raise InputError(f"{source} needs two features or more, not all zero: {listing(stimuli[lengths[:, 0] == 0])}")
    return stimuli, values / lengths
