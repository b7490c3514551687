"""How often an encoding model's tests pass where they should not, and where they should."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

import real_noise
from harness import processes, real_data, show
from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem, cross_validate
from voxlens.encoding.design import Design
from voxlens.encoding.gains import Gains
from voxlens.encoding.group import Group
from voxlens.encoding.options import Method
from voxlens.encoding.results import person_results
from voxlens.models.table import FeatureTable
from voxlens.spaces.loading import as_space
from voxlens.types import Array, Facts

SHAPE, VOXELS, METHOD = (5, 5, 4), 100, Method(draws=200)
Random = np.random.Generator


@dataclass(frozen=True)
class Study:
    """The model `a` is tested: its unique part if there is another, and otherwise its total."""

    people: list[Array]  # (trials, voxels)
    stimulus: Array
    run: Array
    features: dict[str, Array]
    onsets: bool = False
    method: Method = METHOD

    @classmethod
    def of_one_run(cls, people: list[Array], **features: Array) -> "Study":
        return cls(people, np.arange(len(people[0])), np.zeros(len(people[0]), int), features)


@cache
def words() -> list[Array]:
    return [np.load(path) for path in sorted(real_data("mitchell-words").glob("*_patterns.npy"))]


def real(rng: Random, people: int = 1) -> list[Array]:
    """Return some real voxels' responses to 60 words."""
    chosen = rng.permutation(9)[:people]
    return [words()[person][:, rng.permutation(1000)[:VOXELS]] / words()[person].std() for person in chosen]


def read_out(features: Array, rng: Random, amplitude: float) -> Array:
    return amplitude * features @ rng.normal(size=(features.shape[1], VOXELS)) / np.sqrt(features.shape[1])


def random_features(rng: Random, people: int = 1, amplitude: float = 0) -> Study:
    """From 2 features to 5,000 or, with an effect, 5. All people read them alike."""
    features = rng.normal(size=(60, 5 if amplitude else rng.choice([2, 10, 50, 500, 5000])))
    signal = read_out(features, rng, amplitude)
    return Study.of_one_run([responses + signal for responses in real(rng, people)], a=features)


def beside_a_rival(rng: Random, people: int = 1, amplitude: float = 0, width: int = 5) -> Study:
    """`a` is a noisy copy of a strong rival. Any effect is of the noise that sets it apart."""
    rival, noise = rng.normal(size=(2, 60, width))
    copy, signal = rival + rng.choice([1] if amplitude else [0.1, 0.5, 1]) * noise, read_out(noise, rng, amplitude)
    return Study.of_one_run([each + signal + read_out(rival, rng, 1.5) for each in real(rng, people)], a=copy, b=rival)


def tested_as(rng: Random, **options: object) -> Study:
    return replace(beside_a_rival(rng, width=100), method=METHOD.but(**options))


def run_offsets(rng: Random, separate: bool, amplitude: float = 0) -> Study:
    """Runs have large offsets, and the features tell which runs a stimulus was in."""
    home = np.arange(96) // 12
    stimulus, run = np.tile(np.arange(96), 2), np.append(home, home + 8 if separate else (home + np.arange(96) % 2) % 8)
    order = rng.permutation(192)
    stimulus, run = stimulus[order], run[order]
    features = rng.normal(size=(96, 8)) + 2 * np.eye(8)[home]
    responses = rng.normal(size=(192, VOXELS)) + rng.normal(0, 3, (16, VOXELS))[run]
    return Study([responses + read_out(features, rng, amplitude)[stimulus]], stimulus, run, {"a": features})


def shared_stimuli(rng: Random) -> Study:
    """Twelve people share a strong response to each stimulus, which has nothing to do with the features."""
    shared = rng.normal(size=(60, 8)) @ rng.normal(0, 0.5, (8, VOXELS))
    features = rng.normal(size=(60, rng.choice([2, 10, 50, 500])))
    return Study.of_one_run(list(shared + rng.normal(size=(12, 60, VOXELS))), a=features)


def smooth(rng: Random, people: int, correction: str) -> Study:
    """People share a smooth response that has nothing to do with the features."""
    fields = gaussian_filter(rng.normal(size=(1 + people, 60, *SHAPE)), (0, 0, 1, 1, 1)).reshape(-1, 60, VOXELS)
    study = Study.of_one_run(list(fields[0] + fields[1:]), a=rng.normal(size=(60, rng.choice([2, 50, 5000]))))
    return replace(study, method=METHOD.but(correction=correction))


