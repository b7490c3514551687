"""Upright SIFT descriptors on a regular grid."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

from voxlens.types import Array

MIN_CONTRAST = 0.002  # A patch with a weaker mean gradient, per pixel and of the grey range, describes only noise.
_BIN_PER_BLUR = 6  # Lowe's 3 suits keypoints; on a dense grid, less blur describes scenes better.
_CLIP = np.float32(0.2)


def dense_sift(grey: Array, step: int, sizes: Sequence[int], backend: str = "voxlens") -> tuple[Array, Array]:
    """Return unit-length descriptors, (n, 128), and their frames as row, column and bin size, (n, 3).

    A descriptor spans 4 × 4 bins of `size` pixels. Patches without contrast are left out.
    """
    found = [_one_scale(grey, step, size, backend) for size in sizes]
    return np.concatenate([descriptors for descriptors, _ in found]), np.concatenate([frames for _, frames in found])


def _one_scale(grey: Array, step: int, size: int, backend: str) -> tuple[Array, Array]:
    rows, columns = (np.arange(2 * size, length - 2 * size, step) for length in grey.shape)
    centres = np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1).reshape(-1, 2)
    # The image comes with a blur of half a pixel.
    planes, magnitude = _orientation_planes(_blur(grey, size / _BIN_PER_BLUR, 0.5))
    contrast = cv2.blur(magnitude, (4 * size + 1, 4 * size + 1))
    centres = centres[contrast[centres[:, 0], centres[:, 1]] > MIN_CONTRAST]
    frames = np.column_stack([centres, np.full(len(centres), size)])
    if backend == "opencv":
        return opencv_sift(grey, centres, size), frames
    # Sharing each gradient linearly between neighbouring bins is a convolution with a triangle.
    triangle = (1 - np.abs(np.arange(1 - size, size)) / size).astype(np.float32)
    binned = cv2.sepFilter2D(planes, -1, triangle, triangle, borderType=cv2.BORDER_CONSTANT)
    bins = np.arange(4) - 1.5
    window = np.exp(-(bins[:, None] ** 2 + bins**2) / 8).astype(np.float32)
    return _assemble(binned, centres, np.floor(bins * size).astype(np.int64), window), frames


def opencv_sift(grey: Array, centres: Array, size: int) -> Array:
    """OpenCV's descriptors for the same geometry, except that bins under 10 pixels get more blur than ours."""
    if not len(centres):
        return np.empty((0, 128), np.float32)
    # OpenCV itself blurs to 1.6 pixels, and makes a bin 1.5 times the keypoint's size.
    image = np.round(255 * _blur(grey, size / _BIN_PER_BLUR, 1.6).clip(0, 1)).astype(np.uint8)
    points = [cv2.KeyPoint(column, row, size / 1.5, 0) for row, column in centres.tolist()]
    descriptors = cv2.SIFT.create().compute(image, points)[1]
    return descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True).clip(min=1)


def _blur(grey: Array, wanted: float, present: float) -> Array:
    return cv2.GaussianBlur(grey, (0, 0), np.sqrt(wanted**2 - present**2)) if wanted > present else grey


def _orientation_planes(grey: Array) -> tuple[Array, Array]:
    down, right = np.gradient(grey)
    magnitude = np.sqrt(down**2 + right**2)
    return _spread(magnitude, np.arctan2(-down, right) * np.float32(4 / np.pi) + 8), magnitude


@njit(nogil=True, cache=True)
def _spread(magnitude: Array, orientation: Array) -> Array:
    """Share each gradient between its two nearest of eight orientations: (height, width, 8)."""
    planes = np.zeros((*magnitude.shape, 8), np.float32)
    for row in range(magnitude.shape[0]):
        for column in range(magnitude.shape[1]):
            lower = int(orientation[row, column])
            fraction = (orientation[row, column] - lower) * magnitude[row, column]
            planes[row, column, lower & 7] = magnitude[row, column] - fraction
            planes[row, column, (lower + 1) & 7] = fraction
    return planes


@njit(nogil=True, cache=True, fastmath=True)
def _assemble(binned: Array, centres: Array, offsets: Array, window: Array) -> Array:
    """Read the 16 bins around each centre, then normalise, clip and normalise again."""
    descriptors = np.empty((len(centres), 128), np.float32)
    for index in range(len(centres)):
        values = descriptors[index]
        for i in range(4):
            for j in range(4):
                cell = binned[centres[index, 0] + offsets[i], centres[index, 1] + offsets[j]]
                for k in range(8):
                    values[32 * i + 8 * j + k] = cell[k] * window[i, j]
        for ceiling in (_CLIP, np.float32(1)):
            squares = np.float32(1e-30)
            for k in range(128):
                squares += values[k] * values[k]
            scale = np.float32(1) / np.sqrt(squares)
            for k in range(128):
                values[k] = min(values[k] * scale, ceiling)
    return descriptors
