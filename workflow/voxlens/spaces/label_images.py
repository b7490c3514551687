"""Recover what a mask or an atlas meant, after a tool has interpolated or scaled its values."""

from itertools import product
from typing import Any

import numpy as np
import scipy

from voxlens.errors import InputError
from voxlens.types import Array

_MOST_RINGING = 0.35  # How far splines overshoot an edge, as a share of its height.
_SMALL_REGION = 1000  # Voxels, with its fringe. Interpolation may leave such a region no plateau.
USE_ORIGINAL = "Give the original atlas, on any grid, or resample it by nearest neighbour."
_REACH = 2  # Voxels, from an atlas's blurred border to the inside of the regions that meet there.


def without_negative_codes(values: Array) -> Array:
    """Set codes such as -1, which mean outside, to zero. The negative values of a statistic are no whole numbers."""
    negative = values[values <= -0.5]
    are_codes = negative.size and np.mean(np.abs(negative - negative.round()) < 0.01) > 0.5
    return values.clip(min=0) if are_codes else values


def marked_in(marks: Any) -> Array:
    """Read a plain array as a mask."""
    return without_negative_codes(np.nan_to_num(np.asarray(marks, np.float32))) != 0


def as_mask(values: Array) -> Array:
    """Cut a blurred or probabilistic mask at half its height. In any other image, all that is not zero counts."""
    values = without_negative_codes(values)
    top, bottom = values.max(), values.min()
    if is_probability(values):
        return values >= 0.5
    nonzero = _not_background(values)
    if top <= 0 or bottom < -_MOST_RINGING * top or not _has_ramps(values, nonzero):
        return nonzero
    sizes = np.abs(values[nonzero]) / top
    if sizes.min() > 0.13 and len(np.unique(sizes)) > 30:  # A thresholded map has many values, and none near zero.
        return nonzero
    if bottom < -0.01 * top and np.mean(sizes < 0.1) > 0.3:  # A spline's ripples.
        height = np.quantile(values[values > top / 2], 0.6)
        return values >= next((usual for usual in (1, 100, 255) if abs(height / usual - 1) < 0.15), height) / 2
    if 0.5 < top <= 1 + _MOST_RINGING:
        return values >= 0.5
    fades = np.median(sizes) < 0.3  # Unlike a skull-stripped image, most of which is bright.
    if fades and 50 < top <= 100.1:
        return values >= 50
    has_plateau = np.mean(sizes > 0.999) > 0.05
    return values >= top / 2 if has_plateau or (fades and len(sizes) <= _SMALL_REGION) else nonzero


def is_probability(values: Array) -> bool:
    return bool(0.5 < values.max() <= 1.001 and values.min() >= 0)


def _not_background(values: Array) -> Array:
    """Stored as scaled integers, or after a spline, the background is no longer quite zero."""
    nonzero, faint = values != 0, np.abs(values) <= 1e-3 * np.abs(values).max()
    is_whole = np.array_equal(values, values.round())
    return nonzero if is_whole or np.mean(faint[nonzero]) < 0.05 else ~faint


def _has_ramps(values: Array, nonzero: Array) -> bool:
    """Does nearly every low value lie on the way to a higher one? In an image of labels, most do not."""
    low = nonzero & (values > 0.05 * values.max()) & (values <= values.max() / 2)
    return not low.any() or bool(np.mean(scipy.ndimage.maximum_filter(values, 3)[low] > values[low]) > 0.95)


def _has_steps_between(labels: Array) -> bool:
    """Do borders between distant numbers usually pass through one between them, as after interpolation and rounding?"""
    borders = between = 0
    for along in (np.moveaxis(labels, axis, 0) for axis in range(3)):
        low, middle, high = np.minimum(along[:-2], along[2:]), along[1:-1], np.maximum(along[:-2], along[2:])
        wide = high - low > 3
        borders += int(wide.sum())
        between += int(np.sum(wide & (low < middle) & (middle < high)))
    return bool(between > 0.3 * borders > 30)


def as_labels(values: Array, source: object) -> Array:
    """Return an atlas's whole numbers. A blurred voxel takes the nearest in value of the regions around it."""
    rounded, distinct = values.round().astype(np.int32), np.unique(values)
    errors = np.abs(distinct - distinct.round())
    only_scaled = errors.max() < 0.3 and len(np.unique(distinct.round())) == len(distinct)
    if (errors.max() <= 0.01 or only_scaled) and not _has_steps_between(rounded):
        return rounded
    faces = scipy.ndimage.generate_binary_structure(3, 1)
    level = scipy.ndimage.maximum_filter(rounded, footprint=faces) == scipy.ndimage.minimum_filter(
        rounded, footprint=faces
    )
    inner = level & (np.abs(values - rounded) <= 0.01)
    blurred, known = np.nonzero(~inner), np.pad(np.where(inner, rounded, np.inf), _REACH, constant_values=np.inf)
    given, best = values[blurred], np.full(len(blurred[0]), np.inf)
    for offset in product(range(2 * _REACH + 1), repeat=3):
        near = known[tuple(axis + shift for axis, shift in zip(blurred, offset))]
        best = np.where(np.abs(near - given) < np.abs(best - given), near, best)
    labels = rounded.copy()
    labels[blurred] = np.where(np.isfinite(best), best, 0)
    # A region too thin to have an inside would vanish, and show only as values far from their new label.
    lowest, highest = (
        pick(labels, 2 * _REACH + 1)[blurred] for pick in (scipy.ndimage.minimum_filter, scipy.ndimage.maximum_filter)
    )
    unexplained = (given < lowest - 0.25) | (given > highest + 0.25) | ~np.isfinite(best)
    if not labels.any() or unexplained.sum() > 0.01 * np.count_nonzero(labels):
        raise InputError(f"{source} holds fractions or blurred borders that hide its regions. {USE_ORIGINAL}")
    return labels
