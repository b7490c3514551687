"""Run a decoder over the folds of a split."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from voxlens.decoding.balance import balanced_accuracy
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoded import Decoded
from voxlens.decoding.decoder import Decoder, Effort, Relabelling
from voxlens.decoding.folds import Fold, Split
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import SHARED_NOISE
from voxlens.parallel import in_threads
from voxlens.stats.draws import permutations
from voxlens.stats.pvalues import strictest
from voxlens.types import Array


def cross_validate(
    sample: Sample,
    split: Split,
    settings: Decoder,
    refits: int = 0,
    seed: int = 0,
    threads: int | None = None,
    checkpoints: Checkpoints | None = None,
) -> Decoded:
    """Predict every test trial, and refit the decoder to `refits` permutations, or to a few if that is slow."""
    decoder, size = settings, (len(sample.labels), len(sample.subjects))
    if split.leaks and not decoder.can_refit:  # Only refits show how much a leak alone can score.
        split = replace(split, withheld=split.withheld or SHARED_NOISE)
    count = 0 if split.withheld else decoder.refits(refits, *size)
    relabellings = _relabellings(split, count, np.random.default_rng(seed))

    tables, hits = [], []
    curve: list[tuple[int, float]] = []
    effort = Effort(seed, threads, checkpoints or Checkpoints())
    for number, tested in enumerate(decoder.test(sample, split.folds, effort)):
        for repeat, scores in enumerate(tested.scores):
            table = _predictions(sample, split, number, scores).assign(repeat=repeat + 1)
            tables.append(table if tested.voxels is None else table.assign(voxels=tested.voxels))
        curve += tested.curve
        if count and tested.refit:
            work, label = _judge(sample, split.folds[number], tested.refit), f"permutations, fold {number + 1}"
            if decoder.is_slow(*size):  # Such a fit keeps the threads busy, and several would multiply the memory.
                hits.append([work(relabelling) for relabelling in tqdm(relabellings, label, delay=30)])
            else:
                hits.append(list(in_threads(work, relabellings, threads, label)))

    predictions = pd.concat(tables, ignore_index=True).assign(refits_asked=refits)
    null = _null(sample, split, predictions, relabellings, np.hstack(hits), count) if hits else []
    calibration = _calibration_runs(sample, split)
    return Decoded(predictions, null, _mean_curve(curve), decoder.training_steps, calibration, sample.simulated)


def _relabellings(split: Split, count: int, rng: np.random.Generator) -> list[Relabelling]:
    """Draw `count` for each null that the result must beat."""
    drawn = [Relabelling(order, split.by_stimulus) for order in permutations(split.items, split.blocks, count, rng)]
    if split.stretches is not None and split.scans is not None:
        drawn += map(Relabelling, permutations(split.stretches, split.scans, count, rng))
    return drawn


def _judge(sample: Sample, fold: Fold, refit: Callable[[Relabelling], Array]) -> Callable[[Relabelling], Array]:
    """Return a function that marks the test trials which a refit gets right."""

    def hits(relabelling: Relabelling) -> Array:
        scores = np.where(sample.possible[fold.test], refit(relabelling), -np.inf)
        return scores.argmax(axis=1) == sample.labels[relabelling.order][fold.test]

    return hits


def _null(
    sample: Sample, split: Split, predictions: pd.DataFrame, drawn: list[Relabelling], hits: Array, count: int
) -> list[float]:
    """Return the accuracies under the strictest null, from (relabellings, tested trials) hits."""
    tested = np.concatenate([fold.test for fold in split.folds])
    nulls = [balanced_accuracy(sample.labels[one.order][tested], correct) for one, correct in zip(drawn, hits)]
    accuracy = balanced_accuracy(sample.labels[tested], predictions["rank"].to_numpy() == 1)
    return list(strictest(accuracy, np.reshape(nulls, (-1, count))))


def _mean_curve(points: Sequence[tuple[int, float]]) -> list[tuple[int, float]]:
    steps = sorted({step for step, _ in points})
    return [(step, float(np.mean([value for at, value in points if at == step]))) for step in steps]


def _calibration_runs(sample: Sample, split: Split) -> dict[str, str]:
    tables = [sample.trials.iloc[fold.calibration] for fold in split.folds if len(fold.calibration)]
    return {trials["subject"].iloc[0]: ", ".join(trials["run"].unique()) for trials in tables}


def _predictions(sample: Sample, split: Split, number: int, scores: Array) -> pd.DataFrame:
    test = split.folds[number].test
    ranking = np.argsort(np.where(sample.possible[test], -scores, np.inf), axis=1, kind="stable")
    columns = {
        "predicted": sample.classes[ranking[:, 0]],
        "rank": (ranking == sample.labels[test, None]).argmax(axis=1) + 1,
        "chance": 1 / sample.possible[test].sum(axis=1),
        "fold": number + 1,
        "unit": split.units[test],
        "item": split.items[test],
        "block": split.blocks[test],
        "withheld": split.withheld or "",
    }
    if split.stretches is not None and split.scans is not None:
        columns |= {"second_item": split.stretches[test], "second_block": split.scans[test]}
    return sample.trials.iloc[test].rename(columns={"label": "true"}).assign(**columns)
