"""Run a decoder over the folds of a split."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from tqdm import tqdm

from voxlens.decoding.balance import are_unequal, balanced_accuracy
from voxlens.decoding.centring import centred, runs_are_balanced
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoded import Decoded
from voxlens.decoding.decoder import Decoder, Effort, Relabellings, Tested
from voxlens.decoding.folds import Fold, Split
from voxlens.decoding.pairwise import pairwise
from voxlens.decoding.predictions import tested_trials
from voxlens.decoding.regression import regress
from voxlens.decoding.sample import Sample
from voxlens.parallel import blocks, in_threads
from voxlens.types import Array, Facts


def cross_validate(
    sample: Sample,
    split: Split,
    settings: Decoder,
    refits: int = 0,
    seed: int = 0,
    threads: int | None = None,
    checkpoints: Checkpoints | None = None,
    null_seed: int | None = None,
) -> Decoded:
    """Predict every test trial, and refit the decoder to `refits` permutations, or to a few if that is slow.

    The permutations follow `null_seed` if one is given, so that people and regions can share them.
    """
    decoder, is_centred = settings, is_to_be_centred(sample, split, settings)
    sample = centred(sample) if is_centred else sample
    count = 0 if split.withheld or split.crossed else decoder.refits(refits, len(sample.trials), len(sample.subjects))
    orders = split.orders(count, seed if null_seed is None else null_seed)
    if sample.numeric:
        decoded = regress(sample, split, decoder, orders)
    else:
        decoded = _classify(sample, split, decoder, orders, Effort(seed, threads, checkpoints or Checkpoints()))
    predictions = decoded.predictions.assign(refits_asked=refits)
    about: Facts = {"calibration": _calibration_runs(sample, split), "procedure": procedure(sample, split)}
    about["sharing"] = split.sharing
    return replace(decoded, predictions=predictions, centred=is_centred, simulated=sample.simulated, **about)


def procedure(sample: Sample, split: Split) -> Facts:
    """Record what the methods text must say of a cross-validation, and the config cannot tell."""
    return {
        "classes": 0 if sample.numeric else len(sample.classes),
        "unequal": not sample.numeric and are_unequal(sample.labels),
        "folds": len(split.folds),
        "safeguards": list(split.safeguards),
    }


def is_to_be_centred(sample: Sample, split: Split, decoder: Decoder) -> bool:
    return split.may_centre and (runs_are_balanced(sample) if decoder.centring == "auto" else decoder.centring)


def _classify(sample: Sample, split: Split, decoder: Decoder, orders: Array, effort: Effort) -> Decoded:
    batches, fits, hits = [], [], []
    is_slow = decoder.is_slow(len(sample.trials), len(sample.subjects))
    for number, (fold, tested) in enumerate(zip(split.folds, decoder.test(sample, split.folds, effort))):
        batches = relabellings(split, orders, 1 if is_slow else tested.batch)
        work, label = partial(refit_hits, sample, fold, tested), f"permutations, fold {number + 1}"
        if is_slow:  # Such a fit keeps the threads busy, and several would multiply the memory.
            hits.append([work(batch) for batch in tqdm(batches, label, delay=30)])
        elif len(batches) <= len(orders):
            hits.append(list(map(work, batches)))
        else:
            hits.append(list(in_threads(work, batches, effort.threads, label)))
        fits.append(tested.without_refit())

    predictions, pairs, score = _predictions(sample, split, fits)
    nulls = []
    if batches:
        correct = np.hstack([np.vstack(parts) for parts in hits]).reshape(*orders.shape[:2], -1)
        nulls = balanced_accuracy(sample.labels[orders[..., split.tested]], correct).tolist()
    curve = _mean_curve([point for fit in fits for point in fit.curve])
    variants = sorted({fit.variant for fit in fits})
    devices = sorted({fit.device for fit in fits if fit.device})
    return Decoded(predictions, score, nulls, pairs, curve, decoder.training_steps, variants=variants, devices=devices)


def relabellings(split: Split, orders: Array, size: int) -> list[Relabellings]:
    """Cut (nulls, count, trials) permutations into batches."""
    return [
        Relabellings(drawn[part], keeps_stimuli=split.by_stimulus and not way)
        for way, drawn in enumerate(orders)
        for part in blocks(len(drawn), size)
    ]


def refit_hits(sample: Sample, fold: Fold, tested: Tested, batch: Relabellings) -> Array:
    """Mark the test trials that each refit gets right: (labellings, test trials)."""
    return predicted(sample, fold, tested.refit(batch)) == sample.labels[batch.orders[:, fold.test]]


def predicted(sample: Sample, fold: Fold, scores: Array) -> Array:
    return np.where(sample.possible[fold.test], scores, -np.inf).argmax(axis=-1)


def _mean_curve(points: Sequence[tuple[int, float]]) -> list[tuple[int, float]]:
    steps = sorted({step for step, _ in points})
    return [(step, float(np.mean([value for at, value in points if at == step]))) for step in steps]


def _calibration_runs(sample: Sample, split: Split) -> dict[str, str]:
    tables = [sample.trials.iloc[fold.calibration] for fold in split.folds if len(fold.calibration)]
    return {trials["subject"].iloc[0]: ", ".join(trials["run"].unique()) for trials in tables}


def _predictions(sample: Sample, split: Split, fits: list[Tested]) -> tuple[pd.DataFrame, pd.DataFrame, float]:
    """Return the table of predictions, that of pairs of classes, and the balanced accuracy."""
    trainings = [(number, repeat) for number, fit in enumerate(fits) for repeat in range(len(fit.scores))]
    tests = [split.folds[number].test for number, _ in trainings]
    rows, training = np.concatenate(tests), np.repeat(np.arange(len(tests)), list(map(len, tests)))
    folds, repeats = np.array(trainings)[training].T
    scores, true = np.vstack([scores for fit in fits for scores in fit.scores]), sample.labels[rows]
    ranking = np.argsort(np.where(sample.possible[rows], -scores, np.inf), axis=1, kind="stable")
    columns = {
        "predicted": sample.classes[ranking[:, 0]],
        "rank": (ranking == true[:, None]).argmax(axis=1) + 1,
        "chance": 1 / sample.possible[rows].sum(axis=1),
        "repeat": repeats + 1,
    }
    for name in ("voxels", "chosen"):
        if getattr(fits[0], name) is not None:
            columns[name] = np.array([getattr(fit, name) for fit in fits])[folds]
    pairs = pairwise(scores, true, training, np.array(sample.subjects)[sample.people[rows]], sample.classes)
    return (
        tested_trials(sample, split, rows, folds, columns),
        pairs,
        float(balanced_accuracy(true, ranking[:, 0] == true)),
    )
