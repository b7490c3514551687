"""Accuracy, with an interval and a p-value that respect how the trials were collected."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from voxlens.decoding.balance import balanced_accuracy
from voxlens.decoding.decoder import FEW_REFITS
from voxlens.decoding.predictions import are_numbers, inflated, withheld
from voxlens.decoding.regression import assess_numbers
from voxlens.decoding.significance import Significance, significance
from voxlens.stats.intervals import Z, agreeing, bootstrap, wilson
from voxlens.types import Array, Facts


def score(predictions: pd.DataFrame, null: Sequence[float] = (), count: int = 200, seed: int = 0) -> Facts:
    """Summarise predictions. `chance`, the interval and p are those of `balanced`, the mean accuracy over classes.

    Without a `null` from refitting, `count` permutations of the held-out labels give p.
    """
    return assess(predictions, [null], count, seed)[0]


def assess(
    predictions: pd.DataFrame, nulls: Sequence[Sequence[float]], count: int, seed: int
) -> tuple[Facts, Significance]:
    """Return `score`'s summary and its test, given the refits' scores under each way to permute."""
    refits, numeric = np.array(nulls, float, ndmin=2), are_numbers(predictions)
    if count and not refits.size and inflated(predictions):  # Only refits show how much the design alone can score.
        predictions = predictions.assign(withheld=withheld(predictions) or inflated(predictions))
    scores, tested = (assess_numbers if numeric else _assess_classes)(predictions, refits, count, seed)
    scores |= {"p": tested.p, "smallest_p": tested.smallest_p, "test": tested.test}
    scores |= {"withheld": withheld(predictions), "inflated": inflated(predictions)}
    return scores | {"ci_low": agreeing_low(scores, scores["r" if numeric else "balanced"], numeric)}, tested


def agreeing_low(row: Facts, value: float, numeric: bool) -> float:
    """Return the lower end of a row's interval, which lies above chance exactly where its p is at most .05."""
    above = row["ci_low"] - row["chance"]
    moved = float(agreeing(above, value - row["chance"], row["p"], row["smallest_p"]))
    return row["ci_low"] if moved == above else max(row["chance"] + moved, -1 if numeric else 0)


def _assess_classes(predictions: pd.DataFrame, refits: Array, count: int, seed: int) -> tuple[Facts, Significance]:
    rng = np.random.default_rng(seed)
    correct, true = predictions["rank"].to_numpy() == 1, pd.factorize(predictions["true"])[0]
    sizes = predictions.drop_duplicates(["subject", "trial"])["true"].value_counts().to_numpy()
    balanced, tested = float(balanced_accuracy(true, correct)), significance(predictions, refits, count, seed)
    # The bootstrap shrinks to a point when all units score alike, and is blind to the dependence between folds.
    trials = len(sizes) / np.mean(1 / sizes)  # So many, in equal classes, would be as precise.
    floor = wilson(balanced, trials, max(_reach(null, trials) for null in tested.nulls))
    bounds = np.array([bootstrap(correct, true, predictions["unit"].to_numpy(), rng), floor])
    return {
        "top1": correct.mean(),
        "top3": np.mean(predictions["rank"].to_numpy() <= 3),
        "balanced": balanced,
        "chance": round(float(balanced_accuracy(true, predictions["chance"].to_numpy())), 12),
        "n_test": sizes.sum(),
        "ci_low": max(bounds[:, 0].min(), 0),
        "ci_high": min(bounds[:, 1].max(), 1),
    }, tested


def _reach(null: Array, trials: float) -> float:
    """Count the binomial standard errors in half a 95% interval, given how much more the null accuracies vary."""
    if len(null) < FEW_REFITS or not 0 < null.mean() < 1:
        return Z
    excess = null.std(ddof=1) / np.sqrt(null.mean() * (1 - null.mean()) / trials)
    return max(stdtrit(len(null) - 1, 0.975) * excess, Z)


def difference(predictions: pd.DataFrame, baseline: pd.DataFrame, seed: int = 0) -> Facts:
    """Compare two decoders' balanced accuracy on the trials that both were tested on, in the same folds."""
    keys = ["fold", "subject", "trial", "unit", "true"]
    first, second = (
        table.assign(hit=table["rank"] == 1).groupby(keys)["hit"].mean() for table in (predictions, baseline)
    )
    paired = (first - second).dropna()
    true, units = pd.factorize(paired.index.get_level_values("true"))[0], paired.index.get_level_values("unit")
    low, high = bootstrap(paired.to_numpy(), true, units, np.random.default_rng(seed))
    return {
        "difference": paired.groupby(true).mean().mean(),
        "ci_low": max(low, -1),
        "ci_high": min(high, 1),
        "n_test": len(paired),
    }
