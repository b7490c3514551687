"""Tables of each model's similarity with each region: beside the ceiling, and beside each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from voxlens.files.matrices import pair_positions
from voxlens.rsa.bootstrap import Evaluation
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.membership import Membership
from voxlens.rsa.options import KEPT_RESAMPLES, tested_measure
from voxlens.rsa.person import Person
from voxlens.rsa.similarity import MEASURES
from voxlens.stats.intervals import agreeing
from voxlens.stats.people import PEOPLE
from voxlens.stats.pvalues import holm
from voxlens.types import Array, Facts

_PLACE, _TEST = ["region", "measure", "model"], ["ci_low", "ci_high", "p", "pfwe"]
_CEILING = ["ceiling_lower", "ceiling_upper"]
COLUMNS = {
    "similarity": ["subject", *_PLACE, "similarity", *_CEILING],
    "similarity_group": [*_PLACE, "n", "mean", *_TEST, "test", *_CEILING, "p_ceiling", "pfwe_ceiling"],
    "model_comparisons": [*_PLACE, "rival", "n", "difference", *_TEST, "p_people", "pfwe_people"],
}


@dataclass(frozen=True, eq=False)
class Member:
    person: Person
    regions: list[str]  # In the order of their RDMs.

    def on(self, stimuli: Sequence[str]) -> tuple[dict[str, Array], Array]:
        """Return each usable region's RDM of some stimuli, in lower case, and the models', less run membership."""
        design = self.person.design
        chosen = pd.Index([name.casefold() for name in self.person.stimuli]).get_indexer(stimuli)
        pairs, membership = pair_positions(chosen, design.stimuli), Membership(design.runs[chosen])
        brains, models = (
            membership.removed_from(rdms[:, pairs].astype(float))
            for rdms in (self.person.rdms[:], np.array(list(design.models.values())))
        )
        return {region: rdm for region, rdm in zip(self.regions, brains) if np.ptp(rdm) > 0}, models  # Nor NaN.


@dataclass(frozen=True)
class Leading:
    """The permutation tests of the models' fits, which a similarity of the same measure repeats."""

    measure: str
    rows: Mapping[tuple[str, str], Facts]  # By region and model: `p`, `pfwe`, `smallest_p` and any `claim`.
    withheld: Mapping[str, str]  # By model, why the design supports no p-value.

    @classmethod
    def of(cls, facts: Facts, rank: bool) -> "Leading":
        """Take what the group's partition recorded, or that of its one member."""
        rows = {
            (row["region"], row["model"]): {
                "p": row["total_p"],
                "pfwe": row["total_pfwe"],
                "smallest_p": row.get("total_smallest_p", facts["smallest_p"][f"{row['model']}_total"]),
                "claim": row.get("total_claim"),
            }
            for row in facts["rows"]
            if f"{row['model']}_total" in facts["smallest_p"]
        }
        reasons = {
            test.removesuffix("_total"): why for test, why in facts["withheld"].items() if test.endswith("_total")
        }
        return cls(tested_measure(rank), rows, reasons)


@dataclass(frozen=True, eq=False)
class Compared:
    tables: dict[str, pd.DataFrame]  # Those that `COLUMNS` names.
    resampled: Array  # (rows of `similarity`, draws): each under resamples of the stimuli, which all rows share.


def compare(
    members: Mapping[str, Member], measures: Sequence[str], draws: int, seed: int, leading: Leading
) -> Compared:
    """People are compared on the stimuli that all have. With under half of anybody's, they form no group."""
    sets = {name: {stimulus.casefold() for stimulus in member.person.stimuli} for name, member in members.items()}
    shared = set.intersection(*sets.values())
    rows: dict[str, list[Facts]] = {name: [] for name in COLUMNS}
    if len(shared) >= max(MIN_STIMULI, max(map(len, sets.values())) / 2):
        for table, row in _rows(members, sorted(shared), measures, draws, seed, leading):
            rows[table].append(row)
    else:
        for name, member in members.items():
            alone = _rows({name: member}, sorted(sets[name]), measures, 0, seed, leading)
            rows["similarity"] += [row for table, row in alone if table == "similarity"]
    tables = {name: pd.DataFrame(rows[name], columns=[*columns, "withheld"]) for name, columns in COLUMNS.items()}
    for table in tables.values():
        for p in [column for column in table if column == "p" or column.startswith("p_")]:
            corrected = table[p].astype(float).groupby(table["measure"]).transform(lambda each: holm(each.to_numpy()))
            table[f"pfwe{p[1:]}"] = table[f"pfwe{p[1:]}"].astype(float).fillna(corrected)
    return Compared(tables, np.array([row["resampled"] for row in rows["similarity"]], np.float32))


