"""Is an accuracy above chance? Three tests, which refit the decoder for every permutation, for a few, or for none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from voxlens.decoding.balance import balanced_accuracy
from voxlens.stats.draws import permutations
from voxlens.stats.pvalues import permutation_p, strictest
from voxlens.types import Array

# Folds train on each other's test trials, so each pair of folds counts its chance agreement about twice.
FOLD_DEPENDENCE = np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Significance:
    test: str | None
    p: float
    smallest_p: float
    null: Array  # Balanced accuracies under permuted labels.


def significance(predictions: pd.DataFrame, refits: Array, count: int, rng: np.random.Generator) -> Significance:
    """Test predictions against the accuracies of refits or, without any, against `count` permutations."""
    if withheld(predictions) or not (count or len(refits)):
        return Significance(None, np.nan, np.nan, refits)
    true = pd.factorize(predictions["true"])[0]
    accuracy = balanced_accuracy(true, predictions["rank"].to_numpy() == 1)
    asked = int(predictions["refits_asked"].iloc[0]) if "refits_asked" in predictions else len(refits)
    if not len(refits):
        test, (null, floor) = "held-out", _held_out(predictions, accuracy, count, rng)
        p = permutation_p(accuracy, null)
    elif len(refits) < asked:
        test, null, floor = "refit-t", refits, _smallest_refit_p(predictions, asked, rng)
        p = _student(accuracy, refits, np.mean(1 / np.bincount(true)) / (true.max() + 1))
    else:
        test, null, floor = "refit", refits, _smallest_refit_p(predictions, len(refits), rng)
        p = permutation_p(accuracy, refits)
    # The floor is itself estimated from permutations, so a p can fall under it by luck.
    return Significance(test, max(p, floor), floor, null)


def withheld(predictions: pd.DataFrame) -> str | None:
    """Return why the design supports no p-value, if it does not."""
    return next(iter(predictions.get("withheld", [])), "") or None


def _held_out(predictions: pd.DataFrame, accuracy: float, count: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Score fixed predictions against permuted labels. Returns that null, and the p-value of perfect predictions."""
    true, classes = pd.factorize(predictions["true"])
    labellings = [true[orders] for orders in _orders(predictions, count, rng)]
    widening = FOLD_DEPENDENCE if predictions["fold"].nunique() > 1 else 1

    def nulls(predicted: Array) -> Array:
        scores = np.array([[balanced_accuracy(row, row == predicted) for row in drawn] for drawn in labellings])
        centres = scores.mean(axis=1, keepdims=True)
        return centres + widening * (scores - centres)

    null = strictest(accuracy, nulls(classes.get_indexer(predictions["predicted"])))
    return null, permutation_p(1, strictest(1, nulls(true)))


def _orders(predictions: pd.DataFrame, count: int, rng: np.random.Generator) -> list[Array]:
    """Return (count, rows) positions for each way in which labels may trade places."""
    return [
        permutations(predictions[f"{way}item"].to_numpy(), predictions[f"{way}block"].to_numpy(), count, rng)
        for way in ("", "second_")
        if f"{way}item" in predictions
    ]


def _student(accuracy: float, null: Array, step: float) -> float:
    """The chance that one more draw of a normal null reaches this accuracy, which moves by `step` with each trial."""
    spread = max(null.std(ddof=1), step) * np.sqrt(1 + 1 / len(null))
    return stdtr(len(null) - 1, (null.mean() - accuracy + step / 2) / spread)


def _smallest_refit_p(predictions: pd.DataFrame, count: int, rng: np.random.Generator) -> float:
    """Estimate the p-value of a perfect decoder, whose refit does as well on the true classes under other names."""
    _, first, true = np.unique(predictions["true"].to_numpy(str), return_index=True, return_inverse=True)
    labellings = (true[orders] for orders in _orders(predictions, count, rng))
    return max(permutation_p(1, (labels == labels[:, first[true]]).all(axis=1)) for labels in labellings)
