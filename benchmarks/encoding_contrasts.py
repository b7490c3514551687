"""How often two regions differ in an encoding model's r, in real responses to words, beside the paired t-test."""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel, zscore

import voxlens
from harness import processes, real_data, show
from voxlens.encoding.result_files import Predictions
from voxlens.stats.contrasts import contrast

WORDS, VOXELS, FEATURES = 60, 40, 5
# The amplitude of a readout of the features in each region, in units of the responses' standard deviation.
CASES = {"No effect": (0, 0), "Equal effects": (0.3, 0.3), "Power: 0.3 against 0.2": (0.3, 0.2)}


def study(amplitudes: tuple[float, float], seed: int) -> dict[str, bool]:
    """The second region has the words in another order, so each region has luck of its own, which all people share."""
    rng, responses = np.random.default_rng(seed), {}
    features, orders = rng.normal(size=(WORDS, FEATURES)), (np.arange(WORDS), rng.permutation(WORDS))
    for number, path in enumerate(sorted(real_data("mitchell-words").glob("*.npy"))):
        real, regions = zscore(np.load(path)), []
        for order, amplitude in zip(orders, amplitudes):
            readout = features @ rng.normal(0, amplitude / np.sqrt(FEATURES), (FEATURES, VOXELS))
            regions.append(real[order][:, rng.permutation(real.shape[1])[:VOXELS]] + readout)
        responses[str(number)] = np.hstack(regions)
    is_first = np.arange(2 * VOXELS) < VOXELS
    with warnings.catch_warnings(action="ignore"):
        result = voxlens.encode(
            responses, {"a": features}, regions={"A": is_first, "B": ~is_first}, draws=200, seed=seed, threads=1
        )
    effects = Predictions(scores=result.files.tables["scores"], group=result.files.tables["group"]).load()
    each = effects.pivot_table("effect", "subject", "region")
    p = contrast(effects, "region", ["A", "B"], None, seed)["p"].iloc[0]
    return {"voxlens": p <= 0.05, "Paired t-test": ttest_rel(each["A"], each["B"]).pvalue <= 0.05}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    seeds = range(parser.parse_args().studies)
    with processes() as pool:
        rows = [
            {"Case": name, **pd.DataFrame(pool.map(partial(study, amplitudes), seeds)).mean()}
            for name, amplitudes in CASES.items()
        ]
    show(f"The share with p ≤ .05 in {len(seeds)} studies of nine people", rows)
