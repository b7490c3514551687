"""How often an encoding model's tests pass where they should not, and where they should."""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import repeat

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from scipy.stats import ttest_1samp, zscore

import real_noise
from harness import processes, real_data, show
from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem, cross_validate
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.group import Group
from voxlens.encoding.options import Method
from voxlens.encoding.results import person_results
from voxlens.models.table import FeatureTable
from voxlens.spaces.loading import as_space
from voxlens.stats.draws import shuffles, sign_flips
from voxlens.stats.family import family_wise
from voxlens.stats.pvalues import standardised, uncorrected_p
from voxlens.types import Array, Facts

SHAPE, VOXELS, METHOD = (5, 5, 4), 100, Method(draws=200)
PLACES, USUAL_EVERY = ("Per voxel", "Per map", "Region"), 3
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
    own_trials: list[tuple[Array, Array]] | None = None  # Each person's stimulus and run, if they differ.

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


def tested_as(rng: Random, make: Callable[[Random], Study], **options: object) -> Study:
    return replace(make(rng), method=METHOD.but(**options))


def beside_two_rivals(rng: Random) -> Study:
    """A second rival, which no voxel reads, dilutes the first."""
    study = beside_a_rival(rng, width=rng.choice([5, 100]))
    return replace(study, features=study.features | {"c": rng.normal(size=(60, rng.choice([5, 100])))})


def beside_four_rivals(rng: Random) -> Study:
    """`a` copies two narrow rivals that the voxels read. Two wider ones play no part."""
    study = beside_a_rival(rng)
    more = {name: rng.normal(size=(60, width)) for name, width in {"c": 3, "d": 20, "e": 100}.items()}
    copies = np.hstack([study.features["a"], more["c"] + rng.normal(size=(60, 3))])
    responses = study.people[0] + read_out(more["c"], rng, 1)
    return replace(study, people=[responses], features=study.features | more | {"a": copies})


def beside_the_verbs(rng: Random, people: int = 1) -> Study:
    """`a` is a noisy copy of the features that really predict these responses."""
    folder = real_data("mitchell-words")
    stimuli = pd.read_csv(folder / "trials.tsv", sep="\t")["stimulus"]
    verbs = zscore(pd.read_csv(folder / "verbs.tsv", sep="\t", index_col=0).loc[stimuli].to_numpy())
    return Study.of_one_run(real(rng, people), a=verbs + rng.normal(size=verbs.shape), b=verbs)


def unequal_repeats(rng: Random, runs: int) -> Study:
    """Stimuli come one to six times, in random runs with offsets."""
    stimulus = rng.permutation(np.repeat(np.arange(40), rng.integers(1, 7, 40)))
    run, (rival, noise) = np.arange(len(stimulus)) % runs, rng.normal(size=(2, 40, rng.choice([5, 100])))
    responses = rng.normal(size=(len(run), VOXELS)) + rng.normal(0, 3, (runs, VOXELS))[run]
    return Study([responses + read_out(rival, rng, 1)[stimulus]], stimulus, run, {"a": rival + noise, "b": rival})


def own_runs(rng: Random, amplitude: float = 0) -> Study:
    """Nine real people share a strong rival's response. Each lacks six words, and has runs of their own."""
    rival, noise = rng.normal(size=(2, 60, 5))
    signal, people, trials = read_out(rival, rng, 1.5) + read_out(noise, rng, amplitude), [], []
    for responses in real(rng, 9):
        stimulus, run = rng.permutation(60)[:54], np.arange(54) % 3
        people.append((responses + signal)[stimulus] + rng.normal(size=(3, VOXELS))[run])
        trials.append((stimulus, run))
    return Study(people, *trials[0], {"a": rival + noise, "b": rival}, own_trials=trials)


def drifting(rng: Random, memory: float) -> Study:
    """One run of Haxby's scans, without onsets, and features that drift too."""
    bold = real_noise.without_task()[rng.integers(12)]
    features = lfilter([1], [1, -memory], rng.normal(size=(len(bold), 8)), axis=0)
    return Study.of_one_run([bold[:, rng.permutation(bold.shape[1])[:VOXELS]]], a=features)


def few_good_voxels(rng: Random) -> Study:
    """Two voxels of the hundred have a response."""
    features = rng.normal(size=(60, 5))
    return Study.of_one_run([real(rng)[0] + read_out(features, rng, 1) * (np.arange(VOXELS) < 2)], a=features)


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


