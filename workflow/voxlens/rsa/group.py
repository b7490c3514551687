"""P-values for a group's mean effects, that hold for new people and new stimuli."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from voxlens.parallel import blocks, usable_threads
from voxlens.rsa.draws import null_weights, tests_of
from voxlens.rsa.group_total import TotalTest
from voxlens.rsa.group_unique import Overlap, UniqueTest
from voxlens.rsa.inference import as_facts, with_lone_unique
from voxlens.rsa.order_confounds import confound_draws, reason_to_withhold
from voxlens.rsa.person import Person, per_design
from voxlens.rsa.shared_draws import SharedDesign, SharedDraws
from voxlens.rsa.standardise import standardise
from voxlens.rsa.u_centring import UCentring
from voxlens.stats.correction import MAXIMUM, MEMORY_BYTES, TABLE, Correction
from voxlens.stats.division import UNDIVIDED, Division, Found
from voxlens.stats.people import GroupOutcome, groups_together
from voxlens.types import Array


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
    outcomes = _outcomes(people, draws, correction, seed, threads, only, division)
    return with_lone_unique(groups_together(outcomes) if correction == TABLE else outcomes, people[0].design)


def infer_groups(groups: Sequence[Sequence[Person]], draws: int, seed: int) -> list[dict[str, GroupOutcome]]:
    """Test the regions of several sets of people, and correct them all as one table."""
    each = [_outcomes(people, draws, TABLE, seed) for people in groups]
    corrected = groups_together({(number, name): own[name] for number, own in enumerate(each) for name in own})
    return [
        with_lone_unique({name: corrected[number, name] for name in own}, people[0].design)
        for number, (own, people) in enumerate(zip(each, groups))
    ]


def _outcomes(
    people: Sequence[Person],
    draws: int,
    correction: Correction,
    seed: int,
    threads: int | None = None,
    only: Collection[str] = (),
    division: Division = UNDIVIDED,
) -> dict[str, GroupOutcome]:
    design, centres, shared = people[0].design, len(people[0].rdms), SharedDesign.of(people, draws)
    tests = {name: test for name, test in tests_of(design).items() if not only or name in only}
    overlap = Overlap.of(people)
    pairs = max(overlap.pairs, shared.design.pairs if shared else 0)
    block = min(2**22 // pairs, 512, -(-centres // usable_threads(threads)))

    def one_pass(names: list[str]) -> dict[str, GroupOutcome]:
        totals = {
            name: TotalTest(people, shared, tests[name][0], draws, correction, seed)
            for name in names
            if tests[name][1] == "total"
        }
        uniques = {
            name: UniqueTest(people, overlap, tests[name][0], draws, correction, seed)
            for name in names
            if name not in totals
        }
        running: dict[str, TotalTest | UniqueTest] = {**totals, **uniques}
        centrings = per_design(people, lambda person: UCentring(person.design.contrasts)) if uniques else []

        def work(part: slice) -> Found:
            of_totals = {name: test.start(part) for name, test in totals.items()}
            of_uniques = {name: test.start(part) for name, test in uniques.items()}
            for number, person in enumerate(people):
                rows, means = standardise(person.rdms[part], design.rank)
                for name, test in totals.items():
                    test.add_person(of_totals[name], number, rows, ~np.isnan(means))
                centred = centrings[number](rows) if uniques else rows
                for name, unique in uniques.items():
                    unique.add_person(of_uniques[name], number, centred, ~np.isnan(means))
            found = {name: test.close(of_totals[name]) for name, test in totals.items()}
            return found | {name: test.close(of_uniques[name]) for name, test in uniques.items()}

        for part, found in division.map(work, centres, block, threads, "group tests"):
            for name, test in running.items():
                test.take(part, found[name])
        if division.is_partial:
            return {}
        return {name: test.finish(threads) for name, test in running.items()}

    outcomes = {}
    for name, test in tests.items():
        if reason := _reason_to_withhold(people, shared, *test):
            outcomes[name] = GroupOutcome.void(centres, reason)
    valid = [name for name in tests if name not in outcomes]
    stored = pairs + (centres if correction.keeps_draws else 0)
    for batch in blocks(len(valid), MEMORY_BYTES // (4 * draws * stored)):
        outcomes |= one_pass(valid[batch])
    return outcomes


def _reason_to_withhold(people: Sequence[Person], shared: SharedDesign | None, model: str, part: str) -> str | None:
    """Judge the confounds summed over people, since a bias too small to see in each can decide a group's test."""

    def statistics(judged: str) -> Array:
        if shared:
            draws = SharedDraws(shared, model, judged, confound_draws(shared.design))
            summed = sum(draws.lift(number, person.confounds.rdms) for number, person in enumerate(people))
            return summed @ draws.weights.T / np.sqrt(len(people))
        count, each = min(confound_draws(person.design) for person in people), []
        for number, person in enumerate(people):
            drawn = person.confounds.rdms @ null_weights(person.design, model, judged, count, number).T
            chosen = np.random.default_rng(number).integers(drawn.shape[1], size=count - 1)
            each.append(drawn[:, np.append(0, chosen)])
        return np.sum(each, axis=0) / np.sqrt(len(people))

    return reason_to_withhold([person.confounds for person in people], part, statistics)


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
