"""Is an accuracy above chance? Three tests, which refit the decoder for every permutation, for a few, or for none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from voxlens.decoding import FEW_REFITS
from voxlens.decoding.splits import permutations
from voxlens.types import Array

# Folds train on each other's test trials, so each pair of folds counts its chance agreement about twice.
FOLD_DEPENDENCE = np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Significance:
    test: str | None
    p: float
    smallest_p: float
    null: Array  # Accuracies under permuted labels.


def significance(predictions: pd.DataFrame, refits: Array, count: int, rng: np.random.Generator) -> Significance:
    """Test predictions against the accuracies of refits or, without any, against `count` permutations."""
    top1 = np.mean(predictions["rank"] == 1)
    if len(refits) == FEW_REFITS < count:
        floor = _smallest_refit_p(predictions, count, rng)
        return Significance("refit-t", max(_student(top1, refits, 1 / len(predictions)), floor), floor, refits)
    if len(refits):
        floor = _smallest_refit_p(predictions, len(refits), rng)
        return Significance("refit", permutation_p(top1, refits), floor, refits)
    if not count:
        return Significance(None, np.nan, np.nan, refits)
    null = held_out_null(predictions, count, rng)
    perfect = held_out_null(predictions.assign(predicted=predictions["true"]), count, rng)
    return Significance("held-out", permutation_p(top1, null), permutation_p(1, perfect), null)


def held_out_null(predictions: pd.DataFrame, count: int, rng: np.random.Generator) -> Array:
    """Score fixed predictions against permuted labels, and widen the result if there are folds to depend."""
    true, classes = pd.factorize(predictions["true"])
    predicted = classes.get_indexer(predictions["predicted"])
    null = (true[_orders(predictions, count, rng)] == predicted).mean(axis=1)
    return null.mean() + (FOLD_DEPENDENCE if predictions["fold"].nunique() > 1 else 1) * (null - null.mean())


def _orders(predictions: pd.DataFrame, count: int, rng: np.random.Generator) -> Array:
    return permutations(predictions["item"].to_numpy(), predictions["block"].to_numpy(), count, rng)


def permutation_p(accuracy: float, null: Array) -> float:
    """The share of permutations, the true labelling among them, that do at least this well."""
    return (1 + np.sum(null >= accuracy - 1e-9)) / (1 + len(null))


def _student(accuracy: float, null: Array, step: float) -> float:
    """The chance that one more draw of a normal null reaches this accuracy, which moves by `step` with each trial."""
    spread = max(null.std(ddof=1), step) * np.sqrt(1 + 1 / len(null))
    return stdtr(len(null) - 1, (null.mean() - accuracy + step / 2) / spread)


def _smallest_refit_p(predictions: pd.DataFrame, count: int, rng: np.random.Generator) -> float:
    """Estimate the p-value of a perfect decoder, whose refit does as well on the true classes under other names."""
    _, first, true = np.unique(predictions["true"].to_numpy(str), return_index=True, return_inverse=True)
    labels = true[_orders(predictions, count, rng)]
    return permutation_p(1, (labels == labels[:, first[true]]).all(axis=1))
