"""Run a decoder over the folds of a split."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from voxlens import limits
from voxlens.decoding import DECODERS, FEW_REFITS, LINEAR, slow_to_refit
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.preparation import fit_transforms, prepared
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import Split, permutations
from voxlens.parallel import in_threads
from voxlens.seeds import derive_seed
from voxlens.types import Array, Settings


@dataclass(frozen=True, eq=False)
class Decoded:
    predictions: pd.DataFrame  # One row for each test trial of each fold and repeat.
    null: list[float] = field(default_factory=list)  # Accuracies after refitting to permuted labels.
    curve: list[tuple[int, float]] = field(default_factory=list)  # A network's test accuracy by step.


def cross_validate(
    sample: Sample,
    split: Split,
    settings: Settings,
    refits: int = 0,
    seed: int = 0,
    threads: int | None = None,
    checkpoints: Checkpoints | None = None,
) -> Decoded:
    """Predict every test trial, and refit a linear decoder to `refits` permutations, or to a few if that is slow."""
    if settings["kind"] == "cnn":
        return _network(sample, split, settings, seed, threads, checkpoints)
    limits.refuse_above(limits.LINEAR_TRIALS, len(sample.labels), "The analysis", "trials", "Use fewer subjects.")
    return _linear(sample, split, settings, refits, seed, threads)


def _linear(sample: Sample, split: Split, settings: Settings, refits: int, seed: int, threads: int | None) -> Decoded:
    stimuli = pd.factorize(sample.trials["stimulus"].str.casefold())[0]
    aligned = settings["align"] and sample.trials["subject"].nunique() > 1
    slow = slow_to_refit(len(stimuli), aligned)
    refits = min(refits, FEW_REFITS) if slow else refits
    orders = list(permutations(split.items, split.blocks, refits, np.random.default_rng(seed)))
    whole_stimuli = len(set(split.items)) < len(split.items)
    linear, tables, hits = import_module(LINEAR), [], np.zeros(refits)
    for number, fold in enumerate(split.folds):
        ready = linear.LinearFold(sample, fold, settings)
        model = ready.fit(sample.labels, stimuli)
        table = _table(sample, split, number, ready.scores(model))
        tables.append(table.assign(voxels=len(model.span.voxels)))

        def refit(order: Array, ready: Any = ready) -> int:
            # Stability and alignment look at stimuli, so where single trials trade labels they trade stimuli too.
            labels = sample.labels[order]
            if aligned:
                trials = sample.trials.assign(stimulus=sample.trials["stimulus"].to_numpy()[order])
                ready = linear.LinearFold(replace(sample, trials=trials), ready.fold, settings)
            scores = ready.scores(ready.fit(labels, stimuli if whole_stimuli else stimuli[order]))
            return np.sum(scores.argmax(axis=1) == labels[ready.fold.test])

        # A large fit keeps the threads busy by itself, and several at once would multiply the memory.
        label = f"permutations, fold {number + 1}"
        hits += list(map(refit, tqdm(orders, label, delay=30)) if slow else in_threads(refit, orders, threads, label))
    predictions = pd.concat(tables, ignore_index=True)
    return Decoded(predictions, list(hits / len(predictions)))


def _network(
    sample: Sample, split: Split, settings: Settings, seed: int, threads: int | None, checkpoints: Checkpoints | None
) -> Decoded:
    trainer = import_module(DECODERS["cnn"]).Trainer(sample.mask, len(sample.classes), settings, threads)
    tables, points = [], []
    for number, fold in enumerate(split.folds):
        transforms = fit_transforms(sample, fold, settings)
        train, test = (prepared(sample, trials, transforms) for trials in (fold.train, fold.test))
        repeats = []
        for start in range(settings["initialisations"]):
            progress = trainer.train(train, test, sample.labels, fold, derive_seed(seed, number, start), checkpoints)
            repeats += progress.scores
            points += progress.curve
        tables += [_table(sample, split, number, np.array(scores), repeat) for repeat, scores in enumerate(repeats)]
    curve = pd.DataFrame(points, columns=["step", "top1"]).groupby("step")["top1"].mean()
    return Decoded(pd.concat(tables, ignore_index=True), curve=list(zip(curve.index.tolist(), curve.tolist())))


def _table(sample: Sample, split: Split, number: int, scores: Array, repeat: int = 0) -> pd.DataFrame:
    test = split.folds[number].test
    ranking = np.argsort(-scores, axis=1, kind="stable")
    return (
        sample.trials.iloc[test]
        .rename(columns={"label": "true"})
        .assign(
            predicted=sample.classes[ranking[:, 0]],
            rank=(ranking == sample.labels[test, None]).argmax(axis=1) + 1,
            chance=np.bincount(sample.labels).max() / len(sample.labels),  # Always answering the commonest class.
            fold=number + 1,
            repeat=repeat + 1,
            unit=split.units[test],
            item=split.items[test],
            block=split.blocks[test],
        )
    )
