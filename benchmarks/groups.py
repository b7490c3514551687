"""False positives and power of the group tests: on real brains, and on simulated maps of people with one geometry."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial.distance import pdist

import trial_order
from harness import processes, real_data, show
from voxlens.files.matrices import read_rdm
from voxlens.rsa.design import Design, gower
from voxlens.rsa.group import GroupOutcome, infer_group
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.person import Person
from voxlens.rsa.searchlight import Searchlight
from voxlens.rsa.standardise import standardise
from voxlens.stats.correction import Correction
from voxlens.types import Array

STIMULI, FEATURES, DRAWS = 40, 6, 200
MASK = np.ones((6, 6, 6), bool)
CORRECTIONS = ("max", "cluster", "tfce")
REGIONS = ("EVC", "IT")


@dataclass(frozen=True)
class Group:
    """Everyone's voxels read the same hidden features, which no model knows, through weights of their own."""

    part: str = "total"  # For `unique`, the voxels also read a rival that resembles the model.
    effect: float = 0  # The model's gain, against 1 for the hidden features, the rival and the noise.
    varying: float = 0  # The standard error of a mean `r` that people's own effects cause; these average zero.
    missing: float = 0  # The share of the stimuli that each person lacks.
    own_runs: bool = False  # Each person has the stimuli dealt into four runs of their own, which have offsets.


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
) -> dict[str, GroupOutcome]:
    hidden, rival, own = rng.normal(size=(3, STIMULI, FEATURES)) / np.sqrt(FEATURES)
    features = {"hidden": hidden, "rival": rival, "model": 0.6 * rival + 0.8 * own}
    persons = [simulated_person(group, people, features, rng) for _ in range(people)]
    name, seed = f"model_{group.part}", int(rng.integers(2**31))
    return {
        method: infer_group(persons, DRAWS, Correction(method, MASK), seed, 1, [name])[name] for method in corrections
    }


def rates(studies: list[dict[str, GroupOutcome]]) -> dict[str, float]:
    """Return the share of centres with p ≤ .05, and of maps with any family-wise p ≤ .05."""
    first = [next(iter(study.values())) for study in studies]
    found = {
        "People only": np.mean([one.people.p <= 0.05 for one in first]),
        "Stimuli only": np.mean([one.p_stimuli <= 0.05 for one in first]),
        "The larger": np.mean([np.maximum(one.people.p, one.p_stimuli) <= 0.05 for one in first]),
        "Per centre": np.mean([one.leading.p <= 0.05 for one in first]),
    }
    return found | {m: np.mean([np.nanmin(study[m].leading.pfwe) <= 0.05 for study in studies]) for m in studies[0]}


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
        found.append({m: infer_group(persons, DRAWS, own, seed, 1)["model_total"] for m, own in corrections.items()})
    return {"Case": "Total, real noise in mini-blocks", "People": people, "Studies": studies} | rates(found)


def real_brains() -> tuple[list[str], Array, dict[str, Array]]:
    """Return the 92 objects, 15 people's (people, regions, pairs) RDMs, and two published models."""
    folder = real_data("objects92")
    stimuli = read_rdm(folder / "models/hmax.tsv").stimuli
    paths = [[folder / f"brain15/sub-{number:02}_{region}.tsv" for region in REGIONS] for number in range(1, 16)]
    rdms = np.array([[read_rdm(path).pairs(stimuli) for path in own] for own in paths], np.float32)
    return stimuli, rdms, {name: read_rdm(folder / f"models/{name}.tsv").pairs(stimuli) for name in ("hmax", "animacy")}


def real_rows(kind: str, part: str, count: int) -> list[dict]:
    """Test `random` models, or noisy `copies` of a rival, against real brains."""
    stimuli, rdms, published = real_brains()
    rng, name, found = np.random.default_rng([len(part), kind == "copies"]), f"model_{part}", []
    for seed in range(count):
        rival = published["hmax" if seed % 2 else "animacy"]
        features = rng.normal(size=(len(stimuli), len(stimuli)))
        if kind == "copies":  # The rival's coordinates, with as much noise as signal.
            values, vectors = np.linalg.eigh(gower(rival))
            features += vectors * np.sqrt(values.clip(min=0) / values.clip(min=0).sum()) * len(stimuli)
        design = Design({"model": pdist(features, "correlation"), "rival": rival})
        found.append(infer_group([Person.of(own, stimuli, design) for own in rdms], 500, seed=seed, only=[name])[name])
    shares = {
        "People only": np.mean([one.people.p <= 0.05 for one in found], axis=0),
        "Stimuli only": np.mean([one.p_stimuli <= 0.05 for one in found], axis=0),
        "Default": np.mean([one.leading.p <= 0.05 for one in found], axis=0),
    }
    return [
        {"Models": kind, "Part": part, "Region": region} | {name: values[row] for name, values in shares.items()}
        for row, region in enumerate(REGIONS)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["real", "simulated"])
    parser.add_argument("--count", type=int, default=400, help="models or null studies in a row; power takes a quarter")
    arguments = parser.parse_args()
    count = arguments.count
    with processes() as pool:
        if arguments.table == "real":
            cases = [("random", "total"), ("random", "unique"), ("copies", "unique")]
            jobs = [pool.submit(real_rows, *case, count) for case in cases]
            show("Share of group p ≤ .05, in 15 real brains", [row for job in jobs for row in job.result()])
        else:
            rows = [
                pool.submit(simulated_row, case, people, count // 4 if CASES[case].effect else count)
                for case in CASES
                for people in (5, 8, 20)
            ]
            rows.append(pool.submit(mini_block_row, 8, count // 2))
            show("Share of group p ≤ .05, in simulated maps", [row.result() for row in rows])
