"""A t-test of a group's mean semipartial correlation, with both people and stimuli as random effects.

The effect is a sum over pairs of stimuli, and pairs that share a stimulus depend on each other. Its variance over
stimuli is therefore the cluster-robust one of dyadic data (Aronow et al. 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from voxlens.files.matrices import pair_positions
from voxlens.rsa.person import Person, per_design
from voxlens.rsa.semipartial import Semipartial
from voxlens.rsa.u_centring import square_products
from voxlens.stats.correction import Correction, Tally
from voxlens.stats.intervals import agreeing
from voxlens.stats.people import BOTH, PEOPLE, GroupOutcome, across_people, scaled_deviations, strictest
from voxlens.types import Array

FEWEST_STIMULI = 8  # With fewer, their variance cannot be estimated.


@dataclass(frozen=True, eq=False)
class Overlap:
    """Where each person's stimuli and pairs lie among those that anybody has."""

    stimuli: int
    pairs: int
    places: list[tuple[Array | slice, Array | slice]]

    @classmethod
    def of(cls, people: Sequence[Person]) -> "Overlap":
        names = [[name.casefold() for name in person.stimuli] for person in people]
        if all(theirs == names[0] for theirs in names):
            return cls(len(names[0]), people[0].design.pairs, [(slice(None), slice(None))] * len(people))
        anybody = np.unique(np.concatenate(names))
        stimuli = [np.searchsorted(anybody, theirs) for theirs in names]
        pairs = [pair_positions(theirs, len(anybody)) for theirs in stimuli]
        seen = np.unique(np.concatenate(pairs))
        return cls(len(anybody), len(seen), [(own, np.searchsorted(seen, at)) for own, at in zip(stimuli, pairs)])


@dataclass(frozen=True, eq=False)
class _Regression:
    """One design's regressors, the model's remainder first."""

    basis: Array  # (pairs, regressors)
    leverage: Array  # (stimuli,): the share of the remainder's squared length that lies in each stimulus's pairs.

    @classmethod
    def of(cls, person: Person, model: str) -> "_Regression":
        semipartial = Semipartial.of(person.design, model)
        basis = np.column_stack([semipartial.weights, semipartial.span]).astype(np.float32)
        return cls(basis, _by_stimulus(np.square(basis[None, :, 0]), person.design.stimuli)[0].clip(max=0.9))


@dataclass(frozen=True, eq=False)
class _Sums:
    """What a block of centres gathers from its people. A score is a pair's weight times its residual."""

    effects: Array  # (people, centres)
    by_pair: Array  # (centres, pairs): the scores, summed over people,
    by_stimulus: Array  # (centres, stimuli): and over each stimulus's pairs.
    squares: Array  # (2, centres): each person's sums of squares of those two.


