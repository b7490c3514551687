"""What a group's decoding shows in each region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from voxlens.decoding.family import DRAWS, Evidence, corrected
from voxlens.decoding.scores import agreeing_low
from voxlens.decoding.significance import Significance, student_p
from voxlens.decoding.splits.cohorts import Sharings, cohorts_of, common_reason, group_floor, in_common, summed_draws
from voxlens.stats.draws import sign_flips
from voxlens.stats.group import prevalence
from voxlens.stats.intervals import Z
from voxlens.stats.people import testable
from voxlens.types import Array, Facts

COLUMNS = ["n", "measure", "mean", "ci_low", "ci_high", "chance", "p", "pfwe", "prevalence"]
COLUMNS += ["p_people", "pfwe_people", "smallest_p", "shared_sd", "shared", "withheld", "inflated"]


@dataclass(frozen=True, eq=False)
class Result:
    """A score in one region: a person's, or that of one decoder for all."""

    row: Facts  # Of scores.tsv.
    tested: Significance
    sharing: Sharings = ()

    @property
    def measure(self) -> str:
        return "r" if "r" in self.row else "balanced"

    @property
    def value(self) -> float:
        return self.row[self.measure]

    @property
    def effect(self) -> float:
        """Return the score above chance. Where the design inflates scores, the null shows by how much."""
        levels = [np.mean(null) for null in self.tested.nulls] if self.row["inflated"] else []
        return self.value - max([self.row["chance"], *levels])

    def draws(self, way: int) -> Array:
        """Return the score, then those under one null. A person who needs just one null brings it to both."""
        return np.append(self.value, self.tested.nulls[min(way, len(self.tested.nulls) - 1)])


@dataclass(frozen=True, eq=False)
class Row:
    """A row of group.tsv before its correction."""

    facts: Facts
    evidence: Evidence | None = None
    of_people: Evidence | None = None  # That across people, for just these stimuli or classes.


def group_rows(names: Facts, results: Sequence[Result], shares_draws: bool, seed: int) -> list[Row]:
    """Return a row for each region, from all results of one decoder, split and direction."""
    regions: dict[str, dict[str, Result]] = {}
    for result in results:
        regions.setdefault(result.row["region"], {})[result.row["subject"]] = result
    joint = [people.pop("all") for people in regions.values() if "all" in people]
    members = [_testable(people) for people in regions.values()]
    if joint or len({subject for people in members for subject in people}) == 1:
        rows = list(map(_of_one_decoder, joint or [result for people in members for result in people.values()]))
        for row, people, whole in zip(rows, members, joint):
            row.facts.update(n=whole.row["people"], shared_sd=_shared_sd(whole.tested.nulls, people))
    else:
        rows = _of_people(members, seed)
    several = [place for place, people in enumerate(members) if len(people) > 1 and _are_tested(people)]
    if shares_draws and several:
        everybody = sorted({subject for people in members for subject in people})
        signs = sign_flips(len(everybody), DRAWS, np.random.default_rng(seed))
        for place in several:
            rows[place] = replace(rows[place], of_people=_flipped(members[place], everybody, signs))
    return [replace(row, facts=names | {"region": region} | row.facts) for region, row in zip(regions, rows)]


def corrected_rows(rows: Sequence[Row], alpha: float) -> list[Facts]:
    """Correct all rows of an analysis as one family, since a headline picks from them all."""
    table = [row.facts | {"pfwe": pfwe} for row, pfwe in zip(rows, corrected([row.evidence for row in rows], alpha))]
    if any(row.of_people for row in rows):
        for facts, row, pfwe in zip(table, rows, corrected([row.of_people or row.evidence for row in rows], alpha)):
            facts |= {"p_people": row.of_people.p, "pfwe_people": pfwe} if row.of_people else {}
    return table


def _flipped(people: dict[str, Result], everybody: list[str], signs: Array) -> Evidence:
    """Test across people alone, by flipping the sign of each one's score above chance. All regions share the flips."""
    effects = np.array([people[subject].effect if subject in people else 0 for subject in everybody])
    return Evidence([signs @ effects], max(0.5 ** len(people), 1 / DRAWS))


def _testable(people: dict[str, Result]) -> dict[str, Result]:
    return dict(testable(list(people.items()), lambda named: not named[1].tested.test))


