"""Null draws as weights over stimulus pairs: a draw's statistic is its dot product with a brain RDM.

Weights are float32 (draws, pairs), with the data as they are in the first row. Where there are fewer
distinct draws than asked for, each comes once.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.rsa.design import Design
from voxlens.rsa.flips import Flips
from voxlens.rsa.semipartial import Semipartial
from voxlens.seeds import derive_seed
from voxlens.stats.draws import block_members, shuffles
from voxlens.types import Array

_MOST_ENUMERATED = 100  # Stimuli. With more, any model has over a hundred distinct shuffles.


def tests_of(design: Design) -> dict[str, tuple[str, str]]:
    """Name the tests, each with its model and part. A lone model's unique part is its total, and needs no other."""
    parts = ["total", "unique"] if len(design.models) > 1 else ["total"]
    return {f"{model}_{part}": (model, part) for model in design.models for part in parts}


def null_weights(design: Design, model: str, part: str, draws: int, seed: int = 0) -> Array:
    """Return a test's draws."""
    if is_shuffled(design, part):
        return shuffled_weights(design, model, draws, np.random.default_rng(derive_seed(seed, model, part)))
    return flips_of(design, model, part, draws, seed).weights


def is_shuffled(design: Design, part: str) -> bool:
    """Only a total can be tested by shuffles, and only where enough stimuli share their runs."""
    return part == "total" and design.can_shuffle


def effect_weights(design: Design, model: str, part: str) -> Array:
    """Return the weights, of unit length, whose product with a standardised brain RDM is `r` or `partial`."""
    if is_shuffled(design, part):
        return null_weights(design, model, part, draws=1)[0]
    return Semipartial.of(design, model, alone=part == "total").weights.astype(np.float32)


def flips_of(design: Design, model: str, part: str, draws: int, seed: int = 0) -> Flips:
    rng = np.random.default_rng(derive_seed(seed, model, part))
    return Flips(Semipartial.of(design, model, alone=part == "total"), design.contrasts, draws, rng)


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
