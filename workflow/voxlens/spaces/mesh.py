"""The triangles of the cortex."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np
import scipy

from voxlens.errors import InputError, reading
from voxlens.spaces.hemispheres import HEMI, both_sides, is_gifti, refuse_other_side
from voxlens.spaces.neighbourhoods import padded
from voxlens.types import Array

_DISTORTED = re.compile(r"(?<![a-z])((very)?inflated|spher(e|ical)|flat|ellipsoid)(?![a-z])", re.IGNORECASE)
_SWAPPED_BY = 20  # Millimetres by which the left hemisphere may seem to lie right of the other.


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array  # (vertices, 3), in millimetres.
    triangles: Array  # (triangles, 3)

    @classmethod
    def joined(cls, meshes: Sequence["Mesh"]) -> "Mesh":
        """Number the vertices of several meshes in turn."""
        starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
        triangles = np.vstack([mesh.triangles + start for mesh, start in zip(meshes, starts)])
        return cls(np.vstack([mesh.points for mesh in meshes], dtype=np.float32), triangles.astype(np.int32))

    def part(self, vertices: slice) -> "Mesh":
        """Undo `joined`."""
        inside = (vertices.start <= self.triangles[:, 0]) & (self.triangles[:, 0] < vertices.stop)
        return Mesh(self.points[vertices], self.triangles[inside] - vertices.start)

    @property
    def crosses(self) -> Array:
        """Return each triangle's normal, with twice its area as its length."""
        first, second, third = self.points[self.triangles.T].astype(float)
        return np.cross(second - first, third - first)

    @property
    def normals(self) -> Array:
        """Return the unit vector that points out of each vertex."""
        crosses = self.crosses
        sums = np.column_stack([self._at_corners(along) for along in crosses.T])
        outwards = np.sum(sums * (self.points - self.points.mean(axis=0))) >= 0  # Tools differ in their winding.
        return (sums if outwards else -sums) / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)

    @cached_property
    def areas(self) -> Array:
        """Give each vertex a third of every triangle that it is a corner of."""
        return self._at_corners(np.linalg.norm(self.crosses, axis=1) / 6)

    def _at_corners(self, values: Array) -> Array:
        """Sum the values of each vertex's triangles."""
        return np.bincount(self.triangles.ravel(), values.repeat(3), len(self.points))

    @cached_property
    def edges(self) -> "scipy.sparse.csr_array":
        """Mark the (vertices, vertices) that an edge joins."""
        ends = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        one_way = scipy.sparse.csr_array((np.ones(len(ends[0]), bool), ends), (len(self.points),) * 2)
        return one_way + one_way.T

    @cached_property
    def adjacent(self) -> Array:
        """Return each vertex's neighbours, padded with -1."""
        return padded(self.edges.indices, np.diff(self.edges.indptr), -1)


def read_hemispheres(path: str) -> list[Mesh]:
    """Read the left and right surface from GIFTI's or FreeSurfer's files."""
    if HEMI not in path:
        raise InputError(f"The mesh {path} must lead to a file for each hemisphere. Give a path with {HEMI}.")
    files = both_sides(path)
    left, right = meshes = [_read(file, side) for side, file in enumerate(files)]
    if left.points[:, 0].mean() > right.points[:, 0].mean() + _SWAPPED_BY:
        raise InputError(f"{files[0]} lies to the right of {files[1]}. The hemispheres look swapped: rename the files.")
    return meshes


def _read(path: str, side: int) -> Mesh:
    with reading(path, "a surface"):
        if is_gifti(path):
            image = nib.load(path)
            parts = [image.get_arrays_from_intent(intent) for intent in ("pointset", "triangle")]
            if not all(parts):
                raise InputError(f"{path} holds no points and triangles. Give a midthickness .surf.gii as the mesh.")
            points, triangles = (arrays[0].data for arrays in parts)
            about = {**image.meta, **parts[0][0].meta}
        else:
            (points, triangles), about = nib.freesurfer.read_geometry(path), {}
    refuse_other_side(path, about.get("AnatomicalStructurePrimary"), side)
    if _DISTORTED.search(f"{about.get('GeometricType')} {Path(path).name}"):
        raise InputError(
            f"{path} is inflated, spherical or flat, so its distances are not the cortex's. "
            "Give the midthickness or white surface."
        )
    if not (np.isfinite(points).all() and len(triangles) and 0 <= triangles.min() <= triangles.max() < len(points)):
        raise InputError(f"{path} has points that are not finite, or triangles without points. Export it again.")
    return Mesh.joined([Mesh(points, triangles)])
