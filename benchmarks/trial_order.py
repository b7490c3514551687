"""False positives and power of one person's tests when trials close in time share real noise."""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import pearson3, skew

import real_noise
from harness import processes, show
from real_noise import CATEGORIES, CATEGORY, STIMULI
from voxlens.rsa.design import Design
from voxlens.rsa.inference import infer
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.searchlight import Searchlight
from voxlens.stats.correction import Outcome
from voxlens.types import Array

WHOLE_BRAIN = 114  # Slices, which make 60,420 centres.
PLANTED_SLICES = 6


@dataclass(frozen=True)
class Experiment:
    order: str
    runs: int
    distance: str = "auto"
    rows: str = "in time"  # How the trials are listed: `in time`, `sorted` by stimulus, or sorted `with onsets`.
    slices: int = 1
    gain: float = 0  # Of the planted signal, against single trials' noise of 1.
    model: str = "category"  # Or `graded`, for eight random features.
    shifted: bool = True


@dataclass(frozen=True, eq=False)
class Simulated:
    patterns: Patterns
    mask: Array
    design: Design
    planted: Array  # The centres whose whole searchlight holds the signal.

    def test(self, distance: str, draws: int, seed: int, part: str = "total") -> Outcome:
        brain, name = Searchlight.over(self.patterns, self.mask, distance=distance), f"model_{part}"
        return infer(brain, self.design, draws, seed=seed, threads=1, only=[name])[name]


def simulate(experiment: Experiment, rng: np.random.Generator) -> Simulated:
    order = real_noise.orders(experiment.order, experiment.runs, rng)
    mask, betas = real_noise.noise(experiment.runs, rng, experiment.slices, experiment.shifted)
    features = np.eye(CATEGORIES)[CATEGORY] if experiment.model == "category" else rng.normal(size=(STIMULI, 8))
    features /= np.sqrt(features.var(axis=0).sum())
    layer = np.nonzero(mask)[2]
    signal = features @ rng.normal(size=(features.shape[1], (layer <= PLANTED_SLICES).sum()))
    betas[:, layer <= PLANTED_SLICES] += experiment.gain * signal[order.ravel()]
    trials = real_noise.trials(order, onsets=experiment.rows == "with onsets")
    trials = trials if experiment.rows == "in time" else trials.sort_values(["run", "stimulus"])
    patterns = Patterns.of(betas[trials.index], trials)
    models = {"model": pdist(features, "sqeuclidean"), "rival": pdist(rng.normal(size=(STIMULI, 8)), "sqeuclidean")}
    return Simulated(patterns, mask, Design(models, patterns.runs), layer < PLANTED_SLICES)


def null_rates(experiment: Experiment, maps: int, part: str = "total", draws: int = 200) -> tuple[float, float, float]:
    """Return the share of maps that get p-values and, among those, the rates per centre and per map."""
    rng = np.random.default_rng([experiment.runs, experiment.slices, len(experiment.order)])
    found = [simulate(experiment, rng).test(experiment.distance, draws, seed, part) for seed in range(maps)]
    given = [one for one in found if not one.withheld]
    if not given:
        return 0.0, np.nan, np.nan
    per_centre = np.mean([np.mean(one.p <= 0.05) for one in given])
    return len(given) / maps, float(per_centre), float(np.mean([np.nanmin(one.pfwe) <= 0.05 for one in given]))


def null_row(experiment: Experiment, maps: int) -> dict:
    row = {"Order": experiment.order, "Runs": experiment.runs, "Distance": experiment.distance, "Rows": experiment.rows}
    row |= {
        "Shifted": experiment.shifted,
        "Maps": maps,
        "Centres": int(real_noise.haxby()[0].sum()) * experiment.slices,
    }
    for part in ("total", "unique"):
        given, *rates = null_rates(experiment, maps, part)
        row |= {f"{part}: p given": round(given * maps)}
        row |= {f"{part}: {name}": rate for name, rate in zip(("per centre", "per map"), rates)}
    return row


def power_row(experiment: Experiment, maps: int) -> dict:
    """Compare the default with the correlation distance, and with Bonferroni's correction of the default statistic.

    Bonferroni's is given the true null: a curve with the statistic's mean, spread and skew in the rest of the brain.
    """
    rng, planted, null, ours, plain = np.random.default_rng(experiment.runs), [], [], [], []
    for seed in range(maps):
        data = simulate(experiment, rng)
        default, correlation = (data.test(distance, 1000, seed) for distance in ("auto", "correlation"))
        planted.append(default.z[data.planted])
        null.append(default.z[np.nonzero(data.mask)[2] > PLANTED_SLICES + 1])
        for shares, test in ((ours, default), (plain, correlation)):
            if not test.withheld:
                shares.append([np.mean(p[data.planted] <= 0.05) for p in (test.p, test.pfwe)])
    z = np.concatenate(null)
    z = z[np.isfinite(z)]
    threshold = pearson3.isf(0.05 / len(default.z), skew(z), z.mean(), z.std())
    row = {"Order": experiment.order, "Runs": experiment.runs, "Model": experiment.model, "Gain": experiment.gain}
    row |= dict(zip(["Per centre", "Family-wise"], np.mean(ours, axis=0)))
    row |= dict(zip(["Correlation: per centre", "Correlation: family-wise"], np.mean(plain or [[np.nan] * 2], axis=0)))
    return row | {"Bonferroni": np.mean(np.array(planted) >= threshold)}


NULLS = [Experiment("mini-blocks", runs) for runs in (2, 4, 6, 9, 12)]
NULLS += [Experiment("mini-blocks", 4, rows="sorted")]
NULLS += [Experiment(order, runs) for order in ("random", "fixed random") for runs in (2, 4, 12)]
NULLS += [Experiment("fixed", 2, rows="with onsets"), Experiment("fixed", 2), Experiment("fixed", 12)]
NULLS += [Experiment(order, 1, rows="with onsets") for order in ("mini-blocks", "random")]
NULLS += [Experiment(order, runs, "correlation") for order in ("mini-blocks", "random") for runs in (2, 9)]
NULLS += [Experiment("mini-blocks", 4, "correlation", "sorted"), Experiment("mini-blocks", 4, "crossnobis")]
NULLS += [
    Experiment(order, runs, rows="with onsets", shifted=False)
    for order in ("mini-blocks", "random", "fixed random")
    for runs in (4, 12)
]
LARGE_NULLS = [Experiment("mini-blocks", runs, slices=20) for runs in (2, 9)]
POWERS = [
    Experiment(order, runs, slices=WHOLE_BRAIN, gain=gain, model=model)
    for order, runs, model, gains in [
        ("random", 4, "category", (0.1, 0.2)),
        ("random", 4, "graded", (0.1, 0.2)),
        ("random", 9, "graded", (0.1,)),
        ("mini-blocks", 9, "category", (0.1, 0.2)),
    ]
    for gain in gains
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["nulls", "power"])
    parser.add_argument("--maps", type=int, help="for each row; by default 400 null maps, or 20 for power")
    arguments = parser.parse_args()
    with processes() as pool:
        if arguments.table == "nulls":
            maps = arguments.maps or 400
            jobs = [pool.submit(null_row, one, maps) for one in NULLS]
            jobs += [pool.submit(null_row, one, maps // 4) for one in LARGE_NULLS]
        else:
            jobs = [pool.submit(power_row, one, arguments.maps or 20) for one in POWERS]
        show("Share of p ≤ .05, in real noise with made-up events", [job.result() for job in jobs])
