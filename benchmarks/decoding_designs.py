"""False positives and power of decoding when trials come in an order, or classes are unequal, in real noise."""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import binom

import real_noise
from harness import processes, show
from real_noise import CATEGORIES, CATEGORY, STIMULI
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.folds import Split
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import assess
from voxlens.decoding.splits import make_split
from voxlens.decoding.target import Target
from voxlens.spaces.loading import as_space
from voxlens.study.config import decoder_settings
from voxlens.types import Facts

REFITS = 19
RARE = (np.arange(STIMULI) < 3).astype(int)  # Three stimuli against 21.


@dataclass(frozen=True)
class Experiment:
    order: str
    runs: int
    split: str = "runs"
    rows: str = "in time"  # Or `sorted` by stimulus, both without onsets, or `with onsets`.
    gain: float = 0
    unequal: bool = False
    kind: str = "svm"
    noise: str = "shifted"  # Or `unshifted`, or `habituation` in shifted noise.
    target: str = "category"  # Or a `rating` of each stimulus, or a category of `new stimuli` in every run.


def simulate(experiment: Experiment, rng: np.random.Generator) -> Sample:
    order = real_noise.orders(experiment.order, experiment.runs, rng)
    mask, betas = real_noise.noise(experiment.runs, rng, shifted=experiment.noise != "unshifted")
    labels = (RARE if experiment.unequal else CATEGORY)[order.ravel()]
    betas += experiment.gain * rng.normal(size=(CATEGORIES, betas.shape[1]))[labels]
    if experiment.noise == "habituation":
        betas += real_noise.habituation(experiment.runs, rng.normal(size=betas.shape[1]))
    trials = real_noise.trials(order, onsets=experiment.rows == "with onsets").assign(category=labels.astype(str))
    if experiment.target == "rating":
        trials["category"] = rng.normal(size=STIMULI)[order.ravel()].astype(str)
    elif experiment.target == "new stimuli":
        trials["stimulus"] += "-" + trials["run"]
    trials = trials.sort_values(["run", "stimulus"]) if experiment.rows == "sorted" else trials
    dataset = Dataset(betas[trials.index], trials.reset_index(drop=True), as_space(mask))
    return Sample.of({"1": dataset}, Target(predict="numbers" if experiment.target == "rating" else "classes"))


def decode(experiment: Experiment, rng: np.random.Generator, with_shuffles: bool) -> Facts:
    sample, seed = simulate(experiment, rng), int(rng.integers(2**31))
    settings = decoder_settings(experiment.kind, **{"voxels": 100} if experiment.kind == "svm" else {})

    def scored(split: Split) -> Facts:
        decoded = cross_validate(sample, split, settings, REFITS, seed, 1)
        return assess(decoded.predictions, decoded.nulls, REFITS, seed)[0] | {"score": decoded.score}

    found = scored(split := make_split(experiment.split, sample.trials, seed))
    if not sample.numeric:
        found["binomial"] = binom.sf(round(found["score"] * found["n_test"]) - 1, found["n_test"], found["chance"])
    if with_shuffles:
        singly = {"items": np.arange(len(sample.runs)), "blocks": sample.runs, "second": None, "by_stimulus": False}
        found["shuffles"] = scored(replace(split, withheld=None, **singly))["p"]
    return found


def row(experiment: Experiment, count: int, with_shuffles: bool) -> dict:
    rng = np.random.default_rng([experiment.runs, len(experiment.order)])
    found = pd.DataFrame(decode(experiment, rng, with_shuffles) for _ in range(count))
    names = {"Order": experiment.order, "Runs": experiment.runs, "Split": experiment.split, "Rows": experiment.rows}
    names |= {"Noise": experiment.noise, "Target": "3 : 21" if experiment.unequal else experiment.target}
    truth = found["score" if experiment.gain else "chance"].mean()
    return names | {
        "Gain": experiment.gain,
        "Studies": count,
        "Above chance": (found["score"] - found["chance"]).mean(),
        "Inflated": found["inflated"].notna().mean(),
        "p given": found["p"].notna().mean(),
        "p ≤ .05": (found["p"].dropna() <= 0.05).mean(),
        **{name.title(): (found[name] <= 0.05).mean() for name in ("shuffles", "binomial") if name in found},
        "Interval covers": ((found["ci_low"] <= truth) & (truth <= found["ci_high"])).mean(),
    }


CASES = [
    Experiment("random", 4),
    Experiment("random", 4, "stimuli"),
    Experiment("mini-blocks", 2),
    Experiment("mini-blocks", 2, rows="sorted"),
    Experiment("mini-blocks", 4),
    Experiment("mini-blocks", 4, rows="sorted"),
    Experiment("mini-blocks", 12),
    Experiment("mini-blocks", 4, "stimuli"),
    Experiment("mini-blocks", 4, "stimuli", "sorted"),
    Experiment("mini-blocks", 4, "paper"),
    Experiment("fixed", 4),
    Experiment("fixed random", 4),
    Experiment("fixed random", 4, "stimuli"),
    Experiment("random", 4, unequal=True),
    Experiment("random", 4, gain=0.03),
    Experiment("mini-blocks", 4, gain=0.03),
    Experiment("mini-blocks", 4, "stimuli", gain=0.03),
    Experiment("random", 4, gain=0.06, unequal=True),
]
UNSHIFTED = Experiment("fixed random", 12, rows="with onsets", kind="ridge", noise="unshifted")
BESIDE_USUAL = [
    replace(UNSHIFTED, order="random"),
    replace(UNSHIFTED, order="random", split="stimuli"),
    replace(UNSHIFTED, order="mini-blocks"),
    UNSHIFTED,
    replace(UNSHIFTED, runs=4),
    replace(UNSHIFTED, runs=4, noise="habituation"),
    replace(UNSHIFTED, rows="in time"),
    replace(UNSHIFTED, order="two random"),
    replace(UNSHIFTED, split="stimuli"),
    replace(UNSHIFTED, runs=4, split="stimuli", target="new stimuli"),
    replace(UNSHIFTED, target="rating"),
    replace(UNSHIFTED, runs=4, order="random", gain=0.03),
    replace(UNSHIFTED, runs=4, order="random", split="stimuli", gain=0.03),
    replace(UNSHIFTED, runs=4, order="mini-blocks", gain=0.03),
    replace(UNSHIFTED, runs=4, gain=0.03),
    replace(UNSHIFTED, runs=4, gain=0.06),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["designs", "usual"])
    parser.add_argument("--studies", type=int, default=300, help="in a null row; power takes a fifth")
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, from 1")
    arguments = parser.parse_args()
    with processes() as pool:
        for part in arguments.parts:
            cases, studies = {"designs": CASES, "usual": BESIDE_USUAL}[part], arguments.studies
            cases = [cases[number - 1] for number in arguments.rows] if arguments.rows else cases
            jobs = [pool.submit(row, case, studies // 5 if case.gain else studies, part == "usual") for case in cases]
            show(f"{part}: single trials of made-up events, in real noise", [job.result() for job in jobs])
