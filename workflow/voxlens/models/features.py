"""Stream the features of many images to disk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from voxlens.errors import InputError
from voxlens.files.names import stimulus_name
from voxlens.files.storage import FORMAT_VERSION, atomic
from voxlens.models.images import Picture
from voxlens.parallel import in_threads
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Features:
    values: Array
    quantisation_error: float = np.nan


Extractor = Callable[[Picture], Features]


def extracted(images: Sequence[Picture], extract: Extractor, threads: int | None = None) -> Iterator[Features]:
    for row, features in enumerate(in_threads(extract, images, threads, "images")):
        if not np.isfinite(features.values).all() or np.ptp(features.values) == 0:
            raise InputError(f"{images[row]} gives this model no features. Remove it, and exclude its trials.")
        yield features


def write_features(path: PathLike, images: Sequence[Picture], extract: Extractor, threads: int | None = None) -> None:
    """Write `stimuli`, `features` and `quantisation_error` to an HDF5 file, holding a few images at a time."""
    with atomic(path) as partial, h5py.File(partial, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file["stimuli"] = [stimulus_name(Path(str(image)).name) for image in images]
        errors = []
        for row, features in enumerate(extracted(images, extract, threads)):
            file.require_dataset("features", (len(images), features.values.size), "f4")[row] = features.values.ravel()
            errors.append(features.quantisation_error)
        file["quantisation_error"] = errors
