"""What the order of trials can put into a brain RDM, and when that leaves a model without a valid p-value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.datasets.order import Order
from voxlens.rsa.design import Design
from voxlens.rsa.searchlight import Rows, Searchlight
from voxlens.stats.pvalues import tail
from voxlens.types import Array

# The rows of OrderConfounds: RDMs of closeness in time within runs and between runs, the first of those again if the
# distance keeps the noise within runs, and that noise itself if the order is in doubt.
WITHIN, BETWEEN, KEPT, NOISE = range(4)

_REMEDY = "`distance: crossrun` removes it where stimuli repeat across runs"
SAME_POSITIONS = (
    "the model follows the trials' positions, which the runs vary too little, so a response to position would fit it"
)
NEIGHBOURS = (
    f"the model follows the order within runs, and this distance keeps the noise that neighbours share; {_REMEDY}"
)
FOLLOWING_NOISE = (
    f"the trials have no onsets, the noise within runs follows the model, and this distance keeps it; {_REMEDY}"
)


@dataclass(frozen=True, eq=False)
class OrderConfounds:
    """The trial-order confounds of one brain's RDMs."""

    rdms: Array  # (4, pairs), zero where the data are safe or cannot tell.
    run_pairs: float  # The pairs of runs that hold a stimulus, in which positions are known.
    noise: Array  # The pooled noise RDM of a distance between runs, with a mean of 1; for other distances all ones.

    @classmethod
    def of(cls, brain: Rows, pairs: int) -> "OrderConfounds":
        rdms, noise = np.zeros((4, pairs), np.float32), np.ones(pairs, np.float32)
        if not isinstance(brain, Searchlight):
            return cls(rdms, 0, noise)
        orders, run_pairs = brain.patterns.orders, 0.0
        for order in orders:
            within, between, runs = _closeness(order, len(brain.patterns.stimuli))
            rdms[[WITHIN, BETWEEN]] += np.array([within, between]) / np.sqrt(len(orders))
            run_pairs += runs * (runs - 1) / 2
        if brain.distance != "crossrun":  # Crossnobis keeps some noise too, through the covariance that runs share.
            rdms[KEPT] = rdms[WITHIN]
            if not (orders and all(order.certain for order in orders)) and (sample := brain.sampled_noise).size:
                # In these units, a product with a test's weights is about the bias of a centre's z.
                rdms[NOISE] = (sample[1] / sample.sum(axis=0).std(axis=1, keepdims=True)).mean(axis=0)
        if brain.between_runs and (sample := brain.sampled_noise).size:
            noise = (sample[1] / sample[1].mean(axis=1, keepdims=True)).mean(axis=0)
        return cls(rdms - rdms.mean(axis=1, keepdims=True), run_pairs, noise)


def _closeness(order: Order, stimuli: int) -> tuple[Array, Array, float]:
    """Return the RDMs, within and between runs, of a response that fades with position; and the runs per stimulus.

    In a random order, a product of the first with a test's weights is about a z-score. In one order the two are equal.
    """
    places = np.arange(order.position.max() + 1)
    kernel = 1 / (1 + np.abs(places[:, None] - places))
    kernel -= kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    within, summed, squares = np.zeros((stimuli, stimuli)), np.zeros((stimuli, len(places))), 1e-12
    for fractions in order.fractions(stimuli):
        held = np.flatnonzero(fractions.any(axis=1))
        gram = fractions[held] @ kernel @ fractions[held].T
        within[np.ix_(held, held)] += gram
        summed += fractions
        squares += len(held) ** 2 * _distances(gram).var() if len(held) > 1 else 0
    runs, spread = summed.sum() / stimuli, np.sqrt(squares) / stimuli
    between = (summed @ kernel @ summed.T - within) / max(runs - 1, 1)
    return _distances(within) / spread, _distances(between) / spread, float(runs)


def _distances(gram: Array) -> Array:
    return squareform(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, checks=False).round(9)


def confound_draws(design: Design) -> int:
    """Return how many draws judge the confounds. Neither `draws` nor the seed decides whether a p-value is given."""
    return int(np.clip(200_000_000 // design.pairs, 100, 1000))


def reason_to_withhold(brains: Sequence[OrderConfounds], part: str, statistics: Callable[[str], Array]) -> str | None:
    """Say why a model's test in these brains is void, if it is, given each part's (4, draws) statistics.

    Another model seldom takes up all of a confound. So if a model's total cannot be tested, neither can its unique
    variance.
    """
    if not any(confounds.rdms.any() for confounds in brains):
        return None
    # Blocks in a random order keep some of their positions by luck, the less so the more runs there are.
    lucky_fraction = min(0.5, 1.3 / np.sqrt(max(sum(confounds.run_pairs for confounds in brains), 1)))
    for drawn in map(statistics, dict.fromkeys(["total", part])):
        if _follows(drawn[KEPT]) or _follows(-drawn[KEPT]):  # Neighbouring betas can share noise with either sign.
            return NEIGHBOURS
        if _follows(drawn[WITHIN]) and drawn[BETWEEN, 0] >= lucky_fraction * drawn[WITHIN, 0]:
            return SAME_POSITIONS
        if _follows(drawn[NOISE], level=0.05, negligible=0.1):
            return FOLLOWING_NOISE
    return None


def _follows(statistics: Array, level: float = 0.005, negligible: float = 2.5) -> bool:
    return bool(statistics[0] - statistics.mean() > negligible and tail(statistics) <= level)
