"""A group's maps and rows by region, from one person's gains at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from voxlens.encoding.gains import Gains
from voxlens.encoding.inference import pair_signs
from voxlens.encoding.names import BEST, CEILING, GROUP_TESTS, MEASURES, PAIRWISE, PARTS, tested_effect
from voxlens.encoding.results import (
    Columns,
    RegionDraws,
    as_rows,
    best_model,
    name_of_test,
    region_facts,
    region_scores,
)
from voxlens.files.large import release, row_blocks
from voxlens.spaces.maps import Maps
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import TABLE, Correction, Outcome, together
from voxlens.stats.group import shared_sum
from voxlens.stats.intervals import agreeing, over_people
from voxlens.stats.options import Testing
from voxlens.stats.people import GroupOutcome, groups_together, testable
from voxlens.stats.pooled import Pooled
from voxlens.types import Array, Facts


class _Tested(NamedTuple):
    columns: dict[str, Array]  # Each region's p-values.
    smallest_p: float
    widening: Array  # See Pooled.


class Group:
    def __init__(
        self,
        people: Sequence[Gains],
        drawn: Sequence[RegionDraws],
        testing: Testing,
        seed: int,
        threads: int | None = None,
    ) -> None:
        members = _members(people)
        people, drawn = [people[number] for number in members], [drawn[number] for number in members]
        self.people, self.drawn, self.testing, self.seed, self.threads = people, drawn, testing, seed, threads
        self.lineup, self.regions = people[0].lineup, list(dict.fromkeys(n for p in people for n in p.facts["regions"]))
        self.floor = 1 / max(min(testing.draws, 2 ** len(people)), 1)

    def results(self, shares_space: bool) -> Maps:
        """The facts hold the `rows`. Only people who share a space have maps."""
        simulated = any(person.facts["simulated"] for person in self.people)
        withheld = {effect: self._withheld(effect) for effect in self.lineup.effects}
        facts = {"rows": list(self._rows()), "withheld": withheld, "smallest_p": self.floor, "simulated": simulated}
        facts["people"] = len(self.people)
        if not shares_space:
            return Maps({}, facts)
        space = shared_space([person.space for person in self.people])
        facts |= {"voxels": space.size, "usual_voxels": int(np.median([person.space.size for person in self.people]))}
        return Maps.on(space, self._maps(space), simulated, facts)

    def _withheld(self, effect: str) -> str | None:
        return next(filter(None, (person.withheld(effect) for person in self.people)), None)

    def _is_tested(self, effect: str) -> bool:
        return bool(self.testing.draws) and not self._withheld(effect)

    # Maps.

    def _maps(self, space: Space) -> dict[str, Array]:
        voxels, maps = [space.positions_in(person.space) for person in self.people], dict[str, Array]()
        found: dict[int, dict[str, Array]] = {}  # With one model, several effects are one comparison.
        for effect in self.lineup.effects:
            if (number := self.people[0].number(effect)) not in found:
                each = [person.measures(effect) for person in self.people]
                means = {end: _mean(own[end][at] for own, at in zip(each, voxels)) for end in MEASURES}
                found[number] = means | self._map_tests(effect, space, voxels, means["_r"])
            maps |= {effect + ending: values for ending, values in found[number].items()}
        ceiling = _mean(person.arrays["ceiling"][at] for person, at in zip(self.people, voxels))
        return maps | {CEILING: ceiling, BEST: best_model(self.lineup, maps)}

    def _map_tests(self, effect: str, space: Space, voxels: list[Array], r: Array) -> dict[str, Array]:
        if not self._is_tested(effect):
            return {f"_{name}": np.full(space.size, np.nan) for name in GROUP_TESTS}
        signs, count = pair_signs(self.testing.draws, self.seed), len(self.people)
        mean, effects = np.zeros((space.size, len(signs)), np.float32), np.empty((count, space.size), np.float32)
        squares = np.zeros(space.size)
        for person, at, own in zip(self.people, voxels, effects):
            stored = person.pair_sums(effect)
            for part in row_blocks(mean):
                sums = stored[at[part]].astype(np.float32)
                own[part] = sums.sum(axis=1)
                squares[part] += np.einsum("vp,vp->v", sums, sums) / count
                mean[part] += sums / count
            release(stored)
        variance = np.einsum("vp,vp->v", mean, mean)
        pooled = Pooled(effects, lambda part: mean[part] @ signs, variance, (squares - variance) / (count - 1))
        correction = Correction(self.testing.correction, space, self.testing.cluster_threshold)
        tests = _named(*pooled.test(self.testing.draws, correction, self.seed, self.threads, r))
        return {f"_{name}": values for name, values in tests.items()}

    # Regions.

    def _by_region(self, values: Iterable[Array]) -> Array:
        """Stack each person's values, which have a row for each of their regions, with NaN where they lack one."""
        stacked = []
        for person, own in zip(self.people, values):
            stacked.append(np.full((len(self.regions), *own.shape[1:]), np.nan, np.float32))
            stacked[-1][list(map(self.regions.index, person.facts["regions"]))] = own
        return np.array(stacked)

    def _by_column(self, people: Sequence[dict[str, Array]]) -> dict[str, Array]:
        return {column: self._by_region(own[column] for own in people) for column in people[0]}

    def _pooled(self, model: str, part: str) -> Pooled:
        if part != PAIRWISE:
            number = self.people[0].number(tested_effect(model, part))
            return Pooled.of_draws(self._by_region(each.fits[number] for each in self.drawn))
        scores = self._by_region(each.matching[self.lineup.models.index(model)] - 0.5 for each in self.drawn)
        summed = shared_sum(zip((person.facts["design"] for person in self.people), scores))
        return Pooled.of_draws(scores, summed / np.isfinite(scores[..., :1]).sum(axis=0, dtype=np.float32))

    def _tests(self) -> dict[str, _Tested]:
        """Test every row by region, and correct over them all."""
        cells = [cell for cell in product(self.lineup.models, PARTS) if self._is_tested(tested_effect(*cell))]
        widenings, outcomes, over_stimuli = {}, {}, {}
        for name, cell in {name_of_test(self.lineup, *cell): cell for cell in cells}.items():
            pooled = self._pooled(*cell)
            outcomes[name], over_stimuli[name] = pooled.test(self.testing.draws, TABLE, self.seed, self.threads)
            widenings[name] = pooled.widening
        outcomes, over_stimuli = groups_together(outcomes), together(over_stimuli)
        return {
            name: _Tested(_named(outcome, over_stimuli[name]), outcome.leading.smallest_p, widenings[name])
            for name, outcome in outcomes.items()
        }

    def _rows(self) -> Iterator[Facts]:
        tests, about = self._tests(), self._by_column(list(map(region_facts, self.people)))
        for model, part in product(self.lineup.models, PARTS):
            tested = tests.get(name_of_test(self.lineup, model, part), _Tested({}, 0, np.ones(1)))
            scores = self._by_column([region_scores(*each, model, part) for each in zip(self.people, self.drawn)])
            count = np.isfinite(scores["mean"]).sum(axis=0)
            floor = np.maximum(max(self.floor, tested.smallest_p), 0.5**count)
            columns: Columns = {column: _mean(values) for column, values in (about | scores).items()}
            columns |= {"n": count, "smallest_p": floor, "withheld": self._withheld(tested_effect(model, part))}
            columns |= {**tested.columns, **_intervals(scores, tested, floor)}
            yield from as_rows(self.regions, model, part, columns)


