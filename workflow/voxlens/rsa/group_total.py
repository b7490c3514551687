"""A test of a group's mean correlation with a model, from draws that everybody shares and flips of people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxlens.rsa.draws import effect_weights
from voxlens.rsa.person import Person
from voxlens.rsa.shared_draws import SharedDesign, SharedDraws
from voxlens.rsa.studentise import noise_weights
from voxlens.seeds import derive_seed
from voxlens.stats.correction import Correction, Tally
from voxlens.stats.people import BOTH, PEOPLE, GroupOutcome, across_people, scaled_deviations, strictest
from voxlens.stats.pvalues import smallest_p, standardised, uncorrected_p
from voxlens.types import Array

FEWEST_DRAWS = 20  # With fewer distinct draws, no p over stimuli reaches .05.
_PERSONAL_DRAWS = 50  # Applied to each person, to see how much of the people's spread the stimuli's null holds.


@dataclass(frozen=True, eq=False)
class _Sums:
    """What a block of centres gathers from its people."""

    effects: Array  # (people, centres)
    rdms: Array  # (centres, pairs)
    personal: Array  # (people, centres, draws): a few draws' statistics in each person.


class TotalTest:
    """One test on its way through the centres."""

    def __init__(
        self,
        people: Sequence[Person],
        shared: SharedDesign | None,
        model: str,
        draws: int,
        correction: Correction,
        seed: int,
    ) -> None:
        self.draws, self.correction, self.seed = draws, correction, seed
        self.effect_weights = [effect_weights(person.design, model, "total") for person in people]
        centres = len(people[0].rdms)
        self.effects, self.p_stimuli = np.empty((len(people), centres), np.float32), np.full(centres, np.nan)
        self.shared = SharedDraws(shared, model, "total", draws, seed) if shared else None
        self.weights = self.shared.weights if self.shared else np.empty((0, 0), np.float32)
        self.leads = self.shared is not None and len(self.weights) >= min(FEWEST_DRAWS, draws)
        self.tally = Tally(centres if self.leads else 0, len(self.weights), correction)
        # Where noise follows the model, the true labelling varies this much more than a draw: see Studentiser.
        ratios = [
            noise_weights(weights) @ person.confounds.noise for weights, person in zip(self.effect_weights, people)
        ]
        self.inflation = max(float(np.mean(np.square(ratios))), 1)
        rng = np.random.default_rng(derive_seed(seed, model))
        self.mixing = rng.standard_normal((len(people), len(self.weights)), np.float32)
        self.mixing[:, :1] = 0

    def start(self, part: slice) -> _Sums:
        centres, personal = part.stop - part.start, len(self.weights[1 : 1 + _PERSONAL_DRAWS])
        people = len(self.effect_weights)
        shapes = (people, centres), (centres, self.weights.shape[1]), (people, centres, personal)
        return _Sums(*(np.zeros(shape, np.float32) for shape in shapes))

    def add_person(self, sums: _Sums, person: int, rows: Array, valid: Array) -> None:
        sums.effects[person] = np.where(valid, rows @ self.effect_weights[person], np.nan)
        if self.shared:
            lifted = self.shared.lift(person, rows)
            sums.rdms[:] += lifted
            sums.personal[person] = lifted @ self.weights[1 : 1 + _PERSONAL_DRAWS].T

    def close(self, sums: _Sums) -> Sequence[Array]:
        """Build the null of new stimuli, then add the variance between people that it does not hold already.

        Returns the people's effects, `p_stimuli`, and what the tally takes.
        """
        if not self.shared:
            return sums.effects, np.full(len(sums.rdms), np.nan)
        count, valid = len(self.effect_weights), np.isfinite(sums.effects.sum(axis=0))
        effects = np.where(valid, sums.effects, 0).T
        null = sums.rdms @ self.weights.T / count
        held = np.zeros(len(null), np.float32)
        if len(self.weights) > 1:
            held = sums.personal.var(axis=0, ddof=1).mean(axis=1) / count
            unshared = (held / np.maximum(np.square(null[:, 1:]).mean(axis=1), 1e-30)).clip(max=1)
            null *= np.sqrt(1 + (self.inflation - 1) * unshared)[:, None]
        null[:, 0] = effects.mean(axis=1)
        p_stimuli = np.where(valid, uncorrected_p(standardised(null.copy())), np.nan)
        if not self.leads:
            return sums.effects, p_stimuli
        excess = (effects.var(axis=1, ddof=1) / count - self.inflation * held).clip(min=0)
        deviations = scaled_deviations(effects, excess)
        return sums.effects, p_stimuli, *self.tally.reduce(standardised(null + deviations @ self.mixing), valid)

    def take(self, part: slice, closed: Sequence[Array]) -> None:
        self.effects[:, part], self.p_stimuli[part], *reduced = closed
        if self.leads:
            self.tally.take(part, reduced)

    def finish(self, threads: int | None) -> GroupOutcome:
        summed = self.tally.finish(smallest_p(self.weights), threads) if self.leads else None
        del self.tally  # Frees its draws before those of the people are made.
        people = across_people(self.effects, self.draws, self.correction, self.seed, threads)
        if summed is None:
            return GroupOutcome(people, people, self.p_stimuli, PEOPLE)
        leading = strictest(summed, people, self.p_stimuli, self.correction)
        return GroupOutcome(leading, people, self.p_stimuli, BOTH)
