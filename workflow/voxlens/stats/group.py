"""A group's null from its members' own draws (Stelzer et al. 2013), and the share of people who have an effect.

Each person brings (places, draws) statistics, the data first. A place that they lack is NaN.
"""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.special import betaincinv

from voxlens.types import Array


def independent_sum(people: Iterable[Array], draws: int | None, rng: np.random.Generator) -> Array:
    """Add a random draw of each person, so many times or as often as they have draws. One is held at a time."""
    total = np.zeros((), np.float32)
    for statistics in people:
        chosen = np.append(0, rng.integers(statistics.shape[1], size=(draws or statistics.shape[1]) - 1))
        total = total + np.nan_to_num(statistics.take(chosen, axis=1), copy=False)
    return total


def shared_sum(people: Iterable[tuple[Hashable, Array]]) -> Array:
    """Add people's draws one by one. Each comes with their design: those of one design have made the same draws.

    People of different designs may still share stimuli, by how much is unknown. So their draws are matched by rank,
    which is the closest that they could depend on each other.
    """
    sums: dict[Hashable, Array] = {}
    for design, statistics in people:
        sums[design] = np.nan_to_num(statistics.astype(np.float32), copy=False) + sums.get(design, 0)
    total, *others = sorted(sums.values(), key=lambda summed: -summed[:, 0].sum())
    for other in others:
        ranks = total[:, 1:].argsort(axis=1).argsort(axis=1)
        total[:, 0] += other[:, 0]
        total[:, 1:] += np.take_along_axis(np.sort(other[:, 1:], axis=1), ranks, axis=1)
    return total


def prevalence(p: Array, alpha: float = 0.05) -> float:
    """Bound from below, with 95% confidence, the share of people who have the effect, from independent p-values.

    At most alpha of those without it pass their test, and at most all of those with it.
    """
    passed = int(np.sum(p <= alpha))
    rate = betaincinv(passed, len(p) - passed + 1, 0.05) if passed else 0.0  # Clopper and Pearson's bound.
    return max((rate - alpha) / (1 - alpha), 0.0)
