"""Which trials train and which test, and which labels may trade places under the null."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from voxlens.stats.draws import block_members, permutations
from voxlens.types import Array

INNER_FOLDS = 3

Safeguard = Literal["stretches", "runs too", "rotations", "grouped runs"]


@dataclass(frozen=True, eq=False)
class Fold:
    train: Array
    test: Array
    groups: Array  # For each training trial, the group that an inner fold keeps whole.
    calibration: Array = field(default_factory=lambda: np.empty(0, int))  # A new subject's trials for alignment.

    @classmethod
    def holding_out(cls, held: Array, groups: Array) -> "Fold":
        """Test the marked trials, and train on the others. `groups` has an entry for every trial."""
        return cls(np.flatnonzero(~held), np.flatnonzero(held), groups[~held])

    def inner(self) -> list[Array]:
        """Return masks over the training trials, each the validation part of one inner fold."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        if not groups.any():
            groups = np.random.default_rng(0).permutation(len(groups))
        return [groups % INNER_FOLDS == part for part in range(min(INNER_FOLDS, groups.max() + 1))]

    def inner_folds(self) -> list["Fold"]:
        return [Fold(self.train[~held], self.train[held], self.groups[~held]) for held in self.inner()]


@dataclass(frozen=True, eq=False)
class Trade:
    """One null: the trials of an item keep one label, and items trade labels within their block."""

    items: Array
    blocks: Array

    def orders(self, count: int, rng: np.random.Generator) -> Array:
        """Return (count, trials) positions, such that labels[positions] is a labelling under this null."""
        return permutations(self.items, self.blocks, count, rng)


class Rotation(Trade):
    """A null that keeps a slow drift: each block's labels go round in a circle. The items are places in time."""

    def orders(self, count: int, rng: np.random.Generator) -> Array:
        orders = np.empty((count, len(self.items)), int)
        for members in block_members(self.blocks):
            in_time = members[np.argsort(self.items[members], kind="stable")]
            shifts = rng.integers(len(members), size=(count, 1))
            orders[:, in_time] = in_time[(np.arange(len(members)) + shifts) % len(members)]
        return orders


def draw_orders(trades: list[Trade], count: int, seed: int) -> Array:
    """Return (nulls, count, trials) positions. Each null has its own stream, so that people can share its draws."""
    return np.array([trade.orders(count, np.random.default_rng([seed, way])) for way, trade in enumerate(trades)])


@dataclass(frozen=True, eq=False)
class Split:
    folds: list[Fold]
    units: Array  # For each trial, the held-out unit that intervals resample.
    items: Array  # Trials of one item keep one label when labels are permuted,
    blocks: Array  # and items trade labels only within their block.
    second: Trade | None = None  # Another null that a result must beat.
    by_stimulus: bool = False
    crossed: bool = False  # Whether no test trial ever trains, so that only the test labels need permuting.
    may_centre: bool = True
    leaks: bool = False  # Whether test trials share noise with neighbours of their class in training.
    withheld: str | None = None  # Why no p-value can be given.
    safeguards: tuple[Safeguard, ...] = ()  # What the design called for.

    @property
    def tested(self) -> Array:
        """List the test trials, fold after fold."""
        return np.concatenate([fold.test for fold in self.folds])

    def orders(self, count: int, seed: int) -> Array:
        """Return `count` permutations for each null that the result must beat: (nulls, count, trials)."""
        trades = [Trade(self.items, self.blocks), *([self.second] if self.second else [])]
        if not self.crossed:
            return draw_orders(trades, count, seed)
        tested = np.unique(self.tested)
        within = draw_orders([Trade(trade.items[tested], trade.blocks[tested]) for trade in trades], count, seed)
        orders = np.tile(np.arange(len(self.items)), (len(trades), count, 1))
        orders[..., tested] = tested[within]
        return orders