def in_order(rng: Random, order: str) -> Study:
    """Real BOLD noise, and a category model of 24 stimuli in six runs."""
    stimulus, noise = real_noise.orders(order, 6, rng).ravel(), real_noise.noise(6, rng)[1]
    features = {"a": np.eye(real_noise.CATEGORIES)[real_noise.CATEGORY]}
    return Study([noise[:, rng.permutation(noise.shape[1])[:VOXELS]]], stimulus, np.arange(144) // 24, features, True)


CASES: dict[str, Callable[[Random], Study]] = {
    "Random features, real responses": random_features,
    "A noisy copy of a rival of 5 features, real noise": beside_a_rival,
    "A noisy copy of a rival of 100 features, real noise": partial(beside_a_rival, width=100),
    "The same, with fixed penalties": partial(tested_as, penalties={"a": 3, "b": 0.3}),
    "The same, with a fixed test set": partial(tested_as, test={"stimulus": list(range(20))}),
    "Run offsets, runs that overlap": partial(run_offsets, separate=False),
    "Run offsets, separate sets": partial(run_offsets, separate=True),
    "Real BOLD noise, random order": partial(in_order, order="random"),
    "Real BOLD noise, one random order": partial(in_order, order="fixed random"),
    "Real BOLD noise, mini-blocks": partial(in_order, order="mini-blocks"),
    "Smooth noise, TFCE": partial(smooth, people=1, correction="tfce"),
    "Group: a shared smooth response, clusters": partial(smooth, people=8, correction="cluster"),
    "Group: random features, nine real people": partial(random_features, people=9),
    "Group: a noisy copy of a rival of 100 features": partial(beside_a_rival, people=9, width=100),
    "Group: a shared response": shared_stimuli,
    "Power: total, amplitude 0.5": partial(random_features, amplitude=0.5),
    "Power: total, amplitude 1": partial(random_features, amplitude=1),
    "Power: unique, amplitude 1": partial(beside_a_rival, amplitude=1),
    "Power: run offsets, amplitude 0.5": partial(run_offsets, separate=True, amplitude=0.5),
    "Power: group total, amplitude 0.5": partial(random_features, people=9, amplitude=0.5),
    "Power: group unique, amplitude 1": partial(beside_a_rival, people=9, amplitude=1),
}


def fitted(study: Study, seed: int) -> Iterator[Gains]:
    trials = pd.DataFrame({"run": study.run, "stimulus": study.stimulus}).astype(str)
    trials = trials.assign(onset=trials.groupby("run").cumcount()) if study.onsets else trials
    design, names = Design.of(trials, study.method, seed), list(map(str, range(study.stimulus.max() + 1)))
    tables = {name: FeatureTable(names, values, name).of(design.stimuli) for name, values in study.features.items()}
    for responses in study.people:
        dataset = Dataset(responses.astype(np.float32), trials, as_space(np.ones(SHAPE)))
        problem = Problem(dataset, design, tables, Lineup({name: name for name in tables}), study.method)
        yield cross_validate(problem, {"all": np.arange(VOXELS)}, seed, threads=1)


def outcome(case: str, seed: int) -> Facts:
    study = CASES[case](np.random.default_rng(seed))
    first, *others = people = list(fitted(study, seed))
    found = (
        Group(people, study.method, seed, 1).results(True) if others else person_results(first, study.method, seed, 1)
    )
    p, pfwe = (found.named[f"a_unique_{test}"].values for test in ("p", "pfwe"))
    by_region = {row["effect"]: row.get("p", np.nan) for row in found.facts["rows"] if row["model"] == "a"}
    return {
        "Per voxel": np.mean(p <= 0.05),
        "Per map": np.any(pfwe <= 0.05),
        "Region": by_region["unique"] <= 0.05,
        "Matching": by_region["pairwise"] <= 0.05 if len(study.features) == 1 else np.nan,
        "Withheld": np.isnan(p).all(),
    }


def rates(case: str, studies: int, mapper: Callable = map) -> Facts:
    return pd.DataFrame(mapper(partial(outcome, case), range(studies))).astype(float).mean().to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400, help="half as many for a group, and a quarter for power")
    count, rows = parser.parse_args().studies, []
    with processes() as pool:
        for name in CASES:
            studies = count // {"Group": 2, "Power": 4}.get(name.split(":")[0], 1)
            rows.append({"Case": name, "Studies": studies} | rates(name, studies, partial(pool.map, chunksize=5)))
    show(f"Share of p ≤ .05, in maps of {VOXELS} voxels with {METHOD.draws} draws", rows)