def _members(people: Sequence[Gains]) -> Sequence[int]:
    """Nobody is left out for the sake of a model that would have no test even so."""
    confounded = [set(person.facts["withheld"]) for person in people]
    counts = Counter(model for models in confounded for model in models)
    untested = {model for model, count in counts.items() if 2 * count >= len(people)}
    return testable(range(len(people)), lambda number: confounded[number] - untested)


def _intervals(scores: dict[str, Array], tested: _Tested, floor: Array) -> dict[str, Array]:
    """The tested score's interval takes in the variance over stimuli, as its test does. That of R² is over people."""

    def of_tested(values: Array, chance: float) -> tuple[Array, Array]:
        low, high = over_people(values - chance, tested.widening)
        return chance + agreeing(low, _mean(values) - chance, tested.columns.get("p", np.nan), floor), chance + high

    if "r" not in scores:
        return dict(zip(("ci_low", "ci_high"), of_tested(scores["mean"], 0.5)))
    ends = (*over_people(scores["mean"]), *of_tested(scores["r"], 0))
    return dict(zip(("ci_low", "ci_high", "r_ci_low", "r_ci_high"), ends))


def _named(found: GroupOutcome, over_stimuli: Outcome) -> dict[str, Array]:
    tests = (found.leading, found.people, over_stimuli)
    return dict(zip(GROUP_TESTS, (values for test in tests for values in (test.p, test.pfwe))))


def _mean(people: Iterable[Array]) -> Array:
    """Average the people who have a value."""
    total, count = np.zeros(()), np.zeros(())
    for values in people:
        total, count = total + np.nan_to_num(values), count + np.isfinite(values)
    return total / np.where(count > 0, count, np.nan)
