"""Error rates and power of a group's model comparison in whole regions, on real brains and with real models."""

import argparse
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import num_obs_y, pdist
from scipy.stats import ttest_rel

from groups import usual_p
from harness import processes, real_data, show
from voxlens.files.matrices import pair_positions, read_rdm
from voxlens.rsa.comparisons import Leading, Member, compare
from voxlens.rsa.design import Design, gower
from voxlens.rsa.group import infer_group
from voxlens.rsa.person import Person
from voxlens.stats.contrasts import contrast
from voxlens.stats.correction import MAXIMUM, TABLE
from voxlens.types import Array, Facts

DRAWS = 200
UNTESTED = Leading("pearson", {}, {})
Random = np.random.Generator


class Brains(NamedTuple):
    rdms: Array  # (people, regions, pairs)
    models: dict[str, Array]

    def sample(self, stimuli: int, rng: Random) -> "Brains":
        count = num_obs_y(self.rdms[0, 0])
        pairs = pair_positions(np.sort(rng.permutation(count)[:stimuli]), count)
        return Brains(self.rdms[..., pairs], {name: rdm[pairs] for name, rdm in self.models.items()})


@cache
def objects() -> Brains:
    """Return 15 people's early visual and inferior temporal RDMs of 92 objects (Cichy et al. 2014)."""
    folder = real_data("objects92")
    stimuli = read_rdm(folder / "models/hmax.tsv").stimuli
    paths = [[folder / f"brain15/sub-{number:02}_{region}.tsv" for region in ("EVC", "IT")] for number in range(1, 16)]
    return Brains(
        np.array([[read_rdm(path).pairs(stimuli) for path in own] for own in paths], np.float32),
        {name: read_rdm(folder / f"models/{name}.tsv").pairs(stimuli) for name in ("hmax", "animacy", "v1")},
    )


@cache
def actions() -> Brains:
    """Return 23 people's EV, LO and VT RDMs of 90 action videos (Han et al. 2024)."""
    folder = real_data("actions")
    paths = [
        [folder / f"brain/sub-{number:02}_{region}.npy" for region in ("EV", "LO", "VT")] for number in range(1, 24)
    ]
    models = {path.stem: np.load(path).astype(float) for path in sorted(folder.glob("models/*.npy"))}
    return Brains(np.array([list(map(np.load, own)) for own in paths], np.float32), models)


def coordinates(rdm: Array) -> Array:
    """Return features with these squared distances, and a mean squared length of 1."""
    values, vectors = np.linalg.eigh(gower(rdm))
    return vectors * np.sqrt(values.clip(min=0) / values.clip(min=0).sum() * len(values))


def people_of(rdms: Sequence[Array], models: dict[str, Array], runs: Array | None = None) -> list[Person]:
    design = Design(models, runs)
    return [Person.of(own, [f"{number:02}" for number in range(design.stimuli)], design) for own in rdms]


def verdicts(people: list[Person], part: str, seed: int) -> Facts:
    found = infer_group(people, DRAWS, MAXIMUM, seed, 1, [f"model_{part}"])[f"model_{part}"]
    tests = {"Usual": usual_p(people, part), "People only": found.people.p, "Stimuli only": found.p_stimuli}
    return {name: np.mean(p <= 0.05) for name, p in (tests | {"Default": found.leading.p}).items()}


def unrelated(source: Callable[[], Brains], stimuli: int, kind: str, part: str, seed: int) -> Facts:
    """Test `random` features, or noisy `copies` of a published rival, against real brains."""
    rng = np.random.default_rng(seed)
    rdms, models = source().sample(stimuli, rng)
    rival, features = list(models.values())[seed % len(models)], rng.normal(size=(stimuli, rng.choice([5, stimuli])))
    if kind == "copies":  # With as much noise as signal.
        features = coordinates(rival) + rng.normal(size=(stimuli, stimuli)) / np.sqrt(stimuli)
    return verdicts(people_of(rdms, {"model": pdist(features, "correlation"), "rival": rival}), part, seed)


def published(model: str, rival: str, stimuli: int, part: str, seed: int) -> Facts:
    """Test a published model in the IT of 12 people."""
    rng = np.random.default_rng(seed)
    rdms, models = objects().sample(stimuli, rng)
    return verdicts(
        people_of(rng.permutation(rdms)[:12, 1:], {"model": models[model], "rival": models[rival]}), part, seed
    )


def driven(model: str, rival: str, stimuli: int, seed: int) -> Facts:
    """Twelve simulated people's 100 voxels read only a strong rival, and correlation distance bends it."""
    rng = np.random.default_rng(seed)
    models = objects().sample(stimuli, rng).models
    signal = 2 * coordinates(models[rival]) @ rng.normal(size=(12, stimuli, 100))
    rdms = [pdist(own, "correlation")[None] for own in signal + rng.normal(size=signal.shape)]
    return verdicts(people_of(rdms, {"model": models[model], "rival": models[rival]}), "unique", seed)


