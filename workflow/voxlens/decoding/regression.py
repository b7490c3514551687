"""Predict a number, and score the predictions by their correlation with it."""

import numpy as np
import pandas as pd

from voxlens.decoding.decoded import Decoded
from voxlens.decoding.decoder import Decoder
from voxlens.decoding.folds import Split, draw_orders
from voxlens.decoding.linear.ridge import hat
from voxlens.decoding.predictions import tested_trials, trades_of, withheld
from voxlens.decoding.preparation import prepared_fold
from voxlens.decoding.sample import Sample
from voxlens.decoding.significance import UNTESTED, Significance
from voxlens.errors import InputError
from voxlens.means import group_means
from voxlens.stats.intervals import Z
from voxlens.stats.pvalues import permutation_p, strictest
from voxlens.types import Array, Facts


def penalty_of(decoder: Decoder) -> float:
    if not decoder.ridge_penalty:
        raise InputError(
            f"The target holds numbers, and this {decoder.kind} decoder only classifies. Use `auto` or a plain "
            "`ridge`, "
            "or set `predict: classes`."
        )
    return decoder.ridge_penalty


def regress(sample: Sample, split: Split, decoder: Decoder, orders: Array) -> Decoded:
    """Fit to the true values, and to each of (nulls, count, trials) permutations of them."""
    targets, outputs = labellings(sample.values, orders), []
    for fold in split.folds:
        matrix, known = hat(*prepared_fold(sample, fold), penalty_of(decoder)), targets[:, fold.train]
        mean = known.mean(axis=1, keepdims=True)
        outputs.append((known - mean) @ matrix.T + mean)
    predicted, rows = np.hstack(outputs), split.tested
    scores = correlation(predicted, targets[:, rows], cells_of(sample, split))
    columns = {"predicted": predicted[0], "repeat": 1, "voxels": sample.responses.shape[1]}
    nulls = scores[1:].reshape(orders.shape[:2]).tolist() if orders.size else []
    return Decoded(tested_trials(sample, split, rows, _fold_numbers(split), columns), float(scores[0]), nulls)


def labellings(labels: Array, orders: Array) -> Array:
    """Return the true labels, then those of each permutation: (1 + nulls × count, trials)."""
    return np.vstack([labels, labels[orders].reshape(-1, len(labels))])


def _fold_numbers(split: Split) -> Array:
    return np.repeat(np.arange(len(split.folds)), [len(fold.test) for fold in split.folds])


def cells_of(sample: Sample, split: Split) -> Array:
    """Number the tested trials by their fold and subject."""
    return np.unique(_fold_numbers(split) * len(sample.subjects) + sample.people[split.tested], return_inverse=True)[1]


def within_cells(values: Array, cells: Array) -> Array:
    """Centre (labellings, trials) values within each fold and subject.

    A fold with high values leaves a low mean to train on, which across folds would read as a negative correlation.
    """
    return values - group_means(values.T, cells, cells.max() + 1)[cells].T


def correlation(predicted: Array, true: Array, cells: Array) -> Array:
    predicted, true = within_cells(predicted, cells), within_cells(true, cells)
    lengths = np.linalg.norm(predicted, axis=1) * np.linalg.norm(true, axis=1)
    return (predicted * true).sum(axis=1) / np.maximum(lengths, 1e-30)


def assess_numbers(predictions: pd.DataFrame, refits: Array, count: int, seed: int) -> tuple[Facts, Significance]:
    """Summarise predictions. Without (nulls, count) `refits`, permutations of the held-out values give p."""
    true, predicted = (predictions[name].to_numpy(float)[None] for name in ("true", "predicted"))
    cells = predictions.groupby(["fold", "subject"]).ngroup().to_numpy()
    r, tested = float(correlation(predicted, true, cells)[0]), UNTESTED
    if not withheld(predictions) and (count or refits.size):
        drawn = true[0][draw_orders(trades_of(predictions), refits.shape[1] or count, seed)]
        nulls = refits if refits.size else np.array([correlation(predicted, values, cells) for values in drawn])
        floor = max(permutation_p(1, (values == true).all(axis=1)) for values in drawn)
        p = max(permutation_p(r, strictest(r, nulls)), floor)
        tested = Significance("refit" if refits.size else "held-out", p, floor, nulls)
    # Fisher's interval, with the null's spread where that is wider than for independent items.
    freedom = max(predictions["item"].nunique() - (cells.max() + 1) - 2, 1)
    half = Z * max(freedom**-0.5, tested.nulls.std(axis=1).max() if tested.test else 0)
    low, high = np.tanh(np.arctanh(np.clip(r, -0.999999, 0.999999)) + np.array([-half, half]))
    errors, spread = (np.square(within_cells(values, cells)).sum() for values in (predicted - true, true))
    n_test = len(predictions.drop_duplicates(["subject", "trial"]))
    return {
        "r": r,
        "r2": 1 - errors / max(spread, 1e-30),
        "chance": 0.0,
        "n_test": n_test,
        "ci_low": low,
        "ci_high": high,
    }, tested
