"""The voxels around each centre, and rows of members that are padded with -1."""

from collections.abc import Iterable

import numpy as np

from voxlens.types import Array


def cube(width: int = 3) -> Array:
    """Return the voxel offsets of a cube, (voxels, 3)."""
    return np.argwhere(np.ones((width,) * 3)) - width // 2


def sphere(radius: float, affine: Array) -> Array:
    """Return the voxel offsets within a radius in millimetres, whatever the voxels' shape."""
    reach = np.ceil(radius * np.linalg.norm(np.linalg.inv(affine[:3, :3]), axis=1)).astype(int)
    offsets = np.argwhere(np.ones(2 * reach + 1)) - reach
    return offsets[np.linalg.norm(offsets @ affine[:3, :3].T, axis=1) <= radius + 1e-4]


def faces() -> Array:
    """Return the offsets of the six voxels that share a face with the centre."""
    return cube()[np.abs(cube()).sum(axis=1) == 1]


def neighbours(mask: Array, offsets: Array) -> Array:
    """Return each masked voxel's neighbours as positions in volume[mask], or -1 outside: (centres, offsets)."""
    margin = int(np.abs(offsets).max())
    padded = np.pad(mask, margin)
    centres = np.flatnonzero(padded)
    position = np.full(padded.size, -1, np.int32)
    position[centres] = np.arange(len(centres))
    steps = offsets @ [padded.shape[1] * padded.shape[2], padded.shape[2], 1]
    return np.stack([position[centres + step] for step in steps], axis=1)


def padded(values: Array, counts: Array, fill: float) -> Array:
    """Deal values out to rows, so many to each."""
    rows = np.full((len(counts), counts.max(initial=0)), fill, values.dtype)
    rows[np.arange(rows.shape[1]) < counts[:, None]] = values
    return rows


def packed(members: Array, distances: Array) -> tuple[Array, Array]:
    """Close the gaps that -1 marks in each row of members, and the same gaps in their distances."""
    held = members >= 0
    counts = held.sum(axis=1)
    return padded(members[held], counts, -1), padded(distances[held], counts, np.inf)


def stacked(parts: Iterable[Array]) -> Array:
    """Join rows of members that differ in width. Until the widest is known, they wait without their padding."""
    waiting = [(part[part >= 0], (part >= 0).sum(axis=1)) for part in parts]
    counts = np.concatenate([counts for _, counts in waiting])
    members, done = np.empty((len(counts), counts.max(initial=1)), np.int32), len(counts)
    while waiting:
        values, counts = waiting.pop()
        rows = members[done - len(counts) : done]
        rows[:] = -1
        rows[np.arange(rows.shape[1]) < counts[:, None]] = values
        done -= len(counts)
    return members
