"""Accuracy, with an interval and a p-value that respect how the trials were collected."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from voxlens.decoding import FEW_REFITS
from voxlens.decoding.significance import significance
from voxlens.types import Array, Settings

RESAMPLES = 2000
Z = 1.959964


def score(predictions: pd.DataFrame, null: Sequence[float] = (), count: int = 200, seed: int = 0) -> Settings:
    """Summarise predictions. Without a `null` from refitting, `count` permutations of the held-out labels give p."""
    rng = np.random.default_rng(seed)
    correct = predictions["rank"] == 1
    trials = predictions.drop_duplicates(["subject", "trial"])
    top1, tested = correct.mean(), significance(predictions, np.asarray(null), count, rng)
    # The bootstrap shrinks to a point when all units score alike, and is blind to the dependence between folds.
    floor = wilson(top1, len(trials), _reach(tested.null, len(trials)))
    bounds = np.array([interval(correct.to_numpy(), predictions["unit"].to_numpy(), rng), floor])
    return {
        "top1": top1,
        "top3": (predictions["rank"] <= 3).mean(),
        "balanced": correct.groupby(predictions["true"]).mean().mean(),
        "chance": predictions["chance"].mean(),
        "n_test": len(trials),
        "ci_low": max(bounds[:, 0].min(), 0),
        "ci_high": min(bounds[:, 1].max(), 1),
        "p": tested.p,
        "smallest_p": tested.smallest_p,
        "test": tested.test,
    }


def _reach(null: Array, trials: int) -> float:
    """Count the binomial standard errors in half a 95% interval, given how much more the null accuracies vary."""
    if len(null) < FEW_REFITS or not 0 < null.mean() < 1:
        return Z
    excess = null.std(ddof=1) / np.sqrt(null.mean() * (1 - null.mean()) / trials)
    return max(stdtrit(len(null) - 1, 0.975) * excess, Z)


def interval(values: Array, units: Array, rng: np.random.Generator) -> tuple[float, float]:
    """A 95% interval of the mean from resampling whole units, expanded for few units (Hesterberg 2015)."""
    units = np.unique(units, return_inverse=True)[1]
    sums, sizes = np.bincount(units, values), np.bincount(units)
    if (count := len(sums)) < 2:
        return -np.inf, np.inf
    chosen = rng.integers(count, size=(RESAMPLES, count))
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    low, high = np.quantile(sums[chosen].sum(axis=1) / sizes[chosen].sum(axis=1), [tail, 1 - tail])
    return low, high


def wilson(share: float, count: int, z: float = Z) -> tuple[float, float]:
    centre, half = share + z**2 / (2 * count), z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return (centre - half) / (1 + z**2 / count), (centre + half) / (1 + z**2 / count)


def difference(predictions: pd.DataFrame, baseline: pd.DataFrame, seed: int = 0) -> Settings:
    """Compare two decoders on the trials that both were tested on, in the same folds."""
    keys = ["fold", "subject", "trial", "unit"]
    first, second = (
        table.assign(hit=table["rank"] == 1).groupby(keys)["hit"].mean() for table in (predictions, baseline)
    )
    paired = (first - second).dropna()
    low, high = interval(paired.to_numpy(), paired.index.get_level_values("unit"), np.random.default_rng(seed))
    return {"difference": paired.mean(), "ci_low": max(low, -1), "ci_high": min(high, 1), "n_test": len(paired)}