def _are_tested(people: dict[str, Result]) -> bool:
    return all(result.tested.test for result in people.values())


def _of_one_decoder(result: Result) -> Row:
    """Take the score of one person, or of people who were refitted together."""
    kept, tested = ("ci_low", "ci_high", "chance", "p", "smallest_p", "withheld", "inflated"), result.tested
    facts = {"n": 1, "measure": result.measure, "mean": result.value} | {key: result.row[key] for key in kept}
    if tested.test == "refit-t":
        return Row(facts, Evidence([tested.unfloored_p], tested.smallest_p))
    draws = [result.draws(way) for way in range(len(tested.nulls))]
    return Row(facts, Evidence(draws, tested.smallest_p) if tested.test else None)


def _of_people(members: list[dict[str, Result]], seed: int) -> list[Row]:
    rows = [Row(_summary(list(people.values()))) for people in members]
    if tested := [place for place, people in enumerate(members) if _are_tested(people)]:
        for place, draws in zip(tested, _mean_draws([members[place] for place in tested], seed)):
            rows[place] = _with_test(rows[place].facts, members[place], draws)
    return rows


def _with_test(summary: Facts, people: dict[str, Result], draws: list[Array]) -> Row:
    results, nulls = list(people.values()), [drawn[1:] for drawn in draws]
    sharing, is_rough = [result.sharing for result in results], any(one.tested.test == "refit-t" for one in results)
    # People who share their few refits have just those few means, so the group takes the t-test as well.
    by_t = [is_rough and len(drawn) < DRAWS for drawn in draws]
    floors = [max(one.tested.smallest_p, 0 if any(by_t) else 1 / len(one.draws(0))) for one in results]
    tests = [student_p(drawn[0], drawn[1:]) if rough else drawn for drawn, rough in zip(draws, by_t)]
    evidence = Evidence(tests, max(group_floor(sharing, floors), 1 / DRAWS))
    row = summary | {"p": evidence.p, "smallest_p": evidence.floor}
    if shared := in_common(sharing):
        row |= {"shared_sd": _shared_sd(nulls, people), "shared": shared}
    else:
        row["prevalence"] = prevalence(np.array([result.tested.p for result in results]))
    # People may agree more closely than their trials and stimuli warrant.
    half, numeric = Z * max(null.std() for null in nulls), row["measure"] == "r"
    row["ci_low"] = max(min(row["ci_low"], row["mean"] - half), -1 if numeric else 0)
    row["ci_high"] = min(max(row["ci_high"], row["mean"] + half), 1)
    return Row(row | {"ci_low": agreeing_low(row, row["mean"], numeric)}, evidence)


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
        "inflated": common_reason([result.row["inflated"] for result in results]),
    }


def _mean_draws(members: list[dict[str, Result]], seed: int) -> list[list[Array]]:
    """Return each region's mean scores, the data first, for each way to permute."""
    anyone = dict(sorted({subject: result for people in members for subject, result in people.items()}.items()))
    sharing = [result.sharing for result in anyone.values()]
    counts, means = np.array([[len(people)] for people in members]), []
    for way in range(max(len(result.tested.nulls) for result in anyone.values())):
        each = []
        for subject, result in anyone.items():
            lacking = np.full_like(result.draws(way), np.nan)
            each.append(np.array([people[subject].draws(way) if subject in people else lacking for people in members]))
        cohorts = cohorts_of(sharing, way)
        for cohort in cohorts:  # A person with many trials may have had fewer refits than the rest.
            fewest = min(each[member].shape[1] for member in cohort)
            for member in cohort:
                each[member] = each[member][:, :fewest]
        summed = summed_draws(cohorts, each.__getitem__, DRAWS, np.random.default_rng(seed))
        means.append((summed / counts).astype(np.float32))
    return [list(ways) for ways in zip(*means)]


def _shared_sd(nulls: Sequence[Array] | Array, people: dict[str, Result]) -> float:
    """Return how much more the group's scores vary, under any null, than a mean of independent people's would."""
    if len(nulls[0]) < 2 or not people or not _are_tested(people):
        return np.nan
    each = np.array([[result.draws(way)[1:].var() for result in people.values()] for way in range(len(nulls))])
    return np.sqrt(np.max([null.var(ddof=1) for null in nulls] - each.mean(axis=1) / len(people), initial=0))
