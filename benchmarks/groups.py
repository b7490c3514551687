"""False positives and power of the group tests, on simulated maps of people with one geometry."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial.distance import pdist
from scipy.stats import ttest_1samp

import trial_order
from harness import processes, show
from null_maps import textbook_semipartial
from voxlens.rsa.design import Design
from voxlens.rsa.group import infer_group
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.person import Person
from voxlens.rsa.searchlight import Searchlight
from voxlens.rsa.standardise import standardise
from voxlens.stats.correction import Correction
from voxlens.stats.people import GroupOutcome
from voxlens.types import Array

STIMULI, FEATURES, DRAWS = 40, 6, 200
MASK = np.ones((6, 6, 6), bool)
CORRECTIONS = ("max", "cluster", "tfce")


@dataclass(frozen=True)
class Group:
    """Everyone's voxels read the same hidden features, which no model knows, through weights of their own."""

    part: str = "total"  # For `unique`, the voxels also read a rival that resembles the model.
    effect: float = 0  # The model's gain, against 1 for the hidden features, the rival and the noise.
    varying: float = 0  # The standard error of a mean `r` that people's own effects cause; these average zero.
    missing: float = 0  # The share of the stimuli that each person lacks.
    own_runs: bool = False  # Each person has the stimuli dealt into four runs of their own, which have offsets.
    leading_axis: bool = False  # The model is just the rival's strongest feature.


class Study(NamedTuple):
    by_correction: dict[str, GroupOutcome]
    usual_p: Array


def simulated_person(group: Group, people: int, features: dict[str, Array], rng: np.random.Generator) -> Person:
    def smooth(rows: int) -> Array:
        field = ndimage.gaussian_filter(rng.normal(size=(rows, *MASK.shape)), (0, 0.7, 0.7, 0.7), mode="wrap")
        return field.reshape(rows, -1) / field.std()

    gains = {"hidden": 1, "rival": group.part == "unique", "model": group.effect}
    responses = smooth(STIMULI) + sum(gain * features[name] @ smooth(FEATURES) for name, gain in gains.items())
    run = rng.permutation(STIMULI) % (4 if group.own_runs else 1)
    responses += group.own_runs * smooth(4)[run]
    seen = np.sort(rng.permutation(STIMULI)[round(group.missing * STIMULI) :])
    trials = pd.DataFrame({"run": run[seen], "stimulus": [f"{number:02}" for number in seen]})
    patterns = Patterns.of(responses[seen].astype(np.float32), trials)
    design = Design({name: pdist(features[name][seen], "sqeuclidean") for name in ("model", "rival")}, patterns.runs)
    rdms = standardise(Searchlight.over(patterns, MASK)[:])[0]
    rdms += group.varying * np.sqrt(people) * rng.normal() * design.regressor(design.models["model"])
    return Person.of(rdms, patterns.stimuli, design)


def simulated_study(
    group: Group, people: int, rng: np.random.Generator, corrections: Sequence[str] = CORRECTIONS
) -> Study:
    hidden, rival, own = rng.normal(size=(3, STIMULI, FEATURES)) / np.sqrt(FEATURES)
    features = {"hidden": hidden, "rival": rival, "model": 0.6 * rival + 0.8 * own}
    if group.leading_axis:
        rival[:, 0] *= 2
        features["model"] = rival * (np.arange(FEATURES) == 0)
    persons = [simulated_person(group, people, features, rng) for _ in range(people)]
    name, seed = f"model_{group.part}", int(rng.integers(2**31))
    found = {m: infer_group(persons, DRAWS, Correction(m, MASK), seed, 1, [name])[name] for m in corrections}
    return Study(found, usual_p(persons, group.part))


def usual_p(people: Sequence[Person], part: str, model: str = "model") -> Array:
    """The field's usual test: Student's t across people, of the correlation or the textbook semipartial one."""

    def effects(person: Person) -> Array:
        design = person.design
        weights = textbook_semipartial(design, model) if part == "unique" else design.regressor(design.models[model])
        return standardise(person.rdms[:], design.rank)[0] @ weights

    return ttest_1samp(list(map(effects, people)), 0, alternative="greater").pvalue


def rates(studies: list[Study]) -> dict[str, float]:
    """Return the share of centres with p ≤ .05, and of maps with any family-wise p ≤ .05."""
    outcomes = [study.by_correction for study in studies]
    first = [next(iter(each.values())) for each in outcomes]
    found = {
        "Usual": np.mean([study.usual_p <= 0.05 for study in studies]),
        "People only": np.mean([one.people.p <= 0.05 for one in first]),
        "Stimuli only": np.mean([one.p_stimuli <= 0.05 for one in first]),
        "Per centre": np.mean([one.leading.p <= 0.05 for one in first]),
    }
    return found | {m: np.mean([np.nanmin(each[m].leading.pfwe) <= 0.05 for each in outcomes]) for m in outcomes[0]}


CASES = {
    "Total": Group(),
    "Unique": Group("unique"),
    "Total, effect varies around zero": Group(varying=0.03),
    "Unique, effect varies around zero": Group("unique", varying=0.03),
    "Total, 20% of stimuli missing": Group(missing=0.2),
    "Unique, 20% of stimuli missing": Group("unique", missing=0.2),
    "Total, runs differ by person": Group(own_runs=True),
    "Unique, runs differ by person": Group("unique", own_runs=True),
    "Power: total": Group(effect=0.35),
    "Power: unique": Group("unique", effect=0.35),
    "Power: unique, missing and own runs": Group("unique", effect=0.5, missing=0.2, own_runs=True),
    "Unique, the rival's leading axis": Group("unique", leading_axis=True),
    "Power: unique, the rival's leading axis": Group("unique", effect=1, leading_axis=True),
}


def simulated_row(case: str, people: int, studies: int) -> dict:
    rng = np.random.default_rng([people, list(CASES).index(case)])
    found = [simulated_study(CASES[case], people, rng) for _ in range(studies)]
    return {"Case": case, "People": people, "Studies": studies} | rates(found)


def mini_block_row(people: int, studies: int) -> dict:
    """Real noise in four runs of category mini-blocks, and no signal."""
    rng, found = np.random.default_rng(people), []
    for seed in range(studies):
        data = [trial_order.simulate(trial_order.Experiment("mini-blocks", 4), rng) for _ in range(people)]
        design = Design({"model": data[0].design.models["model"]})
        persons = [Person.of(Searchlight.over(one.patterns, one.mask), one.patterns.stimuli, design) for one in data]
        corrections = {method: Correction(method, data[0].mask) for method in CORRECTIONS}
        tests = {m: infer_group(persons, DRAWS, own, seed, 1)["model_total"] for m, own in corrections.items()}
        found.append(Study(tests, usual_p(persons, "total")))
    return {"Case": "Total, real noise in mini-blocks", "People": people, "Studies": studies} | rates(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400, help="null studies in a row; power takes a quarter")
    parser.add_argument("--only", default="", help="just the cases whose names hold this text")
    arguments = parser.parse_args()
    count, cases = arguments.count, [case for case in CASES if arguments.only.lower() in case.lower()]
    with processes() as pool:
        rows = [
            pool.submit(simulated_row, case, people, count // 4 if CASES[case].effect else count)
            for case in cases
            for people in (5, 8, 20)
        ]
        rows += [] if arguments.only else [pool.submit(mini_block_row, 8, count // 2)]
        show("Share of group p ≤ .05, in simulated maps", [row.result() for row in rows])
