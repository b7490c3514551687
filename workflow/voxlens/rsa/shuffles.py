"""The null of a model's total: shuffles of the stimuli that share their runs."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.rsa.design import Design
from voxlens.stats.draws import block_members, shuffles
from voxlens.types import Array

_MOST_ENUMERATED = 100  # Stimuli. With more, any model has over a hundred distinct shuffles.


def shuffled_weights(design: Design, model: str, draws: int, rng: np.random.Generator) -> Array:
    """Test whether a model matters at all, by shuffling the stimuli that share their runs."""
    weights = design.membership.within_blocks(design.regressor(design.models[model]))
    if (size := np.linalg.norm(weights)) < 1e-6:
        return np.zeros((1, len(weights)), np.float32)
    square = squareform((weights / size).astype(np.float32))
    orders = _distinct_orders(square, design.blocks, draws)
    orders = shuffles(design.blocks, draws, rng) if orders is None else orders
    shuffled = np.empty((len(orders), len(weights)), np.float32)
    for row, order in zip(shuffled, orders):
        row[:] = squareform(square[order][:, order], checks=False)
    return shuffled


def _distinct_orders(square: Array, blocks: Array, most: int) -> Array | None:
    """Return one order for each distinct shuffle of a model, or None if there are more than `most`.

    A category model has far fewer than there are orders. Two moves in each block lead to them all.
    """
    if len(blocks) > _MOST_ENUMERATED:
        return None
    levels = np.unique(square.round(5), return_inverse=True)[1].reshape(square.shape).astype(np.int16)
    orders, seen, moves = [np.arange(len(blocks))], {levels.tobytes()}, list(_moves(blocks))
    for order in orders:  # The list grows as it is read.
        for move in moves:
            moved = order[move]
            if (key := levels[moved][:, moved].tobytes()) not in seen:
                seen.add(key)
                orders.append(moved)
        if len(orders) > most:
            return None
    return np.array(orders)


def _moves(blocks: Array) -> Iterator[Array]:
    """Yield, for each block, the order that swaps its first two and the order that moves all on by one."""
    for block in block_members(blocks):
        for members in (block[:2], block):
            move = np.arange(len(blocks))
            move[members] = np.roll(members, 1)
            yield move