def any_of_a_table(seed: int) -> Facts:
    """Four random models in two real regions. As usual, each test could be corrected over the regions alone."""
    rng = np.random.default_rng(seed)
    people = people_of(objects().sample(40, rng).rdms, {name: pdist(rng.normal(size=(40, 5))) for name in "abcd"})
    found = {name: infer_group(people, DRAWS, how, seed, 1) for name, how in (("Usual", MAXIMUM), ("Default", TABLE))}
    return {name: any(test.leading.pfwe.min() <= 0.05 for test in tests.values()) for name, tests in found.items()}


def between_regions(model: str, seed: int) -> Facts:
    """Contrast a model's fit between EVC and IT, over 40 of the objects."""
    rng = np.random.default_rng(seed)
    rdms, models = objects().sample(40, rng)
    people = people_of(rdms, {"model": (models | {"random": pdist(rng.normal(size=(40, 5)))})[model]})
    members = {str(number): Member(person, ["EVC", "IT"]) for number, person in enumerate(people)}
    found = compare(members, ["pearson"], 100, seed, UNTESTED)
    rows = found.tables["similarity"]
    effects = rows.assign(effect=rows["similarity"], shared=0.0, resampled=list(found.resampled))
    return {
        "Usual": ttest_rel(*(some["similarity"] for _, some in rows.groupby("region"))).pvalue <= 0.05,
        "Default": contrast(effects, "region", ["EVC", "IT"], None, seed)["p"][0] <= 0.05,
    }


def below_the_ceiling(seed: int) -> Facts:
    """Seven people see 20 stimuli once, in the same four runs of the fingers' real noise. The model is the true one."""
    rng, runs, rdms = np.random.default_rng(seed), np.eye(4)[np.arange(20) // 5], []
    features = rng.normal(size=(20, 20))
    for path in sorted(real_data("fingers").glob("*.npy")):
        noise = np.load(path)[:35].reshape(7, 5, -1)[rng.permutation(7)[:4]][..., :300]
        noise = rng.permuted(noise, axis=1).reshape(20, -1)
        rdms.append(pdist(noise / noise.std() + features @ rng.normal(0, 0.1, (20, 300)), "sqeuclidean")[None])

    def falls_short(known_runs: Array | None) -> bool:
        people = people_of(rdms, {"model": pdist(features, "sqeuclidean")}, known_runs)
        members = {str(number): Member(person, ["M1"]) for number, person in enumerate(people)}
        return compare(members, ["pearson"], 100, seed, UNTESTED).tables["similarity_group"]["p_ceiling"][0] <= 0.05

    return {"Usual": falls_short(None), "Default": falls_short(runs)}


CASES: dict[str, Callable[[int], Facts]] = {
    f"{part.title()}: {kind}, {source.__name__}, {stimuli} stimuli": partial(unrelated, source, stimuli, kind, part)
    for kind, part in [("random", "total"), ("random", "unique"), ("copies", "unique")]
    for source in (objects, actions)
    for stimuli in (90, 24)
}
CASES["Unique: copies, actions, 8 stimuli"] = partial(unrelated, actions, 8, "copies", "unique")
CASES |= {
    f"Unique: {model} tested, {rival} drives, {stimuli} stimuli": partial(driven, model, rival, stimuli)
    for model, rival in [("hmax", "v1"), ("v1", "hmax"), ("animacy", "hmax")]
    for stimuli in (60, 24)
}
CASES |= {
    "Any corrected result of four random models in two regions": any_of_a_table,
    "A random model's fit differs between regions": partial(between_regions, "random"),
    "The true model is below the ceiling, with run offsets": below_the_ceiling,
    "Power, total: hmax in IT, 24 stimuli": partial(published, "hmax", "animacy", 24, "total"),
    "Power, unique: hmax beside animacy in IT, 24 stimuli": partial(published, "hmax", "animacy", 24, "unique"),
    "Power, unique: animacy beside hmax in IT, 24 stimuli": partial(published, "animacy", "hmax", 24, "unique"),
    "Power: animacy's fit differs between regions": partial(between_regions, "animacy"),
}


def rates(case: str, studies: int) -> Facts:
    return pd.DataFrame(map(CASES[case], range(studies))).astype(float).mean().to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    with processes() as pool:
        found = pool.map(partial(rates, studies=parser.parse_args().studies), CASES)
        show("Share of group p ≤ .05", [{"Case": case} | row for case, row in zip(CASES, found)])
