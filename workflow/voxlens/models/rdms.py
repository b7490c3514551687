"""RDMs of features."""

from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np

from voxlens import limits
from voxlens.errors import InputError, listing
from voxlens.files.matrices import RDM
from voxlens.files.names import ALL, Wanted
from voxlens.parallel import blocks
from voxlens.types import PathLike


def feature_rdm(
    listed: Sequence[str], features: Any, distance: str = "correlation", source: object = "", wanted: Wanted = ALL
) -> RDM:
    """Compare the rows of a (stimuli, features) array, which may be on disk: it is read a band of columns at a time."""
    rows = wanted.among(listed)
    stimuli, count, width = [listed[row] for row in rows], len(rows), features.shape[1]
    limits.refuse_above(limits.RSA_STIMULI, count, source, "stimuli", "Keep only those that were shown.")
    if not stimuli:
        raise InputError(f"{source} has none of the stimuli that are analysed. Check its names.")
    offset, scale = np.zeros((count, 1)), np.ones((count, 1))
    if distance == "correlation":
        if width < 3:
            raise InputError(f"{source} has {width} features, too few to correlate. Set `distance: euclidean`.")
        for place, row in enumerate(rows):
            values = np.asarray(features[row], float)
            offset[place], scale[place] = values.mean(), values.std()
        if (flat := scale.ravel() <= 1e-12 * np.abs(offset.ravel())).any():
            raise InputError(
                f"{source} gives {listing(np.array(stimuli)[flat])} the same value for every feature, "
                "which has no correlation. Set `distance: euclidean`."
            )
        scale = scale * np.sqrt(2)
    gram = np.zeros((count, count))
    for band in blocks(width, 20_000_000 // len(listed)):
        values = (features[:, band][rows] - offset) / scale
        values -= values.mean(axis=0)
        gram += values @ values.T
    square = (np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(min=0) / width
    return RDM(list(stimuli), square, str(source))


def stored_rdm(path: PathLike, distance: str, source: object, wanted: Wanted = ALL) -> tuple[RDM, float | None]:
    """Return the RDM of a features file, and its images' mean quantisation error if the model has one."""
    with h5py.File(path) as file:
        rdm = feature_rdm(list(file["stimuli"].asstr()), file["features"], distance, source, wanted)
        error = float(np.mean(file["quantisation_error"]))
    return rdm, None if np.isnan(error) else error
