"""Folds that somebody else made, such as a scikit-learn splitter, with a null that follows what they hold out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from voxlens.decoding.folds import Fold, Safeguard, Split, Trade
from voxlens.decoding.splits import SHARED_NOISE, Request, Schedule, Scheme, has_classes_of_stimuli
from voxlens.errors import InputError
from voxlens.types import Array


@dataclass(frozen=True)
class GivenFolds(Scheme):
    parts: Sequence[tuple[Array, Array]] = ()  # Each fold's training and test trials.
    used_labels: bool = True  # Did the labels have a say in them, as in stratified folds?

    def cut(self, schedule: Schedule, request: Request) -> Split:
        if not self.parts or any(np.intersect1d(train, test).size or not len(test) for train, test in self.parts):
            raise InputError("The split has no fold, an empty test, or a test trial in training. Correct it.")
        (stimuli, set_of), labels = schedule.stimulus_sets(), schedule.labels
        together: tuple[Safeguard, ...] = () if schedule.stretches is None else ("stretches",)
        leak = SHARED_NOISE if together and not self._holds_out(schedule.scans) else None
        recur = len(set_of) < len(stimuli)
        if not (recur and has_classes_of_stimuli(schedule.trials) and self._holds_out(stimuli)):
            scans = schedule.scans
            blocks, may_centre = self._blocks(scans, labels), self._holds_out(scans)
            split = Split(self._folds(scans), scans, schedule.items, blocks, may_centre=may_centre)
            return replace(split, inflated=leak, safeguards=together)
        # A stimulus's trials share its pattern, so it trades its label as a whole.
        split = Split(self._folds(stimuli), stimuli, stimuli, self._blocks(set_of[stimuli], labels), by_stimulus=True)
        if schedule.stretches is None:
            return split
        second = Trade(schedule.stretches, schedule.scans)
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