def in_order(rng: Random, order: str, shifted: bool = True) -> Study:
    """Real BOLD noise, and a category model of 24 stimuli in six runs."""
    stimulus, noise = real_noise.orders(order, 6, rng).ravel(), real_noise.noise(6, rng, shifted=shifted)[1]
    features = {"a": np.eye(real_noise.CATEGORIES)[real_noise.CATEGORY]}
    return Study([noise[:, rng.permutation(noise.shape[1])[:VOXELS]]], stimulus, np.arange(144) // 24, features, True)


WIDE_RIVAL, FIXED_SET = partial(beside_a_rival, width=100), {"stimulus": list(range(20))}
CASES: dict[str, Callable[[Random], Study]] = {
    "Random features, real responses": random_features,
    "The same, with a fixed test set": partial(tested_as, make=random_features, test=FIXED_SET),
    "A noisy copy of a rival of 5 features, real noise": beside_a_rival,
    "A noisy copy of a rival of 100 features, real noise": WIDE_RIVAL,
    "That with fixed penalties": partial(tested_as, make=WIDE_RIVAL, penalties={"a": 3, "b": 0.3}),
    "That with a fixed test set": partial(tested_as, make=WIDE_RIVAL, test=FIXED_SET),
    "A noisy copy beside two rivals": beside_two_rivals,
    "A noisy copy beside four rivals": beside_four_rivals,
    "A noisy copy of the verbs, real responses": beside_the_verbs,
    "A noisy copy, unequal repeats in 4 runs": partial(unequal_repeats, runs=4),
    "A noisy copy, unequal repeats in 25 runs": partial(unequal_repeats, runs=25),
    "Run offsets, runs that overlap": partial(run_offsets, separate=False),
    "Run offsets, separate sets": partial(run_offsets, separate=True),
    "Real BOLD noise, random order": partial(in_order, order="random"),
    "Real BOLD noise, one random order": partial(in_order, order="fixed random"),
    "The same, unshifted": partial(in_order, order="fixed random", shifted=False),
    "Real BOLD noise, mini-blocks": partial(in_order, order="mini-blocks"),
    "Real scans without onsets, features that drift": partial(drifting, memory=0.8),
    "Real scans without onsets, features that hardly drift": partial(drifting, memory=0.1),
    "Smooth noise, TFCE": partial(smooth, people=1, correction="tfce"),
    "Group: a shared smooth response, clusters": partial(smooth, people=8, correction="cluster"),
    "Group: random features, nine real people": partial(random_features, people=9),
    "Group: a noisy copy of a rival of 100 features": partial(WIDE_RIVAL, people=9),
    "Group: a noisy copy of the verbs": partial(beside_the_verbs, people=9),
    "Group: a noisy copy, own runs and missing words": own_runs,
    "Group: a shared response": shared_stimuli,
    "Power: total, amplitude 0.15": partial(random_features, amplitude=0.15),
    "Power: total, amplitude 0.5": partial(random_features, amplitude=0.5),
    "Power: total, amplitude 0.3, a fixed test set": partial(
        tested_as, make=partial(random_features, amplitude=0.3), test=FIXED_SET
    ),
    "Power: two good voxels": few_good_voxels,
    "Power: unique, 5 features, amplitude 0.3": partial(beside_a_rival, amplitude=0.3),
    "Power: unique, 100 features, amplitude 1": partial(WIDE_RIVAL, amplitude=1),
    "Power: run offsets, amplitude 0.5": partial(run_offsets, separate=True, amplitude=0.5),
    "Group power: total, amplitude 0.1": partial(random_features, people=9, amplitude=0.1),
    "Group power: unique, own runs, amplitude 0.2": partial(own_runs, amplitude=0.2),
}


def problems(study: Study, seed: int) -> Iterator[Problem]:
    for responses, (stimulus, run) in zip(study.people, study.own_trials or repeat((study.stimulus, study.run))):
        trials = pd.DataFrame({"run": run, "stimulus": stimulus}).astype(str)
        trials = trials.assign(onset=trials.groupby("run").cumcount()) if study.onsets else trials
        design, names = StimulusSplit.of(trials, study.method, seed), list(map(str, range(len(study.features["a"]))))
        tables = {name: FeatureTable(names, values, name).of(design.stimuli) for name, values in study.features.items()}
        dataset = Dataset(responses.astype(np.float32), trials, as_space(np.ones(SHAPE)))
        yield Problem(dataset, design, tables, Lineup({name: name for name in tables}), study.method)


def usual_tests(problem: Problem, seed: int) -> Array:
    """Shuffle fixed held-out predictions or, for a unique part, flip the signs of the stimuli's gains in squared error.

    Returns (voxels, draws) statistics, the data first.
    """
    (fuller, lesser), folds, rng = problem.lineup.effects["a_unique"], [], np.random.default_rng(seed)
    for held in problem.design.held:
        ridge = problem.ridge(held, problem.lineup.candidates(problem.fitting), 1)
        means = ridge.centring.responses(problem.dataset.responses[problem.design.rows])[0]
        predicted = ridge.predict(means[~held])
        folds.append([means[held], predicted[fuller], predicted.get(lesser, 0 * means[held])])
    observed, better, worse = np.concatenate(folds, axis=1)
    if lesser:
        gains = np.square(observed - worse) - np.square(observed - better)
        return gains.T @ sign_flips(len(gains), METHOD.draws, rng).T
    orders = shuffles(np.zeros(len(observed)), METHOD.draws, rng)
    return np.einsum("sv,dsv->vd", observed, better[orders])


def outcome(case: str, seed: int) -> Facts:
    study = CASES[case](np.random.default_rng(seed))
    first, *others = each = list(problems(study, seed))
    people = [cross_validate(problem, {"all": np.arange(VOXELS)}, seed, threads=1) for problem in each]
    maps, drawn = zip(*(person_results(person, study.method, seed, 1) for person in people))
    found = Group(people, drawn, study.method, seed, 1).results(True) if others else maps[0]
    rows = {row["effect"]: row for row in found.facts["rows"] if row["model"] == "a"}

    def verdicts(ending: str, heading: str = "") -> Facts:
        p, pfwe = (found.named[f"a_unique_{test}{ending}"].values for test in ("p", "pfwe"))
        shares = np.mean(p <= 0.05), np.any(pfwe <= 0.05), rows["unique"].get(f"p{ending}", np.nan) <= 0.05
        return {heading + name: share for name, share in zip(PLACES, shares)}

    row = verdicts("")
    if len(study.features) == 1:  # Beside a rival, the model's total is real.
        row["Matching"] = rows["pairwise"].get("p", np.nan) <= 0.05
        row["Table"] = any(each.get("pfwe", np.nan) <= 0.05 for each in rows.values())
    row |= {"r": rows["unique"]["r"], "R²": rows["unique"]["mean"], "Withheld": bool(rows["unique"]["withheld"])}
    if others:
        r = np.array([person.measures("a_unique")["_r"] for person in people])
        p, region = (ttest_1samp(values, 0, alternative="greater").pvalue for values in (r, r.mean(axis=1)))
        usual = np.mean(p <= 0.05), np.nanmin(p) * VOXELS <= 0.05, region <= 0.05
        row |= verdicts("_stimuli", "Over stimuli: ")
    elif seed % USUAL_EVERY == 0:
        z = standardised(usual_tests(first, seed).astype(float))
        region = uncorrected_p(standardised(z.mean(axis=0, keepdims=True)))[0]
        usual = np.mean(uncorrected_p(z) <= 0.05), family_wise([z])[0].min() <= 0.05, region <= 0.05
    else:
        return row
    return row | {f"Usual: {name}": share for name, share in zip(PLACES, usual)}


def rates(case: str, studies: int, mapper: Callable = map) -> Facts:
    return pd.DataFrame(mapper(partial(outcome, case), range(studies))).astype(float).mean().to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300, help="a third as many for a group")
    parser.add_argument("--only", default="", help="just the cases whose names match this pattern")
    arguments, table = parser.parse_args(), []
    with processes() as pool:
        for name in filter(re.compile(arguments.only).search, CASES):
            studies = arguments.studies // (3 if name.startswith("Group") else 1)
            table.append({"Case": name, "Studies": studies} | rates(name, studies, partial(pool.map, chunksize=5)))
    show(f"Share of p ≤ .05, in maps of {VOXELS} voxels with {METHOD.draws} draws", table)
