"""Correct the results of a decoding analysis together, whichever tests they had."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from voxlens.stats.family import family_wise
from voxlens.stats.pvalues import ALPHA, standardised, uncorrected_p
from voxlens.types import Array

DRAWS = 10_000  # Of a null that is not limited by the number of refits.


@dataclass(frozen=True, eq=False)
class Evidence:
    """One result's tests, all of which it must pass."""

    tests: Sequence[Array | float]  # For each null, the score and then its draws, or the p of a t-test.
    floor: float = 0.0  # It applies after the correction. Multiplied by the family's size, it would hide any effect.

    @cached_property
    def p(self) -> float:
        each = [uncorrected_p(_standard(test))[0] if isinstance(test, np.ndarray) else test for test in self.tests]
        return float(max(*each, self.floor))

    def z(self, way: int, rng: np.random.Generator) -> Array:
        """Return the standardised (1, draws) statistics of one null. Whoever needs just one brings it to both."""
        test = self.tests[min(way, len(self.tests) - 1)]
        if isinstance(test, np.ndarray):
            return _standard(test)
        # A t-test's p is uniform under the null. A few refits cannot show how it depends on others, so it counts as
        # independent of them.
        uniform = rng.permutation(np.arange(2, DRAWS + 1)) / DRAWS
        return -ndtri(np.append(test, uniform).clip(1e-300, 1 - 1e-9))[None]


def _standard(draws: Array) -> Array:
    return standardised(np.array(draws, float, ndmin=2))


def corrected(results: Sequence[Evidence | None], alpha: float = ALPHA) -> Array:
    """Return each result's family-wise p, or NaN for one without a test."""
    pfwe = np.full(len(results), np.nan)
    tested = {place: result for place, result in enumerate(results) if result}
    # A result that no data could make significant adds no false positive, so the others do not pay for it.
    in_reach = {place: result for place, result in tested.items() if result.floor <= max(alpha, ALPHA)}
    for family in filter(None, [tested, in_reach] if len(in_reach) < len(tested) else [tested]):
        pfwe[list(family)] = _family_p(list(family.values()))
    return pfwe


def _family_p(results: list[Evidence]) -> Array:
    rng, each = np.random.default_rng(0), [np.array([result.p for result in results])]
    for way in range(max(len(result.tests) for result in results)):
        each.append(np.concatenate(family_wise([result.z(way, rng) for result in results])))
    return np.max(each, axis=0)
