"""Distances along a mesh, out to a radius.

A front spreads from each centre, nearest vertex first. It crosses a triangle along the straight line from the point
that two corners' distances imply, with the triangle laid flat. Paths along edges alone would be a tenth too long.
"""

from heapq import heappop, heappush
from itertools import permutations

import numpy as np
from numba import njit

from voxlens.spaces.mesh import Mesh
from voxlens.spaces.neighbourhoods import padded
from voxlens.types import Array

_WORTHWHILE = 0.999  # A path replaces another only if it is shorter than this share of it.


class Geodesics:
    """A step leads from a vertex to a target, past the third corner of one of their triangles."""

    def __init__(self, mesh: Mesh) -> None:
        steps = np.vstack([mesh.triangles[:, order] for order in permutations(range(3))])
        own, target, third = steps[steps[:, 0].argsort(kind="stable")].T
        self._starts, self._ends = (
            np.searchsorted(own, np.arange(len(mesh.points) + 1)),
            np.column_stack([target, third]),
        )
        to_target, to_third = (mesh.points[corner].astype(float) - mesh.points[own] for corner in (target, third))
        length, base = np.linalg.norm(to_target, axis=1), np.linalg.norm(to_third, axis=1).clip(min=1e-9)
        x = np.einsum("ij,ij->i", to_target, to_third) / base
        self._flat = np.column_stack([length, base, x, np.sqrt(np.maximum(length**2 - x**2, 0))])

    def within(self, radius: float, centres: Array) -> tuple[Array, Array]:
        """Return the vertices around each centre, padded with -1, and their distances."""
        vertices, distances, counts = _spread(self._starts, self._ends, self._flat, centres, float(radius))
        return padded(vertices, counts, -1), padded(distances, counts, np.inf)


@njit(nogil=True, cache=True)
def _spread(starts: Array, ends: Array, flat: Array, centres: Array, radius: float) -> tuple[Array, Array, Array]:
    distance, touched = np.full(len(starts) - 1, np.inf), np.empty(len(starts) - 1, np.int64)
    vertices, distances, counts = [np.int32(0)][:0], [np.float32(0)][:0], np.zeros(len(centres), np.int64)
    for number, centre in enumerate(centres):
        distance[centre], touched[0], reached, front = 0, centre, 1, [(0.0, centre)]
        while front:
            here, vertex = heappop(front)
            if here > distance[vertex]:
                continue
            for step in range(starts[vertex], starts[vertex + 1]):
                target = ends[step, 0]
                if distance[target] <= here:
                    continue
                path = _across(
                    here, distance[ends[step, 1]], flat[step, 0], flat[step, 1], flat[step, 2], flat[step, 3]
                )
                if path < _WORTHWHILE * distance[target]:
                    if distance[target] == np.inf:
                        touched[reached] = target
                        reached += 1
                    distance[target] = path
                    if path <= radius:
                        heappush(front, (path, np.int64(target)))
        for vertex in touched[:reached]:
            if distance[vertex] <= radius:
                vertices.append(np.int32(vertex))
                distances.append(np.float32(distance[vertex]))
                counts[number] += 1
            distance[vertex] = np.inf
    return np.array(vertices), np.array(distances), counts


@njit(nogil=True, cache=True)
def _across(here: float, at_third: float, length: float, base: float, x: float, y: float) -> float:
    """Return the target's distance. It lies at (x, y), with the vertex at 0 and the third corner at (base, 0)."""
    source_x = (here**2 - at_third**2 + base**2) / (2 * base)
    if abs(source_x) < here and y > 0:
        below = np.sqrt(here**2 - source_x**2)
        if 0 <= source_x * y + x * below <= base * (y + below):  # The line crosses the base itself.
            return np.sqrt((x - source_x) ** 2 + (y + below) ** 2)
    return here + length
