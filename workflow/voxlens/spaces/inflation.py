"""Unfold a hemisphere for pictures, so that its sulci can be seen into."""

import numpy as np
import scipy

from voxlens.spaces.mesh import Mesh
from voxlens.types import Array

_STEPS, _AT_VERTICES = 60, 10_000  # A denser mesh needs more steps to move as far.
_MOMENTUM = 0.9


def inflate(mesh: Mesh) -> tuple[Mesh, Array]:
    """Smooth the folds away at a constant area. Also returns how far each vertex rose, which is its sulcus's depth."""
    if not len(mesh.points):
        return mesh, np.empty(0)
    edges = (mesh.edges + scipy.sparse.eye_array(len(mesh.points))).astype(np.float32)
    averaging = (scipy.sparse.diags_array(1 / edges.sum(axis=1)) @ edges).tocsr()
    points, velocity = mesh.points.copy(), np.zeros_like(mesh.points)
    density = len(points) / _AT_VERTICES
    momentum = 1 - (1 - _MOMENTUM) / np.sqrt(max(density, 1))
    for _ in range(round(_STEPS * np.sqrt(density))):
        velocity = momentum * velocity + 0.1 * (averaging @ points - points)
        points += velocity
    smooth = Mesh(points, mesh.triangles)
    depth = np.sum((points - mesh.points) * smooth.normals, axis=1)
    scale = np.sqrt(mesh.areas.sum() / max(smooth.areas.sum(), 1e-9))
    return Mesh(points * scale, mesh.triangles), depth - np.median(depth)
