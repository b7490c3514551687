"""What a group's decoding shows in each region."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from voxlens.decoding.significance import Significance, student_p
from voxlens.stats.group import independent_sum, prevalence, shared_sum
from voxlens.stats.intervals import Z
from voxlens.stats.pvalues import family_p, holm
from voxlens.types import Array, Facts

DRAWS = 10_000  # Of independent people's permutations, combined at random.
COLUMNS = ["n", "measure", "mean", "ci_low", "ci_high", "chance", "p", "pfwe", "prevalence"]
COLUMNS += ["p_people", "pfwe_people", "smallest_p", "shared_sd", "withheld"]


@dataclass(frozen=True, eq=False)
class Result:
    """A score in one region: a person's, or that of one decoder for all."""

    row: Facts  # Of scores.tsv.
    tested: Significance
    design: str = ""  # People of one design have made the same draws, if they share any.

    @property
    def measure(self) -> str:
        return "r" if "r" in self.row else "balanced"

    @property
    def value(self) -> float:
        return self.row[self.measure]

    def draws(self, way: int) -> Array:
        """Return the score, then those under one null. A person who needs just one null brings it to both."""
        return np.append(self.value, self.tested.nulls[min(way, len(self.tested.nulls) - 1)])


def group_rows(results: Sequence[Result], shares_draws: bool, seed: int) -> list[Facts]:
    """Return a row for each region, from all results of one decoder, split and direction."""
    regions: dict[str, dict[str, Result]] = {}
    for result in results:
        regions.setdefault(result.row["region"], {})[result.row["subject"]] = result
    joint = [people.pop("all") for people in regions.values() if "all" in people]
    members = [_testable(people) for people in regions.values()]
    if joint or len({subject for people in members for subject in people}) == 1:
        rows = _of_one_decoder(joint or [result for people in members for result in people.values()])
        for row, people, whole in zip(rows, members, joint):
            row |= {"n": whole.row["people"], "shared_sd": _shared_sd(whole.tested.nulls, people)}
    else:
        rows = _of_people(members, shares_draws, seed)
    several = [place for place, people in enumerate(members) if len(people) > 1 and _are_tested(people)]
    if shares_draws and several:
        for place, (p, pfwe) in zip(several, _tests(_mean_draws([members[place] for place in several], False, seed)).T):
            rows[place] |= {"p_people": p, "pfwe_people": pfwe}
    return [{"region": region} | row for region, row in zip(regions, rows)]


def _testable(people: dict[str, Result]) -> dict[str, Result]:
    """Leave out a minority whose design supports no p-value."""
    tested = {subject: result for subject, result in people.items() if result.tested.test}
    return tested if 2 * len(tested) > len(people) else people


def _are_tested(people: dict[str, Result]) -> bool:
    return all(result.tested.test for result in people.values())


def _of_one_decoder(results: list[Result]) -> list[Facts]:
    """Take the scores of one person, or of people who were refitted together, and correct them over regions."""
    p = np.array([result.tested.p for result in results])
    corrected = holm(p)
    if all(result.tested.test in ("refit", "held-out") for result in results):
        ways = range(len(results[0].tested.nulls))
        corrected = np.maximum(p, _tests([np.array([result.draws(way) for result in results]) for way in ways])[1])
    kept = ("ci_low", "ci_high", "chance", "p", "smallest_p", "withheld")
    return [
        {"n": 1, "measure": result.measure, "mean": result.value, "pfwe": pfwe} | {key: result.row[key] for key in kept}
        for result, pfwe in zip(results, corrected)
    ]


def _of_people(members: list[dict[str, Result]], shares_draws: bool, seed: int) -> list[Facts]:
    rows = [_summary(list(people.values())) for people in members]
    if not (tested := [place for place, people in enumerate(members) if _are_tested(people)]):
        return rows
    rows_tested, members = [rows[place] for place in tested], [members[place] for place in tested]
    draws = _mean_draws(members, shares_draws, seed)
    is_rough = shares_draws and any(result.tested.test == "refit-t" for people in members for result in people.values())
    tests = _student_tests(draws) if is_rough else _tests(draws)
    for row, people, (p, pfwe), nulls in zip(rows_tested, members, tests.T, np.stack(draws, axis=1)[..., 1:]):
        results, spread = list(people.values()), nulls.std(axis=1).max()
        floors = [result.tested.smallest_p for result in results]
        drawn = [1 / (1 + result.tested.nulls.shape[1]) for result in results]
        floor = min(floors) if shares_draws else max(np.prod(np.maximum(floors, drawn)), 1 / DRAWS)
        row |= {"p": max(p, floor), "pfwe": max(pfwe, floor), "smallest_p": floor}
        if shares_draws:
            row["shared_sd"] = _shared_sd(nulls, people)
        else:
            row["prevalence"] = prevalence(np.array([result.tested.p for result in results]))
        # People may agree more closely than their trials and stimuli warrant.
        row["ci_low"] = max(min(row["ci_low"], row["mean"] - Z * spread), -1 if row["measure"] == "r" else 0)
        row["ci_high"] = min(max(row["ci_high"], row["mean"] + Z * spread), 1)
    return rows


def _summary(results: list[Result]) -> Facts:
    values, first = np.array([result.value for result in results]), results[0]
    low, high = first.row["ci_low"], first.row["ci_high"]
    if len(values) > 1:
        half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
        low, high = max(values.mean() - half, -1 if first.measure == "r" else 0), min(values.mean() + half, 1)
    return {
        "n": len(values),
        "measure": first.measure,
        "mean": values.mean(),
        "ci_low": low,
        "ci_high": high,
        "chance": np.mean([result.row["chance"] for result in results]),
        "withheld": next(filter(None, (result.row["withheld"] for result in results)), None),
    }


def _mean_draws(members: list[dict[str, Result]], shares_draws: bool, seed: int) -> list[Array]:
    """Return the group's (regions, draws) mean scores, the data first, for each way to permute."""
    anyone = {subject: result for people in members for subject, result in people.items()}
    fewest = 1 + min(result.tested.nulls.shape[1] for result in anyone.values())
    counts, means = np.array([[len(people)] for people in members]), []
    for way in range(max(len(result.tested.nulls) for result in anyone.values())):
        each = []
        for subject, result in sorted(anyone.items()):
            lacking = np.full_like(result.draws(way), np.nan)
            each.append(np.array([people[subject].draws(way) if subject in people else lacking for people in members]))
        if shares_draws:
            summed = shared_sum(
                (anyone[subject].design, drawn[:, :fewest]) for subject, drawn in zip(sorted(anyone), each)
            )
        else:
            summed = independent_sum(each, DRAWS, np.random.default_rng(seed))
        means.append(summed / counts)
    return means


def _tests(draws: list[Array]) -> Array:
    """Return the p and the corrected p under the strictest null: (2, regions)."""
    return np.max([family_p(drawn) for drawn in draws], axis=0)


def _student_tests(draws: list[Array]) -> Array:
    p = np.max([[student_p(region[0], region[1:]) for region in drawn] for drawn in draws], axis=0)
    return np.array([p, holm(p)])


def _shared_sd(nulls: Array, people: dict[str, Result]) -> float:
    """Return how much more the group's (nulls, count) scores vary than a mean of independent people's would."""
    if nulls.shape[1] < 2 or not people or not _are_tested(people):
        return np.nan
    each = [[result.draws(way)[1:].var() for result in people.values()] for way in range(len(nulls))]
    return np.sqrt(np.max(nulls.var(axis=1, ddof=1) - np.mean(each, axis=1) / len(people), initial=0))
