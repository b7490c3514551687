"""Folds that somebody else made, such as a scikit-learn splitter, with a null that follows what they hold out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from voxlens.decoding.folds import Fold, Safeguard, Split, Trade
from voxlens.decoding.splits.schemes import SHARED_NOISE, Request, Schedule, Scheme, has_classes_of_stimuli
from voxlens.decoding.target import ROLES
from voxlens.errors import InputError
from voxlens.types import Array


def as_roles(parts: Sequence[tuple[Array, Array]], trials: int, used_labels: bool) -> list[str]:
    """Spell each trial's part in every fold: 1 to train and 2 to test. A first letter tells if the labels had a say."""
    if not parts or any(np.intersect1d(train, test).size or not len(test) for train, test in parts):
        raise InputError("The split has no fold, an empty test, or a test trial in training. Correct it.")
    roles = np.full((trials, len(parts)), "0")
    for fold, (train, test) in enumerate(parts):
        roles[train, fold], roles[test, fold] = "1", "2"
    return [("y" if used_labels else "n") + "".join(row) for row in roles]


class GivenFolds(Scheme):
    """Takes its folds from the trials' column of roles."""

    def cut(self, schedule: Schedule, request: Request) -> Split:
        if ROLES not in schedule.trials:
            raise InputError(f"The {self.name} split stands for a scikit-learn splitter in Python. Choose another.")
        letters = np.array(list(map(list, schedule.trials[ROLES])))
        parts = [(np.flatnonzero(fold == "1"), np.flatnonzero(fold == "2")) for fold in letters.T[1:]]
        if not all(len(train) and len(test) for train, test in parts):
            raise InputError("A fold of the split has no labelled trial to train on, or none to test. Correct it.")
        return _Folds(parts, used_labels=letters[0, 0] == "y").cut(schedule)


@dataclass(frozen=True)
class _Folds:
    parts: Sequence[tuple[Array, Array]]  # Each fold's training and test trials.
    used_labels: bool  # Did the labels have a say in them, as in stratified folds?

    def cut(self, schedule: Schedule) -> Split:
        (stimuli, set_of), labels = schedule.stimulus_sets(), schedule.labels
        together: tuple[Safeguard, ...] = () if schedule.class_blocks is None else ("class blocks",)
        leak = SHARED_NOISE if together and not self._holds_out(schedule.scans) else None
        recur = len(set_of) < len(stimuli)
        if not (recur and has_classes_of_stimuli(schedule.trials) and self._holds_out(stimuli)):
            scans = schedule.scans
            blocks, may_centre = self._blocks(scans, labels), self._holds_out(scans)
            split = Split(self._folds(scans), scans, schedule.items, blocks, may_centre=may_centre)
            return replace(split, inflated=leak, safeguards=together)
        # A stimulus's trials share its pattern, so it trades its label as a whole.
        split = Split(self._folds(stimuli), stimuli, stimuli, self._blocks(set_of[stimuli], labels), by_stimulus=True)
        if schedule.class_blocks is None:
            return split
        second = Trade(schedule.class_blocks, schedule.scans)
        return replace(split, second=second, withheld=leak, inflated=leak, safeguards=together)

    def _holds_out(self, units: Array) -> bool:
        return not any(np.intersect1d(units[train], units[test]).size for train, test in self.parts)

    def _folds(self, groups: Array) -> list[Fold]:
        return [Fold(train, test, groups[train]) for train, test in self.parts]

    def _blocks(self, within: Array, labels: Array) -> Array:
        """Let only trials with the same part in every fold trade labels.

        Otherwise a permutation would unbalance folds that were balanced, and the null would fall below chance. Folds
        that ignored the labels and leave little to trade, such as single trials, have no such balance.
        """
        roles = np.zeros((len(within), len(self.parts)), int)
        for fold, (train, test) in enumerate(self.parts):
            roles[train, fold], roles[test, fold] = 1, 2
        blocks = np.unique(np.column_stack([within, roles]), axis=0, return_inverse=True)[1].ravel()
        can_trade = pd.Series(labels).groupby(blocks).transform("nunique") > 1
        return blocks if self.used_labels or can_trade.mean() > 0.5 else within
