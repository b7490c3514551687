"""Tell from two images of one head whether it lies in the same voxels in both."""

from collections.abc import Sequence

import numpy as np
import scipy

from voxlens.errors import InputError, reading
from voxlens.spaces.nifti import open_image
from voxlens.types import Array, PathLike

ALIKE = 0.5  # The correlation of fine detail from which two images show the same anatomy.


def refuse_displaced(paths: Sequence[PathLike], fix: str) -> None:
    """Compare the first volumes of images on one grid. That finds shifts of over half a voxel, but no pure rotation."""
    first = _detail(paths[0])
    alike = max(ALIKE, 6 / (1 + np.count_nonzero(first)) ** 0.5)  # Few voxels can agree by luck.
    for path in paths[1:]:
        spectrum = np.fft.rfftn(first) * np.fft.rfftn(_detail(path)).conj()
        by_shift = np.fft.irfftn(spectrum, first.shape, axes=(0, 1, 2))
        if by_shift.max() > max(alike, by_shift[0, 0, 0] + 0.01):
            raise InputError(f"The head lies elsewhere in {path} than in {paths[0]}, so they are not aligned. {fix}")


def _detail(path: PathLike) -> Array:
    """Return an image's edges, scaled to unit length."""
    image = open_image(path)
    with reading(path, "a NIfTI image"):
        values = np.nan_to_num(np.asarray(image.dataobj[..., *[0] * (len(image.shape) - 3)], np.float32))
    detail = values - scipy.ndimage.uniform_filter(values, 5)
    return detail / max(float(np.linalg.norm(detail)), 1e-30)
