"""The places of surface data: all vertices of the left hemisphere, then of the right, then any subcortical voxels."""

from dataclasses import dataclass, field

import numpy as np
from nibabel.affines import apply_affine

from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import SIDES, STRUCTURES
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Grayordinates:
    vertices: tuple[int, int]  # Zero for a hemisphere that is absent.
    voxels: Array = field(default_factory=lambda: np.empty((0, 3), int))
    structures: Array = field(default_factory=lambda: np.empty(0, str))  # Of each voxel, such as ThalamusLeft.
    grid: Grid = field(default_factory=lambda: Grid((1, 1, 1), np.eye(4)))

    def __len__(self) -> int:
        return self.cortex + len(self.voxels)

    @property
    def cortex(self) -> int:
        return sum(self.vertices)

    @property
    def hemispheres(self) -> list[slice]:
        return [slice(0, self.vertices[0]), slice(self.vertices[0], self.cortex)]

    def name(self, place: int) -> tuple[str, int | None]:
        """Return a place's structure, and its vertex if it is one."""
        if place >= self.cortex:
            return str(self.structures[place - self.cortex]), None
        side = int(place >= self.vertices[0])
        return STRUCTURES[side], place - self.hemispheres[side].start

    def refuse_other_mesh(self, other: "Grayordinates", ours: object, theirs: object) -> None:
        for side, count, other_count in zip(SIDES, self.vertices, other.vertices):
            if count and other_count and count != other_count:
                raise InputError(
                    f"{theirs} has {other_count:,} vertices in the {side} hemisphere, against {count:,} in {ours}. "
                    "Give both on one mesh."
                )

    def places_in(self, other: "Grayordinates") -> Array:
        """Return each place's number among others of the same mesh, or -1. Voxels are matched by their millimetres."""
        found = np.full(len(self), -1)
        for ours, theirs in zip(self.hemispheres, other.hemispheres):
            if ours.start < ours.stop and theirs.start < theirs.stop:
                found[ours] = np.arange(theirs.start, theirs.stop)
        numbers = np.full(other.grid.shape, -1, np.int32)
        numbers[*other.voxels.T] = np.arange(other.cortex, len(other))
        there = np.rint(apply_affine(np.linalg.inv(other.grid.affine) @ self.grid.affine, self.voxels)).astype(int)
        inside = ((there >= 0) & (there < other.grid.shape)).all(axis=1)
        found[self.cortex :][inside] = numbers[*there[inside].T]
        return found
