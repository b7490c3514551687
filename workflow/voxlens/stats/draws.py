"""The rearrangements that a null hypothesis allows."""

from itertools import product

import numpy as np

from voxlens.types import Array


def block_members(blocks: Array) -> list[Array]:
    return [np.flatnonzero(blocks == block) for block in np.unique(blocks)]


def shuffles(blocks: Array, draws: int, rng: np.random.Generator) -> Array:
    """Return (draws, items) orders that move items only within their block. The first leaves them as they are."""
    items = np.arange(len(blocks))
    return np.vstack([items, permutations(items, blocks, draws - 1, rng)])


def permutations(items: Array, blocks: Array, count: int, rng: np.random.Generator) -> Array:
    """Return (count, trials) positions, such that labels[positions] is a permuted labelling.

    The trials of one item keep one label, and items trade labels only within their block.
    """
    _, first, item_of = np.unique(items, return_index=True, return_inverse=True)
    sources = np.tile(first, (count, 1))
    for members in block_members(blocks[first]):
        sources[:, members] = rng.permuted(sources[:, members], axis=1)
    return sources[:, item_of]


def sign_flips(count: int, draws: int, rng: np.random.Generator) -> Array:
    """Return (draws, count) signs, the first row all positive. If there are fewer than `draws`, each comes once."""
    if 2**count <= draws:
        return np.array(list(product([1, -1], repeat=count)), np.float32)
    signs = rng.choice(np.array([1, -1], np.float32), size=(draws, count))
    signs[0] = 1
    return signs
