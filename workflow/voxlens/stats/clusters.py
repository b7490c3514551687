"""Cluster size and threshold-free cluster enhancement (Smith and Nichols 2009), over features that touch."""

import numpy as np
from numba import njit

from voxlens.types import Array


def cluster_sizes(values: Array, adjacent: Array, extents: Array, threshold: float) -> Array:
    """Give each feature above the threshold the sum of its cluster's extents, and the others zero."""
    features = np.flatnonzero(values > threshold)
    sizes = np.zeros(len(values))
    sizes[features] = _final_sizes(*_merge_tree(features, adjacent, extents[features]))
    return sizes


def tfce(values: Array, adjacent: Array, extents: Array) -> Array:
    """Integrate √extent × height² over all positive thresholds, exactly rather than in steps."""
    features = np.flatnonzero(values > 0)
    features = features[np.argsort(-values[features])]
    enhanced = np.zeros(len(values))
    enhanced[features] = _integrate(*_merge_tree(features, adjacent, extents[features]), values[features].astype(float))
    return enhanced


@njit(nogil=True, cache=True)
def _merge_tree(features: Array, adjacent: Array, size: Array) -> tuple[Array, Array]:
    """Add features in order. For each step, return the step that next grows its cluster (or -1), and its size then."""
    step_of = np.full(len(adjacent) + 1, -1, np.int32)  # The extra slot answers for position -1.
    parent, latest = np.full(len(features), -1, np.int32), np.arange(len(features), dtype=np.int32)
    for step, feature in enumerate(features):
        for side in range(adjacent.shape[1]):
            other = step_of[adjacent[feature, side]]
            if other < 0:
                continue
            while latest[other] != other:
                latest[other] = latest[latest[other]]
                other = latest[other]
            if other != step:
                parent[other] = latest[other] = step
                size[step] += size[other]
        step_of[feature] = step
    return parent, size


@njit(nogil=True, cache=True)
def _final_sizes(parent: Array, size: Array) -> Array:
    for step in range(len(parent) - 1, -1, -1):
        if parent[step] >= 0:
            size[step] = size[parent[step]]
    return size


@njit(nogil=True, cache=True)
def _integrate(parent: Array, size: Array, heights: Array) -> Array:
    total = np.empty(len(parent))
    for step in range(len(parent) - 1, -1, -1):
        floor, below = (heights[parent[step]], total[parent[step]]) if parent[step] >= 0 else (0.0, 0.0)
        total[step] = below + np.sqrt(size[step]) * (heights[step] ** 3 - floor**3) / 3
    return total
