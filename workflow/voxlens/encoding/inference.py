"""P-values from the held-out stimuli's gains, whose signs are flipped with the same draws at every place."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxlens.encoding.gains import Evidence
from voxlens.files.large import release
from voxlens.parallel import blocks, in_threads
from voxlens.stats.correction import MAXIMUM, Correction, Outcome, Tally
from voxlens.stats.draws import sign_flips
from voxlens.stats.people import across_people, strictest
from voxlens.stats.pvalues import uncorrected_p
from voxlens.types import Array

BLOCK = 2048


def credited(evidence: Evidence) -> Array:
    """Return how much of each place's R² its test may count.

    A gain is 2ec − c², where c is the change in the prediction and e the error before it. Folds train on each other's
    test stimuli, and voxels choose their penalties, so 2ec varies more than flips show. A place is therefore credited
    with at most its cap, the sum of ec. That halves a chance gain, and leaves a true one whole, where ec is about c².
    """
    return np.minimum(evidence.r2, evidence.caps)


def flip_test(
    evidence: Evidence, draws: int, correction: Correction = MAXIMUM, seed: int = 0, threads: int | None = None
) -> Outcome:
    """Test whether each place's gains lie above zero. It holds for new stimuli."""
    variances = np.einsum("pu,pu->p", evidence.gains, evidence.gains)
    outcome = _flipped(evidence.gains, credited(evidence), variances, draws, correction, seed, threads)
    release(evidence.gains)
    return outcome


def _flipped(
    values: Array, observed: Array, variances: Array, draws: int, correction: Correction, seed: int, threads: int | None
) -> Outcome:
    """Set what was observed against the sums of (places, units) values with flipped signs."""
    signs = sign_flips(values.shape[1], draws, np.random.default_rng(seed))
    tally = Tally(len(values), len(signs), correction)

    def add(places: slice) -> None:
        sums = values[places] @ signs.T
        sums[:, 0] = observed[places]
        tally.add(places, _over(sums, variances[places]), np.ones(len(sums), bool))

    list(in_threads(add, blocks(len(values), BLOCK), threads))
    return tally.finish(1 / len(signs), threads)


def _over(sums: Array, variances: Array) -> Array:
    return sums / np.sqrt(np.where(variances > 1e-24, variances, np.inf), dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class GroupOutcome:
    leading: Outcome  # For new people and new stimuli.
    people: Outcome  # For new people who see these stimuli.
    p_stimuli: Array  # For these people and new stimuli.


@dataclass(frozen=True, eq=False)
class Pooled:
    """A group's gains, summed one person at a time."""

    effects: Array  # (people, places), NaN where a person lacks a place.
    mean: Evidence
    squares: Array  # (places,): the sum of all people's squared gains.

    @classmethod
    def of(cls, people: Iterable[Evidence]) -> "Pooled":
        effects, total, caps, squares = [], np.zeros((), np.float32), np.zeros(()), np.zeros(())
        for person in people:
            effects.append(person.r2)
            gains = np.nan_to_num(person.gains)
            total, caps = total + gains, caps + np.nan_to_num(person.caps)
            squares = squares + np.square(gains).sum(axis=1)
        count = np.isfinite(effects).sum(axis=0, dtype=np.float32)
        return cls(np.array(effects), Evidence(total / count[:, None], caps / count), squares)

    def _excess(self) -> Array:
        """Return the people's deviations, scaled to the variance of their mean that flipping stimuli does not hold."""
        count, units = np.isfinite(self.effects).sum(axis=0), self.mean.gains.shape[1]
        deviations = np.nan_to_num(self.effects - self.mean.r2).T
        between = np.square(deviations).sum(axis=1)
        residual = self.squares - count * np.square(self.mean.gains).sum(axis=1) - between / units
        excess = (between - residual * units / (units - 1)).clip(min=0) / np.maximum(count * (count - 1), 1)
        return (deviations * np.sqrt(excess / np.maximum(between, 1e-30))[:, None]).astype(np.float32)

    def _across_people(self, draws: int, correction: Correction, seed: int, threads: int | None) -> Outcome:
        effects = np.nan_to_num(self.effects).astype(np.float32)
        if correction.space is None:
            return across_people(effects, draws, correction, seed, threads)
        # Where a model only overfits, everybody's R² is a little negative. Scaled by the spread between people, those
        # voxels would set the maximum of the flips.
        return _flipped(effects.T, effects.sum(axis=0), self.squares, draws, correction, seed, threads)

    def test(
        self, draws: int, correction: Correction = MAXIMUM, seed: int = 0, threads: int | None = None
    ) -> GroupOutcome:
        """Everybody's gains for one stimulus flip together, and the variance between people is added to that null."""
        rng, places, deviations = np.random.default_rng(seed), len(self.mean.gains), self._excess()
        signs = sign_flips(self.mean.gains.shape[1], draws, rng)
        mixing = rng.standard_normal((len(self.effects), len(signs)), np.float32)
        mixing[:, 0] = 0
        tally, p_stimuli = Tally(places, len(signs), correction), np.empty(places)

        observed = credited(self.mean)

        def add(part: slice) -> None:
            null, variances = self.mean.gains[part] @ signs.T, np.square(self.mean.gains[part]).sum(axis=1)
            null[:, 0] = observed[part]
            p_stimuli[part] = uncorrected_p(_over(null, variances))
            null += deviations[part] @ mixing
            tally.add(part, _over(null, variances + np.square(deviations[part]).sum(axis=1)), np.ones(len(null), bool))

        list(in_threads(add, blocks(places, BLOCK), threads))
        summed = tally.finish(1 / len(signs), threads)
        people = self._across_people(draws, correction, seed + 1, threads)
        return GroupOutcome(strictest(summed, people, p_stimuli, correction), people, p_stimuli)
