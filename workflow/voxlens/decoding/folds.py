"""Which trials train and which test, and which labels may trade places under the null."""

from dataclasses import dataclass, field, replace
from itertools import permutations as arrangements
from typing import Literal, NamedTuple

import numpy as np

from voxlens.stats.draws import block_members, permutations
from voxlens.types import Array

INNER_FOLDS = 3
MOST_LISTED = 6  # Classes, of which all renamings are listed.

Safeguard = Literal["class blocks", "runs too", "rotations", "grouped runs", "one order"]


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


class OnePermutation(Trade):
    """A null that keeps what runs' orders have in common: all blocks make one permutation. The items are positions."""

    def orders(self, count: int, rng: np.random.Generator) -> Array:
        size = self.items.max() + 1
        shared = rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
        orders = np.empty((count, len(self.items)), int)
        for members in block_members(self.blocks):
            trial_at = np.full(size, -1)
            trial_at[self.items[members]] = members
            sources = shared[:, self.items[members]]
            # Where a run lacks a position, following the permutation on leads to one that no other trial takes.
            while (lacking := trial_at[sources] < 0).any():
                sources[lacking] = shared[np.nonzero(lacking)[0], sources[lacking]]
            orders[:, members] = trial_at[sources]
        return orders


class Renaming(Trade):
    """A null in which the items, which are classes, trade their names as wholes."""

    def orders(self, count: int, rng: np.random.Generator) -> Array:
        _, first, class_of = np.unique(self.items, return_index=True, return_inverse=True)
        return first[self._names(len(first), count, rng)][:, class_of]

    def _names(self, classes: int, count: int, rng: np.random.Generator) -> Array:
        if classes > MOST_LISTED:
            return rng.permuted(np.tile(np.arange(classes), (count, 1)), axis=1)
        # Random draws would hit the true names of four classes so often, by luck, that a third of studies had no p
        # as low as .05. So each renaming takes its turn, and the true names come last.
        true, *others = arrangements(range(classes))
        return np.array([*rng.permutation(others), true])[np.arange(count) % (len(others) + 1)]


class InverseRenaming(Renaming):
    """The same draws as the other side sees them, so that a cross-decoding's two directions share their null."""

    def _names(self, classes: int, count: int, rng: np.random.Generator) -> Array:
        return super()._names(classes, count, rng).argsort(axis=1)


TRADES = {kind.__name__: kind for kind in (Trade, Rotation, OnePermutation, Renaming, InverseRenaming)}


class Sharing(NamedTuple):
    """What one person's draws under one null have in common with other people's."""

    cohort: str = ""  # A labelling that is lucky in one person of a cohort is lucky in all. Empty for a person alone.
    design: str = ""  # People of one cohort and design have made the same draws.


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
    inflated: str | None = None  # Why the score may lie above chance without any code for the labels.
    withheld: str | None = None  # Why no p-value can be given.
    safeguards: tuple[Safeguard, ...] = ()  # What the design called for.
    sharing: tuple[Sharing, ...] = ()  # For each null.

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
        trades = [replace(trade, items=trade.items[tested], blocks=trade.blocks[tested]) for trade in trades]
        within = draw_orders(trades, count, seed)
        orders = np.tile(np.arange(len(self.items)), (len(trades), count, 1))
        orders[..., tested] = tested[within]
        return orders
