"""P-values for a group's mean effects, that hold for new people and new stimuli."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxlens.parallel import blocks, usable_threads
from voxlens.rsa.draws import null_weights, tests_of
from voxlens.rsa.hazards import hazard_draws, reason_to_withhold
from voxlens.rsa.inference import as_facts, with_lone_unique
from voxlens.rsa.person import Person
from voxlens.rsa.shared_draws import SharedDesign, SharedDraws
from voxlens.rsa.standardise import standardise
from voxlens.rsa.studentise import noise_weights
from voxlens.seeds import derive_seed
from voxlens.stats.correction import MAXIMUM, MEMORY_BYTES, Correction, Outcome, Tally
from voxlens.stats.division import UNDIVIDED, Division, Found
from voxlens.stats.people import across_people, strictest
from voxlens.stats.pvalues import smallest_p, standardised, uncorrected_p
from voxlens.types import Array

BOTH, PEOPLE = "new people and new stimuli", "new people, these stimuli"
FEWEST_DRAWS = 20  # With fewer distinct draws, no p over stimuli reaches .05.
_PERSONAL_DRAWS = 50  # Applied to each person, to see how much of the people's spread the stimuli's null holds.


@dataclass(frozen=True, eq=False)
class GroupOutcome:
    leading: Outcome
    people: Outcome
    p_stimuli: Array  # For these people and new stimuli. NaN if they share no draws.
    claim: str | None  # What `leading` holds for; None if it is withheld.

    def maps(self) -> dict[str, Array]:
        leading = {"z": self.leading.z, "p": self.leading.p, "pfwe": self.leading.pfwe}
        return leading | {"p_people": self.people.p, "pfwe_people": self.people.pfwe, "p_stimuli": self.p_stimuli}


def infer_group(
    people: Sequence[Person],
    draws: int = 1000,
    correction: Correction = MAXIMUM,
    seed: int = 0,
    threads: int | None = None,
    only: Collection[str] = (),
    division: Division = UNDIVIDED,
) -> dict[str, GroupOutcome]:
    """Test the mean `r` and `partial` of each model, under the names that `infer` gives."""
    design, centres, shared = people[0].design, len(people[0].rdms), SharedDesign.of(people, draws)
    tests = {name: test for name, test in tests_of(design).items() if not only or name in only}
    pairs = shared.design.pairs if shared else max(person.design.pairs for person in people)
    block = min(2**22 // pairs, 512, -(-centres // usable_threads(threads)))

    def one_pass(names: list[str]) -> dict[str, GroupOutcome]:
        running = {name: _Test(people, shared, *tests[name], draws, correction, seed) for name in names}

        def work(part: slice) -> Found:
            gathering = {name: test.start(part) for name, test in running.items()}
            for number, person in enumerate(people):
                rows, means = standardise(person.rdms[part], design.rank)
                for name, sums in gathering.items():
                    running[name].add_person(sums, number, rows, ~np.isnan(means))
            return {name: running[name].close(sums) for name, sums in gathering.items()}

        for part, found in division.map(work, centres, block, threads, "group tests"):
            for name, test in running.items():
                test.take(part, found[name])
        if division.is_partial:
            return {}
        return {name: test.finish(threads) for name, test in running.items()}

    outcomes = {}
    for name, test in tests.items():
        if reason := _reason_to_withhold(people, shared, *test):
            void = Outcome.void(centres, reason)
            outcomes[name] = GroupOutcome(void, void, void.p, None)
    valid = [name for name in tests if name not in outcomes]
    stored = pairs + (centres if correction.is_spatial else 0)
    for batch in blocks(len(valid), MEMORY_BYTES // (4 * draws * stored)):
        outcomes |= one_pass(valid[batch])
    return with_lone_unique(outcomes, design)


@dataclass(frozen=True, eq=False)
class _Sums:
    """What a block of centres gathers from its people."""

    effects: Array  # (people, centres)
    rdms: Array  # (centres, pairs)
    personal: Array  # (people, centres, draws): a few draws' statistics in each person.


class _Test:
    """One test on its way through the centres."""

    def __init__(
        self,
        people: Sequence[Person],
        shared: SharedDesign | None,
        model: str,
        part: str,
        draws: int,
        correction: Correction,
        seed: int,
    ) -> None:
        self.draws, self.correction, self.seed = draws, correction, derive_seed(seed, model, part)
        self.effect_weights = [null_weights(person.design, model, part, draws=1)[0] for person in people]
        centres = len(people[0].rdms)
        self.effects, self.p_stimuli = np.empty((len(people), centres), np.float32), np.full(centres, np.nan)
        self.shared = SharedDraws(shared, model, part, draws, seed) if shared else None
        self.weights = self.shared.weights if self.shared else np.empty((0, 0), np.float32)
        self.leads = self.shared is not None and len(self.weights) >= min(FEWEST_DRAWS, draws)
        self.tally = Tally(centres if self.leads else 0, len(self.weights), correction)
        # Where noise follows the model, the true labelling varies this much more than a draw: see Studentiser.
        ratios = [
            noise_weights(weights) @ person.exposure.noise for weights, person in zip(self.effect_weights, people)
        ]
        self.inflation = max(float(np.mean(np.square(ratios))), 1)
        self.mixing = np.random.default_rng(self.seed).standard_normal((len(people), len(self.weights)), np.float32)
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
        # Mixing the people's deviations gives the added noise their correlation between centres.
        deviations = effects - effects.mean(axis=1, keepdims=True)
        deviations *= np.sqrt(excess / np.maximum(np.square(deviations).sum(axis=1), 1e-30))[:, None]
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


def _reason_to_withhold(people: Sequence[Person], shared: SharedDesign | None, model: str, part: str) -> str | None:
    """Judge the hazards summed over people, since a bias too small to see in each can decide a group's test."""

    def statistics(judged: str) -> Array:
        if shared:
            draws = SharedDraws(shared, model, judged, hazard_draws(shared.design))
            summed = sum(draws.lift(number, person.exposure.rdms) for number, person in enumerate(people))
            return summed @ draws.weights.T / np.sqrt(len(people))
        count, each = min(hazard_draws(person.design) for person in people), []
        for number, person in enumerate(people):
            drawn = person.exposure.rdms @ null_weights(person.design, model, judged, count, number).T
            chosen = np.random.default_rng(number).integers(drawn.shape[1], size=count - 1)
            each.append(drawn[:, np.append(0, chosen)])
        return np.sum(each, axis=0) / np.sqrt(len(people))

    return reason_to_withhold([person.exposure for person in people], part, statistics)


def as_group_maps(outcomes: Mapping[str, GroupOutcome]) -> dict[str, Array]:
    """Name each outcome's arrays as their files are named."""
    return {f"{name}_{kind}": values for name, test in outcomes.items() for kind, values in test.maps().items()}


def as_group_facts(outcomes: Mapping[str, GroupOutcome]) -> dict[str, dict]:
    """Record what `as_facts` does, each test's claim, and the tests whose people shared no draws."""
    given = {name: test for name, test in outcomes.items() if test.claim}
    return as_facts({name: test.leading for name, test in outcomes.items()}) | {
        "claim": {name: test.claim for name, test in given.items()},
        "shared_draws": {name: bool(np.isfinite(test.p_stimuli).any()) for name, test in given.items()},
    }
