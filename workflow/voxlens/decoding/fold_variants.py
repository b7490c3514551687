"""Adapt a scheme's folds and null to a cross-decoding, or to a numeric target."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voxlens.decoding.folds import Fold, Rotation, Split, Trade
from voxlens.decoding.stretches import drifts
from voxlens.errors import InputError
from voxlens.stats.draws import block_members
from voxlens.types import Array


def crossed(split: Split, trials: pd.DataFrame, tested_side: int) -> Split:
    """Keep each fold's training to one side, and its test to the other.

    Each side may have a code of its own, and two unrelated codes agree by luck in all trials alike. So the result must
    also beat a null in which the tested side's classes trade their names as wholes.
    """
    is_tested, folds = trials["side"].to_numpy() == tested_side, []
    for fold in split.folds:
        kept = ~is_tested[fold.train]
        if is_tested[fold.test].any():
            folds.append(Fold(fold.train[kept], fold.test[is_tested[fold.test]], fold.groups[kept], fold.calibration))
    if not folds:
        raise InputError("One side of the cross-decoding has no labelled trial to test. Check `train` and `test`.")
    classes = np.unique(trials["label"].to_numpy(str), return_inverse=True)[1]
    return replace(split, folds=folds, second=Trade(classes, np.zeros_like(classes)), crossed=True)


def for_numbers(split: Split, trials: pd.DataFrame, scans: Array) -> Split:
    """Refuse folds with nothing to correlate, and add a second null for values that drift in time, as noise does."""
    if all(trials.iloc[fold.test].groupby("subject")["label"].nunique().max() < 2 for fold in split.folds):
        raise InputError(
            "The target never varies among the trials of a subject that are tested together, so no prediction of it "
            "can be scored. Use another split or target."
        )
    values, positions = trials["label"].to_numpy(), np.asarray(trials.get("position", -1))
    times = np.where(positions < 0, np.arange(len(values)), positions)  # The table's order is the best guess.
    runs = [values[rows[np.argsort(times[rows], kind="stable")]] for rows in block_members(scans)]
    return (
        replace(split, second=Rotation(times, scans), safeguards=(*split.safeguards, "rotations"))
        if drifts(runs)
        else split
    )
