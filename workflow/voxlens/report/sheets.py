"""Which picture of the cortex a map is drawn on, and which of its features each vertex shows."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256

import numpy as np
from nibabel.affines import apply_affine

from voxlens.report.cortex import Cortex, draw_cortex
from voxlens.spaces import fsaverage
from voxlens.spaces.inflation import inflate
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.templates import is_adult_mni
from voxlens.spaces.volume import Volume
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Sheet:
    key: str  # Tells the pictures of a page apart.
    cortex: Cortex
    left: int  # The number of the left hemisphere's vertices.
    features: Array  # At each vertex, or -1.
    millimetres: Array | None = None  # Where each vertex lies in a volume.

    def pixels(self, values: Array) -> Array:
        """Lay (features,) values over the picture, with NaN where there are none."""
        return np.append(values, np.nan)[np.append(self.features, -1)[self.cortex.vertex]]


class Sheets:
    """One dataset's. Subjects whose meshes have the same triangles are drawn on the first one's."""

    def __init__(self, dataset: str, space_name: str | None) -> None:
        self.dataset, self.is_mni = dataset, is_adult_mni(space_name)
        self._latest: dict[str, Cortex] = {}

    def of(self, space: Space) -> Sheet | None:
        if isinstance(space, Volume):
            return _through_volume(space) if self.is_mni and space.grid.code else None
        if not (isinstance(space, Surface) and space.mesh and space.places.cortex):
            return None
        key = sha256(self.dataset.encode() + space.mesh.triangles.tobytes()).hexdigest()[:12]
        if key not in self._latest:
            self._latest = {key: draw_cortex([inflate(space.mesh.part(side)) for side in space.places.hemispheres])}
        features = space.whole().positions_in(space)[: space.places.cortex]
        return Sheet(key, self._latest[key], space.places.vertices[0], features)


@cache
def _template() -> tuple[Cortex, Array, Array]:
    """Return fsaverage5's picture, its vertices' places in MNI space, and its medial wall."""
    hemispheres = fsaverage.midthickness()
    millimetres = fsaverage.in_mni152().round(1)
    return draw_cortex(list(map(inflate, hemispheres))), millimetres, fsaverage.medial_wall(hemispheres)


def _through_volume(space: Volume) -> Sheet | None:
    """Show at each vertex the voxel that it lies in, halfway through the template's cortex."""
    cortex, millimetres, wall = _template()
    voxels = np.floor(apply_affine(np.linalg.inv(space.grid.affine), millimetres) + 0.5).astype(int)
    inside, columns = ~wall & ((voxels >= 0) & (voxels < space.grid.shape)).all(axis=1), np.full(space.grid.shape, -1)
    columns[space.mask] = np.arange(space.size)
    features = np.full(len(voxels), -1)
    features[inside] = columns[*voxels[inside].T]
    if (features < 0).all():
        return None
    return Sheet("template", cortex, fsaverage.VERTICES, features, np.where(wall[:, None], np.nan, millimetres))
