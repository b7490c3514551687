"""Adapt a scheme's folds and null to a cross-decoding, a numeric target, or an order that runs share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voxlens.decoding.class_blocks import drifts, once_each
from voxlens.decoding.folds import Fold, InverseRenaming, OnePermutation, Renaming, Rotation, Split
from voxlens.decoding.sample import is_numeric
from voxlens.decoding.splits.positions import (
    NOTABLE_SHARE,
    ONE_ORDER,
    blocks_keep_positions,
    drift_keeps_positions,
    has_positions,
    keeps_positions,
    keeps_positions_across,
)
from voxlens.errors import InputError
from voxlens.stats.draws import block_members
from voxlens.types import Array

SHARED_TRIALS = "the two sides share a condition, which is recognised whether or not the others generalise"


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
    renaming = Renaming if tested_side else InverseRenaming
    split = replace(split, folds=folds, second=renaming(classes, np.zeros_like(classes)), crossed=True)
    if len(once_each(trials)) == len(trials):
        return split
    scans = trials.groupby(["subject", "run"]).ngroup().to_numpy()
    if any(np.intersect1d(scans[fold.train], scans[fold.test]).size for fold in folds):
        raise InputError(
            "`train` and `test` share trials, which needs a split that holds out whole runs. "
            "Use `runs`, `pooled` or `subjects`."
        )
    return replace(split, withheld=SHARED_TRIALS, inflated=SHARED_TRIALS)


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


def for_one_order(split: Split, trials: pd.DataFrame, scans: Array, tests_new_people: bool) -> Split:
    """Where labels keep their positions, add a null that keeps them too, or withhold the p-value if none can."""
    if not has_positions(trials):
        return split
    trials = once_each(trials)  # Only a cross-decoding has any twice, and it gets no further null here.
    people = [table for _, table in trials.groupby("subject")]
    # Blocks and drifts are no random order, so no permutation stands for them. A new person shares no response to
    # position but the common one. Otherwise a few people with one order suffice.
    if not is_numeric(trials) or "rotations" in split.safeguards:
        keeps = drift_keeps_positions if is_numeric(trials) else blocks_keep_positions
        if np.mean(list(map(keeps, [trials] if tests_new_people else people))) > NOTABLE_SHARE:
            return replace(split, withheld=ONE_ORDER, inflated=ONE_ORDER)
    if {"class blocks", "rotations"} & set(split.safeguards):
        return split
    if not (keeps_positions(trials) or np.mean(list(map(keeps_positions, people))) > NOTABLE_SHARE):
        return split
    if split.crossed:
        # Only test labels are permuted, which cannot mimic an order that training shares. An order that belongs to
        # one side acts as a code of that side's own, which the renaming of classes allows for.
        is_shared = keeps_positions_across(trials, "side")
        return replace(split, withheld=ONE_ORDER, inflated=ONE_ORDER) if is_shared else split
    held_out = "stimulus" if split.by_stimulus else "subject" if tests_new_people else "run"
    is_inflated = keeps_positions_across(trials, held_out)
    if split.by_stimulus and not is_inflated:
        return split  # Each stimulus takes its positions along when it trades its label.
    # Trials that start together share a position, and each needs a place of its own in the permutation.
    rank = trials.groupby([scans, "position"]).cumcount().to_numpy()
    places = trials["position"].to_numpy() + rank * (trials["position"].max() + 1)
    return replace(
        split,
        second=OnePermutation(places, scans),
        inflated=split.inflated or (ONE_ORDER if is_inflated else None),
        safeguards=(*split.safeguards, "one order"),
    )