class UniqueTest:
    """One test on its way through the centres."""

    def __init__(
        self, people: Sequence[Person], overlap: Overlap, model: str, draws: int, correction: Correction, seed: int
    ) -> None:
        self.overlap, self.draws, self.correction, self.seed = overlap, draws, correction, seed
        self.regressions = per_design(people, lambda person: _Regression.of(person, model))
        self.leads = overlap.stimuli >= FEWEST_STIMULI and any(each.leverage.any() for each in self.regressions)
        centres, rng = len(people[0].rdms), np.random.default_rng([seed, 1])
        self.effects, self.tests = np.empty((len(people), centres), np.float32), np.empty((3, centres))
        self.tally = Tally(centres if self.leads else 0, draws, correction)
        self._directions = _unit_rows(rng.standard_normal((draws, overlap.stimuli), np.float32)).T
        self._mixing = rng.standard_normal((len(people), draws), np.float32)

    def start(self, part: slice) -> _Sums:
        centres, overlap = part.stop - part.start, self.overlap
        shapes = (len(self.effects), centres), (centres, overlap.pairs), (centres, overlap.stimuli), (2, centres)
        return _Sums(*(np.zeros(shape, np.float32) for shape in shapes))

    def add_person(self, sums: _Sums, person: int, centred: Array, valid: Array) -> None:
        """Take their standardised and U-centred RDMs."""
        regression, (stimuli, pairs) = self.regressions[person], self.overlap.places[person]
        slopes = centred @ regression.basis
        sums.effects[person] = np.where(valid, slopes[:, 0], np.nan)
        scores = slopes @ regression.basis.T
        np.subtract(centred, scores, out=scores)
        scores *= np.ascontiguousarray(regression.basis[:, 0])
        # The fit takes up part of an influential stimulus's residual, as in a jackknife.
        by_stimulus = _by_stimulus(scores, len(regression.leverage)) / (1 - regression.leverage)
        sums.by_pair[:, pairs] += scores
        sums.by_stimulus[:, stimuli] += by_stimulus
        sums.squares[:] += [_squares(scores), _squares(by_stimulus)]

    def close(self, sums: _Sums) -> Sequence[Array]:
        """Return the people's effects; the p, `p_stimuli` and half the interval; and what the tally takes."""
        people, stimuli, valid = len(self.effects), self.overlap.stimuli, np.isfinite(sums.effects.sum(axis=0))
        if not self.leads:
            return sums.effects, np.full((3, len(valid)), np.nan)
        effects = np.where(valid, sums.effects, 0).astype(float)
        mean, over_people = effects.mean(axis=0), effects.var(axis=0, ddof=1) / people
        of_mean = np.array([_squares(sums.by_pair), _squares(sums.by_stimulus)], float) / people**2
        over_stimuli = _dyadic(of_mean) + 1e-20
        # Each person's own noise is in both variances, and counts once.
        excess = (over_people - _dyadic((sums.squares / people - of_mean).clip(min=0) / (people - 1))).clip(min=0)
        variance = over_stimuli + excess
        freedom = variance**2 / (over_stimuli**2 / (stimuli - 1) + (excess > 0) * over_people**2 / (people - 1))
        freedom = freedom.clip(min(people, stimuli) - 1, stimuli - 1)  # Satterthwaite's.
        p = stdtr(freedom, -mean / np.sqrt(variance))
        tests = p, stdtr(stimuli - 1, -mean / np.sqrt(over_stimuli)), stdtrit(freedom, 0.975) * np.sqrt(variance)

        # A multiplier bootstrap gives the centres' z their correlation, at a cost by stimulus and not by pair.
        z = _normal(_unit_rows(sums.by_stimulus) @ self._directions, stimuli)
        z *= np.sqrt(over_stimuli / variance, dtype=np.float32)[:, None]
        z += np.float32(scaled_deviations(effects.T, excess / variance)) @ self._mixing
        z[:, 0] = -ndtri(p.clip(1e-300, 1 - 1e-16))
        return sums.effects, np.where(valid, tests, np.nan), *self.tally.reduce(z, valid)

    def take(self, part: slice, closed: Sequence[Array]) -> None:
        self.effects[:, part], self.tests[:, part], *reduced = closed
        if self.leads:
            self.tally.take(part, reduced)

    def finish(self, threads: int | None) -> GroupOutcome:
        (p, p_stimuli, half), count = self.tests, len(self.effects)
        summed = replace(self.tally.finish(1 / self.draws, threads), p=p) if self.leads else None
        del self.tally  # Frees its draws before those of the people are made.
        people = across_people(self.effects, self.draws, self.correction, self.seed, threads)
        mean, error = self.effects.mean(axis=0), self.effects.std(axis=0, ddof=1) / np.sqrt(count)
        leading = people
        if summed:
            # With few people, flips reach .05 only if all of them agree. The corrected p still needs that.
            student = np.maximum(stdtr(count - 1, -mean / (error + 1e-10)), 0.5**count)
            people = replace(people, p=student, pfwe=np.maximum(people.pfwe, student))
            leading = strictest(summed, people, p_stimuli, self.correction)
        half = np.fmax(half, stdtrit(count - 1, 0.975) * error)
        interval = np.array([agreeing(mean - half, mean, leading.p, leading.smallest_p), mean + half])
        return GroupOutcome(leading, people, p_stimuli, BOTH if summed else PEOPLE, interval)


def _by_stimulus(values: Array, stimuli: int) -> Array:
    return square_products(np.ascontiguousarray(values), np.ones((1, stimuli), values.dtype))[:, 0]


def _squares(rows: Array) -> Array:
    return np.einsum("cp,cp->c", rows, rows)


def _dyadic(squares: Array) -> Array:
    """Take the sums of squares by pair and by stimulus. The second holds each pair twice."""
    by_pair, by_stimulus = squares
    return np.maximum(by_stimulus - by_pair, by_pair)


def _unit_rows(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)


def _normal(cosines: Array, dimensions: int) -> Array:
    """Turn cosines with a random direction into normal deviates of about the same tail.

    Plain sums over few stimuli are bounded, and would set too low a maximum for a large map.
    """
    logs = np.log1p(-np.square(cosines).clip(max=0.999999))
    return np.copysign(np.sqrt(logs * np.float32(1.5 - dimensions)), cosines)