def _rows(
    members: Mapping[str, Member], stimuli: list[str], measures: Sequence[str], draws: int, seed: int, leading: Leading
) -> Iterator[tuple[str, Facts]]:
    rdms = {name: member.on(stimuli) for name, member in members.items()}
    model_names = list(next(iter(members.values())).person.design.models)
    for region in dict.fromkeys(region for member in members.values() for region in member.regions):
        if not (brains := {name: theirs[region] for name, (theirs, _) in rdms.items() if region in theirs}):
            continue
        models = np.array([rdms[name][1] for name in brains])
        models = models[:1] if (models == models[0]).all() else models
        for measure in measures:
            found = Evaluation.of(np.array(list(brains.values())), models, MEASURES[measure], draws, seed)
            place = {"region": region, "measure": measure}
            for column, model in enumerate(model_names):
                about = place | {"model": model, "withheld": leading.withheld.get(model)}
                yield from (("similarity", about | row) for row in _people_rows(found, list(brains), column))
                tested = leading.rows.get((region, model)) if measure == leading.measure else None
                yield "similarity_group", about | _group_row(found, column, measure, tested, about["withheld"])
            yield from (("model_comparisons", place | row) for row in _pair_rows(found, model_names, leading.withheld))


def _people_rows(found: Evaluation, subjects: list[str], column: int) -> Iterator[Facts]:
    for person, (subject, values, upper) in enumerate(zip(subjects, found.observed, found.upper)):
        row = {"subject": subject, "similarity": values[column], "ceiling_lower": values[-1], "ceiling_upper": upper}
        yield row | {"resampled": found.resampled[:KEPT_RESAMPLES, person, column].astype(np.float32)}


def _group_row(found: Evaluation, column: int, measure: str, tested: Facts | None, withheld: str | None) -> Facts:
    """`tested` is the permutation test of this fit. Without one, the bootstrap tests it."""
    means, count = found.observed.mean(axis=0), len(found.observed)
    mean, (variance, over_people) = means[column], found.variances({column: 1})
    row = {"n": count, "mean": mean, "ceiling_lower": means[-1], "ceiling_upper": found.upper.mean()}
    if tested and tested["claim"] == PEOPLE:
        row |= _interval(mean, over_people, count - 1, limit=1)
    else:
        row |= _interval(mean, variance, found.freedom, limit=1)
    if withheld:
        return row
    shortfall = found.variances({-1: 1, column: -1})[0] if count > 2 else np.nan
    row["p_ceiling"] = _tail(means[-1] - mean, shortfall, found.freedom)
    if tested:
        row |= tested | {"test": "permutation"}
    elif MEASURES[measure].is_zero_by_chance and np.isfinite(variance):
        row |= {"p": _tail(mean, variance, found.freedom), "test": "bootstrap"}
    return row | {"ci_low": float(agreeing(row["ci_low"], mean, row.get("p", np.nan), row.get("smallest_p", 0)))}


def _pair_rows(found: Evaluation, models: list[str], withheld: Mapping[str, str]) -> Iterator[Facts]:
    means, count = found.observed.mean(axis=0), len(found.observed)
    for (first, model), (second, rival) in combinations(enumerate(models), 2):
        difference, (variance, over_people) = means[first] - means[second], found.variances({first: 1, second: -1})
        reason = withheld.get(model) or withheld.get(rival)
        row = {"model": model, "rival": rival, "n": count, "difference": difference, "withheld": reason}
        if not reason:
            row["p"] = 2 * _tail(abs(difference), variance, found.freedom)
            row["p_people"] = 2 * _tail(abs(difference), over_people, count - 1)
        yield row | _interval(difference, variance, found.freedom, limit=2)


def _interval(mean: float, variance: float, freedom: int, limit: float) -> Facts:
    half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return {"ci_low": np.maximum(mean - half, -limit), "ci_high": np.minimum(mean + half, limit)}


def _tail(mean: float, variance: float, freedom: int) -> float:
    return stdtr(freedom, -mean / np.sqrt(variance + 1e-20))
