"""Tables of each model's similarity with each region: beside the ceiling, and beside each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from scipy.special import stdtr, stdtrit

from voxlens.rsa.bootstrap import Evaluation
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.person import Person
from voxlens.rsa.similarity import MEASURES
from voxlens.stats.pvalues import holm
from voxlens.types import Array, Facts

FOLLOWS_RUNS = "the model follows which stimuli shared a run, and so do the runs' offsets"
_RUN_LIKENESS = 0.1  # A model's correlation with run membership, above which offsets could pose as it.
_PLACE, _TEST = ["region", "measure", "model"], ["ci_low", "ci_high", "p", "pfwe"]
COLUMNS = {
    "similarity": ["subject", *_PLACE, "similarity", "ceiling_lower", "ceiling_upper"],
    "similarity_group": [*_PLACE, "n", "mean", *_TEST, "ceiling_lower", "ceiling_upper", "p_ceiling", "pfwe_ceiling"],
    "model_comparisons": [*_PLACE, "rival", "n", "difference", *_TEST, "p_people", "pfwe_people"],
}


@dataclass(frozen=True, eq=False)
class Member:
    person: Person
    regions: list[str]  # In the order of their RDMs.

    def pairs_of(self, stimuli: Sequence[str]) -> Array:
        """Return where the pairs of some stimuli, in lower case, lie among theirs."""
        places = pd.Index([name.casefold() for name in self.person.stimuli]).get_indexer(stimuli)
        numbered = squareform(np.arange(self.person.design.pairs))
        return squareform(numbered[np.ix_(places, places)], checks=False)


def compare(
    members: Mapping[str, Member], measures: Sequence[str], draws: int, seed: int, withheld: Mapping[str, str]
) -> dict[str, pd.DataFrame]:
    """Return the tables that `COLUMNS` names. `withheld` says, by model, why the design supports no p-value.

    People are compared on the stimuli that all have. With under half of anybody's, they form no group.
    """
    sets = {name: {stimulus.casefold() for stimulus in member.person.stimuli} for name, member in members.items()}
    shared = set.intersection(*sets.values())
    rows: dict[str, list[Facts]] = {name: [] for name in COLUMNS}
    if len(shared) >= max(MIN_STIMULI, max(map(len, sets.values())) / 2):
        reasons = _following_runs(list(members.values())) | dict(withheld)
        for table, row in _rows(members, sorted(shared), measures, draws, seed, reasons):
            rows[table].append(row)
    else:
        for name, member in members.items():
            alone = _rows({name: member}, sorted(sets[name]), measures, 0, seed, withheld)
            rows["similarity"] += [row for table, row in alone if table == "similarity"]
    tables = {name: pd.DataFrame(rows[name], columns=[*columns, "withheld"]) for name, columns in COLUMNS.items()}
    for table in tables.values():
        for p in [column for column in table if column == "p" or column.startswith("p_")]:
            corrected = table[p].astype(float).groupby(table["measure"]).transform(lambda each: holm(each.to_numpy()))
            table[f"pfwe{p[1:]}"] = corrected
    return tables


def _following_runs(members: list[Member]) -> dict[str, str]:
    designs = [member.person.design for member in members]
    likeness = {
        model: [
            np.corrcoef(design.models[model], design.nuisance)[0, 1]
            for design in designs
            if design.nuisance is not None and np.ptp(design.nuisance) > 1e-9
        ]
        for model in designs[0].models
    }
    return {model: FOLLOWS_RUNS for model, r in likeness.items() if abs(sum(r)) > _RUN_LIKENESS * len(designs)}


def _rows(
    members: Mapping[str, Member],
    stimuli: list[str],
    measures: Sequence[str],
    draws: int,
    seed: int,
    withheld: Mapping[str, str],
) -> Iterator[tuple[str, Facts]]:
    pairs = {name: member.pairs_of(stimuli) for name, member in members.items()}
    model_names = list(next(iter(members.values())).person.design.models)
    for region in dict.fromkeys(region for member in members.values() for region in member.regions):
        brains = {
            name: member.person.rdms[:][member.regions.index(region), pairs[name]].astype(float)
            for name, member in members.items()
            if region in member.regions
        }
        if not (brains := {name: rdm for name, rdm in brains.items() if np.ptp(rdm) > 0}):  # Nor are they NaN.
            continue
        models = np.array(
            [[rdm[pairs[name]] for rdm in members[name].person.design.models.values()] for name in brains]
        )
        models = models[:1] if (models == models[0]).all() else models
        for measure in measures:
            found = Evaluation.of(np.array(list(brains.values())), models, MEASURES[measure], draws, seed)
            for table, row in _region_rows(found, list(brains), model_names, withheld):
                is_void = table == "similarity_group" and not MEASURES[measure].is_zero_by_chance
                yield table, {"region": region, "measure": measure} | row | ({"p": np.nan} if is_void else {})


def _region_rows(
    found: Evaluation, subjects: list[str], models: list[str], withheld: Mapping[str, str]
) -> Iterator[tuple[str, Facts]]:
    means, ceiling, count = found.observed.mean(axis=0), len(models), len(subjects)
    for column, model in enumerate(models):
        for subject, values, upper in zip(subjects, found.observed, found.upper):
            bounds = {"ceiling_lower": values[ceiling], "ceiling_upper": upper, "withheld": withheld.get(model)}
            yield "similarity", {"subject": subject, "model": model, "similarity": values[column]} | bounds
        row = {"model": model, "n": count, "mean": means[column], "withheld": withheld.get(model)}
        row |= {"ceiling_lower": means[ceiling], "ceiling_upper": found.upper.mean()}
        variance = found.variances({column: 1})[0]
        row |= _interval(means[column], variance, found.freedom, limit=1)
        if model not in withheld:
            row["p"] = _tail(means[column], variance, found.freedom)
            shortfall = found.variances({ceiling: 1, column: -1})[0] if count > 2 else np.nan
            row["p_ceiling"] = _tail(means[ceiling] - means[column], shortfall, found.freedom)
        yield "similarity_group", row
    for (first, model), (second, rival) in combinations(enumerate(models), 2):
        difference, (variance, over_people) = means[first] - means[second], found.variances({first: 1, second: -1})
        reason = withheld.get(model) or withheld.get(rival)
        row = {"model": model, "rival": rival, "n": count, "difference": difference, "withheld": reason}
        if not reason:
            row["p"] = 2 * _tail(abs(difference), variance, found.freedom)
            row["p_people"] = 2 * _tail(abs(difference), over_people, count - 1)
        yield "model_comparisons", row | _interval(difference, variance, found.freedom, limit=2)


def _interval(mean: float, variance: float, freedom: int, limit: float) -> Facts:
    half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return {"ci_low": np.maximum(mean - half, -limit), "ci_high": np.minimum(mean + half, limit)}


def _tail(mean: float, variance: float, freedom: int) -> float:
    return stdtr(freedom, -mean / np.sqrt(variance + 1e-20))
