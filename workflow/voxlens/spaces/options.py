"""The options that say where an analysis looks."""

from typing import Literal

from pydantic import Field

from voxlens import limits
from voxlens.errors import InputError
from voxlens.options import Options, planning
from voxlens.spaces.space import Space
from voxlens.types import Array


class Neighbourhood(Options):
    width: Literal[3, 5, 7, 9] = 3
    """The searchlight's cube, in voxels a side."""
    radius: float | None = Field(default=None, gt=0, le=30)
    """Makes the searchlight a sphere of this many millimetres. On the surface it is a disc, by default of 8."""

    def members(self, space: Space, threads: int | None = None) -> Array:
        return space.searchlights(self.radius, self.width, threads)

    @planning
    def check(self, space: Space, min_voxels: int) -> None:
        size = space.searchlight_size(self.radius, self.width)
        limits.refuse_above(limits.SEARCHLIGHT_VOXELS, size, "The searchlight", space.noun.many, "Lower `radius`.")
        if size < min_voxels:
            raise InputError(f"The searchlight holds {size} {space.noun.many}, fewer than `min_voxels`. Enlarge it.")
