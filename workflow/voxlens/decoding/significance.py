"""Is an accuracy above chance? Three tests, which refit the decoder for every permutation, for a few, or for none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from voxlens.decoding.balance import balanced_accuracy
from voxlens.decoding.folds import Split, draw_orders
from voxlens.decoding.predictions import trades_of, withheld
from voxlens.stats.pvalues import permutation_p, strictest
from voxlens.types import Array

# Folds train on each other's test trials, so each pair of folds counts its chance agreement about twice.
FOLD_DEPENDENCE = np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Significance:
    test: str | None
    p: float
    smallest_p: float
    nulls: Array  # Scores under permuted labels, (nulls, count): a row for each way to permute them.
    unfloored_p: float = np.nan  # What a correction starts from, where p came from a t-test.


UNTESTED = Significance(None, np.nan, np.nan, np.empty((1, 0)))


def significance(predictions: pd.DataFrame, refits: Array, count: int, seed: int) -> Significance:
    """Test predictions against (nulls, count) accuracies of refits or, without any, against `count` permutations."""
    if withheld(predictions) or not (count or refits.size):
        return UNTESTED
    classes, true = np.unique(predictions["true"].to_numpy(str), return_inverse=True)
    accuracy = float(balanced_accuracy(true, predictions["rank"].to_numpy() == 1))
    asked = int(predictions["refits_asked"].iloc[0]) if "refits_asked" in predictions else refits.shape[1]
    labellings = true[draw_orders(trades_of(predictions), max(asked, refits.shape[1]) if refits.size else count, seed)]
    if not refits.size:
        predicted = pd.Index(classes).get_indexer(predictions["predicted"])
        nulls, perfect = (_held_out(predictions, labellings, answers) for answers in (predicted, true))
        test, p, floor = (
            "held-out",
            permutation_p(accuracy, strictest(accuracy, nulls)),
            permutation_p(1, strictest(1, perfect)),
        )
    else:
        nulls, null, floor = refits, strictest(accuracy, refits), _smallest_p(true, labellings)
        if len(null) < asked:
            test, p = "refit-t", student_p(accuracy, null, np.mean(1 / np.bincount(true)) / len(classes))
        else:
            test, p = "refit", permutation_p(accuracy, null)
    # The floor is itself estimated from permutations, so a p can fall under it by luck.
    return Significance(test, max(p, floor), floor, nulls, p)


def _held_out(predictions: pd.DataFrame, labellings: Array, predicted: Array) -> Array:
    """Score fixed predictions against (nulls, count, rows) permuted labels."""
    scores = balanced_accuracy(labellings, labellings == predicted)
    if predictions["fold"].nunique() == 1 or np.any(predictions.get("crossed", False)):
        return scores  # No test label trained the decoder, so this null is exact.
    centres = scores.mean(axis=1, keepdims=True)
    return centres + FOLD_DEPENDENCE * (scores - centres)


def student_p(accuracy: float, null: Array, step: float = 1e-9) -> float:
    """The chance that one more draw of a normal null reaches this accuracy, which moves by `step` with each trial."""
    spread = max(null.std(ddof=1), step) * np.sqrt(1 + 1 / len(null))
    return stdtr(len(null) - 1, (null.mean() - accuracy + step / 2) / spread)


def smallest_p(labels: Array, split: Split, orders: Array) -> float:
    """Return the p-value of a perfect decoder under (nulls, count, trials) permutations of a sample's labels."""
    names_matter = split.crossed or labels.dtype.kind == "f"
    return _smallest_p(labels[split.tested], labels[orders[..., split.tested]], names_matter)


def _smallest_p(true: Array, labellings: Array, names_matter: bool = False) -> float:
    """Count the labellings that equal the true one. A refit does as well on the true classes under other names."""
    _, first, class_of = np.unique(true, return_index=True, return_inverse=True)
    same = (labellings == (true if names_matter else labellings[..., first[class_of]])).all(axis=-1)
    return max(permutation_p(1, row) for row in same)
