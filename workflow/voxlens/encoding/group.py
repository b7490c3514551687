"""A group's maps and rows by region, from one person's gains at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from voxlens.encoding.candidates import Nested
from voxlens.encoding.gains import Evidence, Gains, summing_into, units_of
from voxlens.encoding.inference import Pooled
from voxlens.encoding.names import BEST, CEILING, GROUP_TESTS, PAIRWISE, PARTS, tested_effect
from voxlens.encoding.results import Columns, as_rows, best_model, matching_scores
from voxlens.files.large import release
from voxlens.spaces.maps import Map, Maps
from voxlens.spaces.overlap import mean_map, shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import MAXIMUM, Correction
from voxlens.stats.group import shared_sum
from voxlens.stats.options import Testing
from voxlens.stats.people import across_people
from voxlens.stats.pvalues import family_p
from voxlens.types import Array, Facts

MOST_WITHHELD = 0.25  # Fewer people than this share may have an order that follows a model by luck.


class Group:
    def __init__(self, people: Sequence[Gains], testing: Testing, seed: int, threads: int | None = None) -> None:
        self.people, self.testing, self.seed, self.threads = people, testing, seed, threads
        self.lineup, self.regions = people[0].lineup, list(dict.fromkeys(n for p in people for n in p.facts["regions"]))
        count, units = units_of([person.facts["units"] for person in people])
        self._to_units = [summing_into(own, count).T for own in units]
        self.floor = 1 / max(min(testing.draws, 2 ** min(len(people), count)), 1)

    def results(self, shares_space: bool) -> Maps:
        """The facts hold the `rows`. Only people who share a space have maps."""
        simulated = any(person.facts["simulated"] for person in self.people)
        withheld = {effect: self._withheld(effect) for effect in self.lineup.effects}
        facts = {"rows": list(self._rows()), "withheld": withheld, "smallest_p": self.floor, "simulated": simulated}
        if not shares_space:
            return Maps({}, facts)
        space = shared_space([person.space for person in self.people])
        facts |= {"voxels": space.size, "usual_voxels": int(np.median([person.space.size for person in self.people]))}
        return Maps.on(space, self._maps(space), simulated, facts)

    def _withheld(self, effect: str) -> str | None:
        reasons = list(filter(None, (person.withheld(effect) for person in self.people)))
        return reasons[0] if len(reasons) >= MOST_WITHHELD * len(self.people) else None

    def _tests(self, pooled: Pooled, effect: str, correction: Correction) -> dict[str, Array]:
        if not self.testing.draws or self._withheld(effect):
            return dict.fromkeys(GROUP_TESTS, np.full(len(pooled.squares), np.nan))
        found = pooled.test(self.testing.draws, correction, self.seed, self.threads)
        tests = (found.leading.p, found.leading.pfwe, found.people.p, found.people.pfwe, found.p_stimuli)
        return dict(zip(GROUP_TESTS, tests))

    def _in_voxels(self, effect: str, space: Space) -> Iterator[Evidence]:
        for person, to_units in zip(self.people, self._to_units):
            (gains, caps), voxels = person.in_voxels(effect), space.positions_in(person.space)
            yield Evidence(gains[voxels] @ to_units, caps[voxels])
            release(gains)

    def _in_regions(self, effect: str) -> Iterator[Evidence]:
        for person, to_units in zip(self.people, self._to_units):
            gains, caps = person.in_regions(effect)
            yield Evidence(self._by_region(person, gains @ to_units), self._by_region(person, caps))

    def _maps(self, space: Space) -> dict[str, Array]:
        correction, maps = Correction(self.testing.correction, space, self.testing.cluster_threshold), {}
        found: dict[Nested, tuple[Array, dict[str, Array]]] = {}  # Without rivals, several effects are one comparison.
        for effect, comparison in self.lineup.effects.items():
            if comparison not in found:
                pooled = Pooled.of(self._in_voxels(effect, space))
                found[comparison] = pooled.mean.r2, self._tests(pooled, effect, correction)
            maps[effect], tests = found[comparison]
            maps |= {f"{effect}_{name}": values for name, values in tests.items()}
        ceiling = mean_map((Map(person.arrays["voxel_ceiling"], person.space) for person in self.people), space)
        return maps | {CEILING: ceiling.clip(0, 1), BEST: best_model(self.lineup, maps)}

    def _by_region(self, person: Gains, values: Array) -> Array:
        """Bring values with a row for each of a person's regions to the group's, with NaN where they lack one."""
        placed = np.full((len(self.regions), *values.shape[1:]), np.nan, values.dtype)
        placed[list(map(self.regions.index, person.facts["regions"]))] = values
        return placed

    def _rows(self) -> Iterator[Facts]:
        people, draws = self.people, self.testing.draws
        matchings = np.array([self._by_region(each, matching_scores(each, draws, self.seed)) for each in people])
        ceilings = np.array([self._by_region(each, each.arrays["region_ceiling"]) for each in people])
        ceiling = np.ma.masked_invalid(ceilings).mean(axis=0).filled(np.nan).clip(0, 1)
        for model, matching in zip(self.lineup.models, np.moveaxis(matchings, 2, 0)):
            for part in PARTS:
                effect, floor = tested_effect(model, part), self.floor
                if part == PAIRWISE:
                    columns = _summary(matching[..., 0]) | self._matching_tests(matching - 0.5, effect)
                    floor = max(floor, 1 / matching.shape[2])
                else:
                    pooled = Pooled.of(self._in_regions(effect))
                    columns = _summary(pooled.effects) | self._tests(pooled, effect, MAXIMUM)
                columns["smallest_p"] = np.maximum(floor, 0.5 ** np.asarray(columns["n"]))
                columns |= {"ceiling": ceiling, "withheld": self._withheld(effect)}
                yield from as_rows(self.regions, model, part, columns)

    def _matching_tests(self, above_chance: Array, effect: str) -> Columns:
        """Take (people, regions, draws) scores. They must beat shuffles that people share, and flips of people."""
        if not self.testing.draws or self._withheld(effect):
            return {}
        p, pfwe = family_p(shared_sum(zip((person.facts["design"] for person in self.people), above_chance)))
        people = across_people(np.nan_to_num(above_chance[..., 0]), self.testing.draws, MAXIMUM, self.seed)
        tests = (np.maximum(p, people.p), np.maximum(pfwe, people.pfwe), people.p, people.pfwe, p)
        return dict(zip(GROUP_TESTS, tests))


def _summary(effects: Array) -> Columns:
    """Give the mean of (people, regions) effects, with its interval over people."""
    known = np.ma.masked_invalid(effects.astype(float))
    count, mean = known.count(axis=0), known.mean(axis=0).filled(np.nan)
    half = stdtrit(count - 1, 0.975) * known.std(axis=0, ddof=1).filled(np.nan) / np.sqrt(count)
    return {"n": count, "mean": mean, "ci_low": mean - half, "ci_high": mean + half}
