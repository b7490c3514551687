"""The partition of whole regions as rows: each subject's, and the group's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from voxlens.files.matrices import RDM
from voxlens.rsa.brain import Brain, Models, model_pairs
from voxlens.rsa.design import Design
from voxlens.rsa.group import as_group_facts, as_group_maps, infer_groups
from voxlens.rsa.inference import as_facts, as_maps, infer, procedure
from voxlens.rsa.map_names import JOINT_EFFECTS, TESTED_EFFECTS
from voxlens.rsa.options import Fitting, Measuring
from voxlens.rsa.partition import partition
from voxlens.rsa.person import Person
from voxlens.spaces.atlases import Atlas
from voxlens.stats.correction import TABLE, Outcome
from voxlens.stats.people import GroupOutcome
from voxlens.types import Facts


def _columns(*kinds: str) -> list[str]:
    return [f"{part}_{kind}" for kind in kinds for part in TESTED_EFFECTS]


EFFECTS = ["total", "unique", *JOINT_EFFECTS, "beta", *TESTED_EFFECTS.values()]
_TESTS = _columns("p", "pfwe", "z")
_INTERVAL = ["partial_ci_low", "partial_ci_high"]
_GROUP_TESTS = _columns("p", "pfwe", "p_people", "pfwe_people", "p_stimuli")


@dataclass(frozen=True, eq=False)
class Measured:
    """One brain's RDM of each region, beside the models."""

    regions: list[str]
    person: Person
    simulated: bool
    unlisted: int = 0  # The atlas's regions that have no name.
    distance: str | None = None  # Unknown for RDMs that were given.

    @classmethod
    def in_brain(cls, brain: Brain, atlas: Atlas, models: Models) -> "Measured":
        person = Person.of(brain.region_rdms(atlas.regions), brain.patterns.stimuli, brain.design(models))
        return cls(list(atlas.regions), person, brain.simulated, atlas.unlisted, brain.distance)

    @classmethod
    def given(cls, rdms: Mapping[str, RDM], models: Models, measuring: Measuring, simulated: bool) -> "Measured":
        stimuli = sorted(next(iter(rdms.values())).stimuli, key=str.casefold)
        design = Design(model_pairs(models, stimuli, measuring), rank=measuring.rank)
        pairs = np.array([rdm.pairs(stimuli) for rdm in rdms.values()])
        return cls(list(rdms), Person.of(pairs, stimuli, design), simulated)

    def partition(self, fitting: Fitting, draws: int, seed: int, threads: int | None = None) -> Facts:
        """Return `rows`, one for each region and model, and facts about the tests. `_pfwe` corrects over them all."""
        rdms, design = self.person.rdms, self.person.design
        outcomes = infer(rdms, design, draws, TABLE, seed, threads) if draws else {}
        values = partition(rdms, design, fitting.method, fitting.coordinates, threads) | as_maps(outcomes)
        rows = []
        for position, region in enumerate(self.regions):
            for model in design.models:
                row: Facts = {"region": region, "model": model}
                for column in [*EFFECTS, *_TESTS] if draws else EFFECTS:
                    row[column] = float(values[column if column in JOINT_EFFECTS else f"{model}_{column}"][position])
                rows.append(row | {"withheld": _withheld(outcomes, model)} if draws else row)
        return {
            **as_facts(outcomes),
            **procedure(rdms, design),
            "rows": rows,
            "regions": self.regions,
            "distance": self.distance,
            "unlisted": self.unlisted,
            "simulated": self.simulated,
        }


def _withheld(outcomes: Mapping[str, Outcome], model: str) -> str | None:
    return outcomes[f"{model}_total"].withheld or outcomes[f"{model}_unique"].withheld


def joined_rows(partitions: Mapping[str, Facts]) -> pd.DataFrame:
    """Join what `Measured.partition` gave for each subject, or for their average."""
    return pd.DataFrame(
        {"subject": subject, **row, "simulated": facts["simulated"]}
        for subject, facts in partitions.items()
        for row in facts["rows"]
    )


def group_regions(
    table: pd.DataFrame, people: Mapping[str, Person], draws: int, seed: int
) -> tuple[pd.DataFrame, Facts]:
    """Average and test each region's effects over the subjects who have it. Returns rows, and facts about the tests.

    The table lists each subject's regions in the order of their RDMs. Without draws, `people` is not used.
    """
    table = table[table["subject"] != "average"]
    found = table.dropna(subset="total") if table["subject"].nunique() > 1 else table[:0]
    cells = found.groupby(["model", "region"], sort=False)
    rows = cells[EFFECTS].mean().assign(n=cells.size()).reset_index()
    rows = rows.assign(subject="group", simulated=table["simulated"].any())
    tested = [*_INTERVAL, *_GROUP_TESTS, *_columns("claim", "smallest_p"), "withheld"] if draws else []
    columns = ["subject", "region", "model", "n", *EFFECTS, *tested, "simulated"]

    regions_of: dict[tuple[str, ...], list[str]] = defaultdict(list)  # By the subjects who have them.
    for region, theirs in found.groupby("region", sort=False)["subject"] if draws else ():
        if theirs.nunique() > 1:
            regions_of[tuple(sorted(set(theirs)))].append(str(region))
    if not regions_of:
        return rows.reindex(columns=columns), as_group_facts({}) | {"rows": []}

    def member(subject: str, regions: list[str]) -> Person:
        measured = pd.Index(table.loc[table["subject"] == subject, "region"].unique())
        return replace(people[subject], rdms=people[subject].rdms[:][measured.get_indexer(regions)])

    sets = sorted(regions_of, key=len, reverse=True)
    outcomes = infer_groups([[member(subject, regions_of[who]) for subject in who] for who in sets], draws, seed)
    tests = [
        row for who, own in zip(sets, outcomes) for row in _test_rows(own, regions_of[who], rows["model"].unique())
    ]
    rows = rows.merge(pd.DataFrame(tests), "left", on=["model", "region"]).reindex(columns=columns)
    return rows, as_group_facts(outcomes[0]) | {"rows": rows.to_dict("records")}


def _test_rows(outcomes: Mapping[str, GroupOutcome], regions: list[str], models: Iterable[str]) -> Iterator[Facts]:
    maps, leading = as_group_maps(outcomes), {name: test.leading for name, test in outcomes.items()}
    for model, (position, region) in product(models, enumerate(regions)):
        row: Facts = {"model": model, "region": region, "withheld": _withheld(leading, model)}
        row |= {name: maps[f"{model}_{name}"][position] for name in _GROUP_TESTS}
        for part in TESTED_EFFECTS:
            test = outcomes[f"{model}_{part}"]
            row |= {f"{part}_claim": test.claim, f"{part}_smallest_p": test.leading.smallest_p}
        yield row | _interval(outcomes[f"{model}_unique"], position)


def _interval(outcome: GroupOutcome, position: int) -> Facts:
    return {} if outcome.interval is None else dict(zip(_INTERVAL, outcome.interval[:, position]))
