"""FreeSurfer's template, from the copy of fsaverage5 that ships in nilearn."""

import re
from functools import cache
from typing import Any

import nibabel as nib
import numpy as np
import scipy
from nibabel.affines import apply_affine

from voxlens.spaces.hemispheres import SIDES
from voxlens.spaces.mesh import Mesh
from voxlens.spaces.templates import nilearn_data
from voxlens.types import Array

VERTICES = 10_242  # Of one hemisphere.
THINNEST = 1  # Millimetres of cortex, below which a vertex is medial wall.
_DENSITIES = (642, 2_562, VERTICES, 40_962, 163_842)  # Each mesh begins with the vertices of the one before.
_TO_MNI152 = [[0.9975, -0.0073, 0.0176, -0.0429], [0.0146, 1.0009, -0.0024, 1.5496], [-0.013, -0.0093, 0.9971, 1.184]]


def is_fsaverage5(space: str | None) -> bool:
    return (space or "").lower() == "fsaverage5"


def fits(space: str | None, vertices: tuple[int, int]) -> bool:
    """Do data with so many vertices in each hemisphere lie on the template, at any density?"""
    is_named = bool(re.fullmatch(r"fsaverage\d?", (space or "").lower()))
    return is_named and vertices[0] == vertices[1] and vertices[0] in _DENSITIES


def _read(kind: str, side: str) -> Any:
    return nib.load(nilearn_data() / f"fsaverage5/{kind}_{side}.gii.gz").agg_data()


@cache
def midthickness() -> list[Mesh]:
    meshes = []
    for side in SIDES:
        (white, triangles), (pial, _) = _read("white", side), _read("pial", side)
        meshes.append(Mesh((white + pial) / 2, triangles))
    return meshes


def in_mni152() -> Array:
    """Return the vertices' places by FreeSurfer's affine from MNI305, which is good to a few millimetres."""
    return apply_affine(np.vstack([_TO_MNI152, [0, 0, 0, 1]]), Mesh.joined(midthickness()).points)


def medial_wall(hemispheres: list[Mesh]) -> Array:
    """Mark the vertices that are no cortex, in the template's hemispheres at any density."""
    nearest = [scipy.spatial.KDTree(mesh.points[:VERTICES]).query(mesh.points)[1] for mesh in hemispheres]
    return np.concatenate([_wall(side)[vertices] for side, vertices in enumerate(nearest)])


@cache
def _wall(side: int) -> Array:
    """Take the largest patch of thin cortex."""
    thin = np.flatnonzero(_read("thick", SIDES[side]) < THINNEST)
    patches = scipy.sparse.csgraph.connected_components(midthickness()[side].edges[thin][:, thin])[1]
    return np.isin(np.arange(VERTICES), thin[patches == np.bincount(patches).argmax()])
