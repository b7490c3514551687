"""Distances along a mesh by an exact algorithm, to compare our discs with."""

import numpy as np
from pygeodesic.geodesic import PyGeodesicAlgorithmExact

from voxlens.spaces.mesh import Mesh
from voxlens.types import Array


def exact_distances(mesh: Mesh, centres: Array) -> Array:
    exact = PyGeodesicAlgorithmExact(mesh.points.astype(float), mesh.triangles)
    return np.array([exact.geodesicDistances(np.array([centre]))[0] for centre in centres])


def as_marks(members: Array, count: int) -> Array:
    """Turn rows of members, padded with -1, into (rows, count) marks."""
    marks = np.zeros((len(members), count + 1), bool)
    np.put_along_axis(marks, members, True, axis=1)
    return marks[:, :-1]
