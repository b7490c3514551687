"""The test across people alone, which holds for new people who see these stimuli, and its part in wider claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from voxlens.parallel import blocks
from voxlens.stats.correction import Correction, Name, Outcome, Tally, together
from voxlens.stats.draws import sign_flips
from voxlens.stats.pvalues import smallest_p
from voxlens.types import Array

Member = TypeVar("Member")
PRIOR_PEOPLE = 5  # The map's typical spread counts for as much as this many people's.
MANY_CENTRES = 100
BOTH, PEOPLE = "new people and new stimuli", "new people, these stimuli"


@dataclass(frozen=True, eq=False)
class GroupOutcome:
    leading: Outcome
    people: Outcome  # For new people who see these stimuli.
    p_stimuli: Array  # For these people and new stimuli. NaN if that cannot be tested.
    claim: str | None  # What `leading` holds for; None if it is withheld.
    interval: Array | None = None  # (2, centres): the 95% interval of the mean, where the test gives one.

    @classmethod
    def void(cls, centres: int, reason: str) -> "GroupOutcome":
        void = Outcome.void(centres, reason)
        return cls(void, void, void.p, None)

    def maps(self) -> dict[str, Array]:
        leading = {"z": self.leading.z, "p": self.leading.p, "pfwe": self.leading.pfwe}
        return leading | {"p_people": self.people.p, "pfwe_people": self.people.pfwe, "p_stimuli": self.p_stimuli}


def across_people(effects: Array, draws: int, correction: Correction, seed: int, threads: int | None = None) -> Outcome:
    """Test whether (people, centres) effects lie above zero, by flipping each person's sign."""
    signs = sign_flips(len(effects), draws, np.random.default_rng(seed))
    valid = np.isfinite(effects.sum(axis=0))
    rows = np.where(valid, effects, 0).T.astype(np.float32)
    squares = np.square(rows).sum(axis=1)
    if not correction.is_spatial and valid.sum() >= MANY_CENTRES:
        # Among many centres, some get a tiny spread from few people by luck, and would set every draw's maximum.
        # The lower quartile stands for a centre without an effect, even if most of the map has one.
        squares += PRIOR_PEOPLE * np.quantile(squares[valid], 0.25) / len(effects)
    rows /= np.sqrt(np.where(squares > 1e-12, squares, np.inf))[:, None]
    tally = Tally(len(rows), len(signs), correction, len(effects))
    for centres in blocks(len(rows), 2048):
        tally.add(centres, rows[centres] @ signs.T, valid[centres])
    return tally.finish(smallest_p(signs), threads)


def scaled_deviations(effects: Array, variance: Array) -> Array:
    """Scale (centres, people) effects around their mean, so that a standard normal mix of them has this variance.

    Such a mix adds the variance between people to a null, with its correlation between centres. NaN counts as the mean.
    """
    deviations = np.nan_to_num(effects - np.nanmean(effects, axis=1, keepdims=True))
    return deviations * np.sqrt(variance / np.maximum(np.square(deviations).sum(axis=1), 1e-30))[:, None]


def strictest(summed: Outcome, people: Outcome, p_stimuli: Array, correction: Correction) -> Outcome:
    """Join the tests for new people and new stimuli.

    The summed null treats its variance between people as known. The flip of people is exact however few they are.
    """
    p, pfwe = np.max([summed.p, people.p, p_stimuli], axis=0), np.maximum(summed.pfwe, people.pfwe)
    pfwe = pfwe if correction.is_spatial else np.maximum(pfwe, p)
    return replace(summed, p=p, pfwe=pfwe, smallest_p=max(summed.smallest_p, people.smallest_p))


def groups_together(outcomes: Mapping[Name, GroupOutcome]) -> dict[Name, GroupOutcome]:
    """Correct as one family all the tests that kept their draws. Those across people must share their flips."""
    leading = together({name: outcome.leading for name, outcome in outcomes.items()})
    people = together({name: outcome.people for name, outcome in outcomes.items()})
    return {
        name: replace(
            outcome,
            leading=replace(leading[name], pfwe=np.maximum(leading[name].pfwe, people[name].pfwe)),
            people=people[name],
        )
        for name, outcome in outcomes.items()
    }


def testable(people: Sequence[Member], is_confounded: Callable[[Member], object]) -> Sequence[Member]:
    """Leave out a minority whose design supports no p-value. If they are no minority, all stay and none is tested."""
    kept = [person for person in people if not is_confounded(person)]
    return kept if 2 * len(kept) > len(people) else people
