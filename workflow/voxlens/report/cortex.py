"""A picture of both inflated hemispheres from five sides, in which each pixel knows its vertex."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from voxlens.spaces.mesh import Mesh
from voxlens.types import Array

WIDTH = 1000  # Pixels.
_GAP = 0.05  # Between views, as a share of a hemisphere's length.
_X, _Y, _Z = np.eye(3)

Inflated = tuple[Mesh, Array]  # A hemisphere, and each vertex's depth, which is positive in a sulcus.


@dataclass(frozen=True, eq=False)
class Cortex:
    """The images' rows run downwards."""

    vertex: Array  # Numbered over both hemispheres, with -1 for none.
    light: Array  # From 0 to 1.
    in_sulcus: Array
    labels: list[tuple[str, int, int]]  # Each with the column and row of its centre.
    points: Array  # The inflated vertices, with the hemispheres far apart.


def _views(side: int, length: float, width: float) -> dict[str, tuple[Array, Array, float, float]]:
    """Return each view's directions of right and up, and its centre within the hemisphere's row."""
    gap, forwards = _GAP * length, _Y if side else -_Y
    column, offset = length + gap, (width + gap / 2) / 2
    return {
        "lateral": (forwards, _Z, 0.5 * column, 0),
        "medial": (-forwards, _Z, 1.5 * column, 0),
        "dorsal": (_Y, -_X, 2.5 * column, -offset),
        "ventral": (_Y, _X, 2.5 * column, offset),
        "posterior": (_X, _Z, 3 * column + (width + gap) / 2, 0),
    }


def draw_cortex(hemispheres: Sequence[Inflated]) -> Cortex:
    """Give the left hemisphere the upper row, and the right the lower. One may have no vertices."""
    centred = [mesh.points - _centre(mesh.points) for mesh, _ in hemispheres]
    width, length, height = np.ptp(np.vstack(centred), axis=0).clip(min=1)
    margin = 0.08 * length  # For the labels.
    row = max(height, 2 * width + _GAP * length) + _GAP * length
    scale = WIDTH / (3 * (1 + _GAP) * length + width + _GAP * length + margin)
    shape = (min(round(scale * (2 * row + margin)), WIDTH), WIDTH)
    vertex, shades = np.full(shape, -1, np.int32), np.zeros((*shape, 2), np.float32)
    labels, first = [], 0
    for side, ((mesh, depth), points) in enumerate(zip(hemispheres, centred)):
        if not len(points):
            continue
        middle, normals = margin + (side + 0.5) * row, mesh.normals
        labels.append(("LR"[side], margin / 2, middle))
        for name, (right, up, x, y) in _views(side, length, width).items():
            towards = np.cross(right, up)
            placed = scale * (points @ np.column_stack([right, -up, towards]) + [margin + x, middle + y, 0])
            values = np.column_stack([np.abs(normals @ towards), depth])
            _paint(placed, mesh.triangles, values, first, vertex, shades)
            if not first and name != "ventral":
                labels.append(
                    (name + (" above ventral" if name == "dorsal" else ""), margin + x, middle - (row + margin) / 2)
                )
        first += len(points)
    in_pixels = [(text, round(scale * x), round(scale * y)) for text, x, y in labels]
    apart = np.vstack([points + 1e4 * side for side, points in enumerate(centred)])
    return Cortex(vertex, shades[..., 0].clip(0, 1), shades[..., 1] > 0, in_pixels, apart)


def _centre(points: Array) -> Array:
    return (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else np.zeros(3)


@njit(cache=True)
def _paint(placed: Array, triangles: Array, values: Array, first: int, vertex: Array, shades: Array) -> None:
    """Give each pixel the closest corner of the foremost triangle over it, and that triangle's values there."""
    foremost = np.full(vertex.shape, -np.inf)
    for corners in triangles:
        a, b, c = placed[corners[0]], placed[corners[1]], placed[corners[2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        if area == 0:
            continue
        for y in range(max(int(min(a[1], b[1], c[1])), 0), min(int(max(a[1], b[1], c[1])) + 1, vertex.shape[0])):
            for x in range(max(int(min(a[0], b[0], c[0])), 0), min(int(max(a[0], b[0], c[0])) + 1, vertex.shape[1])):
                of_a = ((b[0] - x) * (c[1] - y) - (c[0] - x) * (b[1] - y)) / area
                of_b = ((c[0] - x) * (a[1] - y) - (a[0] - x) * (c[1] - y)) / area
                of_c = 1 - of_a - of_b
                nearness = of_a * a[2] + of_b * b[2] + of_c * c[2]
                if min(of_a, of_b, of_c) < -1e-9 or nearness <= foremost[y, x]:
                    continue
                foremost[y, x] = nearness
                vertex[y, x] = first + corners[0 if of_a >= max(of_b, of_c) else 1 if of_b >= of_c else 2]
                for kind in range(2):
                    at = values[:, kind]
                    shades[y, x, kind] = of_a * at[corners[0]] + of_b * at[corners[1]] + of_c * at[corners[2]]
