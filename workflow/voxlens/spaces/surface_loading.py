"""Give surface data their mesh, and leave out what is no cortex or lies outside a mask."""

from dataclasses import replace

import numpy as np

from voxlens.errors import InputError
from voxlens.spaces import fsaverage
from voxlens.spaces.hemispheres import SIDES, both_sides
from voxlens.spaces.mesh import Mesh, read_hemispheres
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_image import SurfaceImage


def surface_of(image: SurfaceImage, mesh: str | None, space: str | None, mask: str | None = None) -> Surface:
    """`mesh` holds {hemi}, and `space` names any template."""
    surface = Surface.of(image)
    if mesh or fsaverage.is_fsaverage5(space):
        hemispheres = read_hemispheres(mesh) if mesh else fsaverage.midthickness()
        _refuse_misfit(image, hemispheres, both_sides(mesh) if mesh else ["fsaverage5"] * 2)
        present = [one if count else one.part(slice(0, 0)) for one, count in zip(hemispheres, image.places.vertices)]
        surface = replace(surface, mesh=Mesh.joined(present))
        if fsaverage.fits(space, image.places.vertices):
            wall = np.pad(fsaverage.medial_wall(hemispheres), (0, len(image.places.voxels)))
            surface = surface.subset(~wall[surface.mask])
    if mask and not (surface := surface.subset(surface.read_mask(mask))).size:
        raise InputError(f"{mask} marks no vertex of the data. Give a mask with some, or leave `mask` out.")
    return surface


def _refuse_misfit(image: SurfaceImage, hemispheres: list[Mesh], names: list[str]) -> None:
    counts = [len(mesh.points) for mesh in hemispheres]
    files = both_sides(image.source) * 2
    for side, name, file, count, needed in zip(SIDES, names, files, counts, image.places.vertices):
        if needed and count != needed:
            swapped = tuple(counts[::-1]) == image.places.vertices
            fix = "The hemispheres look swapped." if swapped else "Give the `mesh` and `space` that the data lie on."
            raise InputError(
                f"{file} has {needed:,} vertices in the {side} hemisphere, and the mesh {name} has {count:,}. {fix}"
            )
