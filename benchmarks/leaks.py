"""With random labels, every decoder and split must stay at chance, and p-values must be uniform."""

import argparse
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import kstest

from harness import processes, real_data, show
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoded import Decoded
from voxlens.decoding.decoder import Decoder
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import score
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.seeds import derive_seed
from voxlens.spaces.loading import as_space
from voxlens.study.config import decoder_settings
from voxlens.types import Array, Facts

SPLITS = ("runs", "stimuli", "paper", "pooled", "subjects", "paper-pooled")
SMALL_GRID = (11, 6, 4)  # It holds P2's 264 regions.
SMALL_NETWORK = {"filters": [8], "kernels": [3], "convolutions": [1], "dense": 32, "batch": 32, "steps": 100}
LINEAR = {
    "svm": decoder_settings("svm"),
    "lda": decoder_settings("lda"),
    "logistic": decoder_settings("logistic"),
    "svm, stability": decoder_settings("svm", select="stability"),
    "lda, aligned, PCA": decoder_settings("lda", align=True, components=20),
}
NETWORKS = {
    "cnn 2D": decoder_settings("cnn", learning_rate=0.003, **SMALL_NETWORK),
    "cnn 3D, early stopping": decoder_settings("cnn", dimensions=3, patience=20, learning_rate=0.003, **SMALL_NETWORK),
}


@dataclass(frozen=True)
class Case:
    """Random labels on a stretch of P2's trials or, given `voxels`, on noise."""

    decoder: str
    split: str
    refits: int
    trials: int = 360
    voxels: int = 0
    classes: int = 12
    words: int = 5
    options: Facts = field(default_factory=dict)


CASES = [
    Case("cnn 2D", "runs", 0, classes=2, words=30),
    *(Case(kind, "runs", 19, 360, 20_000, 3, 20, {"select": "none"}) for kind in ("svm", "lda", "logistic")),
    *(Case(kind, split, 19, 48, 0, 4, 3) for kind in ("svm", "lda", "logistic") for split in ("runs", "stimuli")),
    *(Case("svm", split, 19, 72, 0, 4, 3) for split in ("paper", "pooled", "subjects", "paper-pooled")),
    Case("svm, stability", "runs", 19, 48, 0, 4, 3),
    Case("lda", "subjects", 200, options={"align": True}),
    Case("lda", "pooled", 200, 1440, 500, options={"voxels": 50}),
    Case("lda", "runs", 200, 1200, 500, 2, 30, {"voxels": 5}),  # Many folds that depend strongly.
]


@cache
def region_means() -> Array:
    return pd.read_csv(real_data("mitchell-p2/region_means.tsv"), sep="\t").to_numpy(np.float32)


def responses_of(trials: int, voxels: int, rng: np.random.Generator) -> Array:
    if voxels:
        return rng.standard_normal((trials, voxels), np.float32)
    start = rng.integers(len(region_means()) - trials + 1)
    return region_means()[start : start + trials].copy()


def labelled(responses: Array, split: str, rng: np.random.Generator, classes: int = 12, words: int = 5) -> Sample:
    """Cut the trials, in order, into runs and one or two subjects, and show each word once a run in random order."""
    count, subjects = classes * words, 2 if SCHEMES[split].across_subjects else 1
    runs = len(responses) // count // subjects
    word = np.concatenate([rng.permutation(count) for _ in range(runs * subjects)])
    position = np.arange(len(word)) // count
    columns = {"subject": position // runs, "run": position % runs, "stimulus": word, "label": word // words}
    trials = pd.DataFrame(columns).astype(str).assign(trial=np.arange(len(word)) + 1)
    shape = SMALL_GRID if responses.shape[1] == np.prod(SMALL_GRID) else (responses.shape[1], 1, 1)
    return Sample(responses[: len(word)], trials, as_space(np.ones(shape)))


def decode(sample: Sample, split: str, settings: Decoder, refits: int = 0, seed: int = 0) -> Decoded:
    folds = make_split(split, sample.trials, seed, 10 if split == "paper" else 3, settings.calibration)
    return cross_validate(sample, folds, settings, refits, seed, threads=1)


def at_chance(data: str, decoder: str) -> dict:
    rng, row = np.random.default_rng(derive_seed(0, data, decoder)), {"Data": data, "Decoder": decoder}
    voxels = 0 if data.startswith("P2") else 20_000 if decoder in LINEAR else np.prod(SMALL_GRID)
    for split in SPLITS:
        trials = 720 if voxels and SCHEMES[split].across_subjects else 360
        sample = labelled(responses_of(trials, voxels, rng), split, rng)
        if "planted" in data:
            sample.responses[:] += sample.responses.std(axis=0) * rng.normal(size=(12, 264))[sample.labels]
        result = score(decode(sample, split, (LINEAR | NETWORKS)[decoder]).predictions)
        row[split] = f"{result['balanced']:.3f}" + ("*" if result["p"] <= 0.05 else "")
    return row


def uniformity(case: Case, repeats: int) -> dict:
    rng, rows = np.random.default_rng(derive_seed(0, str(case))), []
    for repeat in range(repeats):
        sample = labelled(responses_of(case.trials, case.voxels, rng), case.split, rng, case.classes, case.words)
        decoded = decode(sample, case.split, (LINEAR | NETWORKS)[case.decoder].but(**case.options), case.refits, repeat)
        result = score(decoded.predictions, decoded.null, seed=repeat)
        rank, gaps = result["p"], np.array(decoded.null) - result["balanced"]
        if result["test"] == "refit":  # Ties make its p conservative; broken at random, they leave a uniform rank.
            rank = (np.sum(gaps > 1e-9) + rng.uniform() * (np.sum(np.abs(gaps) <= 1e-9) + 1)) / (len(gaps) + 1)
        rows.append(result | {"rank": rank, "held_out": score(decoded.predictions, seed=repeat)["p"]})
    table = pd.DataFrame(rows)
    return {
        "Data": f"Noise, {case.trials:,} × {case.voxels:,}" if case.voxels else f"P2, {case.trials} trials",
        "Classes": case.classes,
        "Decoder": ", ".join([case.decoder, *(f"{key}: {value}".lower() for key, value in case.options.items())]),
        "Split": case.split,
        "Test": result["test"],
        "Above chance": f"{(table['balanced'] - table['chance']).mean():+.3f}",
        "p ≤ .05": (table["p"] <= 0.05).mean(),
        "KS p": kstest(table["rank"], "uniform").pvalue,
        "Held-out p ≤ .05": (table["held_out"] <= 0.05).mean(),
        "Interval covers": table["chance"].between(table["ci_low"], table["ci_high"]).mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["chance", "uniformity"])
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows of the uniformity table, from 1")
    arguments = parser.parse_args()
    with processes() as pool:
        if "chance" in arguments.parts:
            cases = [(data, name) for data in ("P2", "Noise") for name in LINEAR | NETWORKS]
            cases += [("P2 with a planted signal", name) for name in NETWORKS]
            show("Balanced accuracy; chance is .083, and * marks p ≤ .05", list(pool.map(at_chance, *zip(*cases))))
        if "uniformity" in arguments.parts:
            chosen = [CASES[row - 1] for row in arguments.rows] if arguments.rows else CASES
            rows = pool.map(uniformity, chosen, [arguments.repeats] * len(chosen))
            show(f"{arguments.repeats} random labellings", list(rows))
