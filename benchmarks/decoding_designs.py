"""False positives and power of decoding when trials come in an order, or classes are unequal, in real noise."""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

import real_noise
from harness import processes, show
from real_noise import CATEGORIES, CATEGORY, STIMULI
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import score
from voxlens.decoding.splits import make_split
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
    rows: str = "in time"  # Or `sorted` by stimulus, without onsets.
    gain: float = 0
    unequal: bool = False
    kind: str = "svm"


def decode(experiment: Experiment, rng: np.random.Generator, refits: int = REFITS) -> Facts:
    order = real_noise.orders(experiment.order, experiment.runs, rng)
    mask, betas = real_noise.noise(experiment.runs, rng)
    labels = (RARE if experiment.unequal else CATEGORY)[order.ravel()]
    betas += experiment.gain * rng.normal(size=(CATEGORIES, betas.shape[1]))[labels]
    trials = real_noise.trials(order).assign(category=labels.astype(str))
    trials = trials if experiment.rows == "in time" else trials.sort_values(["run", "stimulus"])
    dataset = Dataset(betas[trials.index], trials.reset_index(drop=True), as_space(mask))
    sample, seed = Sample.of({"1": dataset}, "category"), int(rng.integers(2**31))
    settings = decoder_settings(experiment.kind, voxels=100)
    decoded = cross_validate(sample, make_split(experiment.split, sample.trials, seed), settings, refits, seed, 1)
    return score(decoded.predictions, decoded.null, refits, seed)


def row(experiment: Experiment, count: int) -> dict:
    rng = np.random.default_rng([experiment.runs, len(experiment.order)])
    found = pd.DataFrame(decode(experiment, rng) for _ in range(count))
    names = {"Order": experiment.order, "Runs": experiment.runs, "Split": experiment.split, "Rows": experiment.rows}
    names |= {"Classes": "3 : 21" if experiment.unequal else "4 equal", "Gain": experiment.gain, "Studies": count}
    return names | {
        "Above chance": (found["balanced"] - found["chance"]).mean(),
        "p given": found["p"].notna().mean(),
        "p ≤ .05": (found["p"].dropna() <= 0.05).mean(),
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

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300, help="in a null row; power takes a fifth")
    studies = parser.parse_args().studies
    with processes() as pool:
        jobs = [pool.submit(row, case, studies // 5 if case.gain else studies) for case in CASES]
        show("Single trials of made-up events, in real noise", [job.result() for job in jobs])
