"""The ways to cut trials into folds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import scipy
from natsort import natsorted

from voxlens.costs import Size
from voxlens.decoding.class_blocks import class_blocks
from voxlens.decoding.folds import Fold, Split, Trade
from voxlens.decoding.sample import is_numeric
from voxlens.decoding.splits.positions import has_positions, run_orders
from voxlens.errors import InputError
from voxlens.options import planning
from voxlens.types import Array

MAX_RUN_FOLDS, MAX_STIMULUS_FOLDS = 20, 20
NUMERIC_FOLDS, STIMULI_A_FOLD = 5, 3  # Numbers are compared within a fold, which so needs several stimuli.
RUN_GROUPS = 3  # Into which the `stimuli` split deals the runs, where it must hold out runs too.
SHARED_NOISE = "the trials of a class come together, and test trials share noise with their neighbours in training"


class Schedule:
    """A trials table as numbers from 0, each an array over the trials."""

    def __init__(self, trials: pd.DataFrame) -> None:
        self.trials, self.labels = trials, trials["label"].to_numpy()
        self.runs, self.subjects = _codes(trials["run"]), _codes(trials["subject"])
        self.scans = self.subjects * (self.runs.max() + 1) + self.runs
        if has_positions(trials):
            # Numbered by their orders, runs draw the same permutations in people who had them in another sequence.
            orders = run_orders(trials)
            numbers = {scan: number for number, scan in enumerate(sorted(orders, key=orders.__getitem__))}
            self.scans = np.array([numbers[scan] for scan in zip(trials["subject"], trials["run"])])
        self.class_blocks = class_blocks(trials)
        self.items = np.arange(len(trials)) if self.class_blocks is None else self.class_blocks

    def within_scans(self, folds: list[Fold], units: Array) -> Split:
        """Return a split whose null lets trials, or their blocks, trade labels within a subject's run."""
        return Split(
            folds, units, self.items, self.scans, safeguards=() if self.class_blocks is None else ("class blocks",)
        )

    def stimulus_sets(self) -> tuple[Array, Array]:
        """Return each trial's stimulus, and each stimulus's set. Stimuli of different sets never share a run.

        Run offsets can mimic classes between sets, so labels trade only within one.
        """
        stimuli = _codes(self.trials["stimulus"])
        shown = scipy.sparse.csr_array((np.ones(len(stimuli)), (stimuli, self.runs)))
        return stimuli, scipy.sparse.csgraph.connected_components(shown @ shown.T)[1]


@dataclass(frozen=True)
class Request:
    """What a scheme may need to know besides the trials."""

    rng: np.random.Generator
    repeats: int
    calibration: int | None


@dataclass(frozen=True)
class Scheme(ABC):
    name: str
    across_subjects: bool = False  # Does one decoder see all subjects?

    is_repeated: ClassVar[bool] = False  # Does `repeats` set its folds?
    tests_new_people: ClassVar[bool] = False
    holds_out_stimuli: ClassVar[bool] = False

    @abstractmethod
    def cut(self, schedule: Schedule, request: Request) -> Split: ...

    def shares_draws(self, is_crossed: bool) -> bool:
        """Must all people make the same permutations? A lucky labelling of stimuli, or of classes, is lucky in all."""
        return self.holds_out_stimuli or is_crossed

    @planning
    def fold_count(self, size: Size, repeats: int) -> int:
        return min(size.runs, MAX_RUN_FOLDS)

    @planning
    def suits(self, trials: pd.DataFrame) -> bool:
        """Is it worth running on these trials, if nobody asked for it?"""
        return True


class ByRun(Scheme):
    def cut(self, schedule: Schedule, request: Request) -> Split:
        runs = schedule.runs
        if not runs.any():
            raise InputError(
                f"The {self.name} split holds out one run at a time, and there is only one. Check the run column."
            )
        count = min(runs.max() + 1, MAX_RUN_FOLDS)
        split = schedule.within_scans([Fold.holding_out(runs % count == fold, runs) for fold in range(count)], runs)
        return split if runs.max() < count else replace(split, safeguards=(*split.safeguards, "grouped runs"))


class BySubject(Scheme):
    tests_new_people = True

    def cut(self, schedule: Schedule, request: Request) -> Split:
        if not schedule.subjects.any():
            raise InputError("The subjects split needs two subjects or more.")
        folds = [self._fold(schedule, subject, request.calibration) for subject in np.unique(schedule.subjects)]
        return schedule.within_scans(folds, schedule.scans)

    @staticmethod
    def _fold(schedule: Schedule, subject: int, calibration: int | None) -> Fold:
        held = schedule.subjects == subject
        runs = np.unique(schedule.runs[held])
        count = max(len(runs) // 2, 1) if calibration is None else calibration
        if count >= len(runs):
            raise InputError(f"Aligning on {count} of a subject's {len(runs)} runs leaves none to test. Use fewer.")
        aligning = held & np.isin(schedule.runs, runs[:count])
        fold = Fold.holding_out(held, schedule.subjects)
        return replace(fold, test=np.flatnonzero(held & ~aligning), calibration=np.flatnonzero(aligning))

    @planning
    def fold_count(self, size: Size, repeats: int) -> int:
        return size.subjects


@dataclass(frozen=True)
class AtRandom(Scheme):
    test_trials: int = 10

    is_repeated = True

    def cut(self, schedule: Schedule, request: Request) -> Split:
        count = len(schedule.labels)
        size = min(self.test_trials, max(count // 5, 1))
        folds = [Fold.holding_out(request.rng.permutation(count) < size, schedule.runs) for _ in range(request.repeats)]
        leak = None if schedule.class_blocks is None else SHARED_NOISE
        return replace(schedule.within_scans(folds, schedule.runs), inflated=leak, may_centre=False)

    @planning
    def fold_count(self, size: Size, repeats: int) -> int:
        return repeats


class ByStimulus(Scheme):
    holds_out_stimuli = True

    def cut(self, schedule: Schedule, request: Request) -> Split:
        if not has_classes_of_stimuli(schedule.trials):
            raise InputError(
                "The stimuli split needs several stimuli in every class, and one class for each stimulus; for a "
                "numeric target, six stimuli and one value for each. Use the runs split, or check the stimulus column."
            )
        stimuli, set_of = schedule.stimulus_sets()
        if is_numeric(schedule.trials):
            classes, count = [np.arange(len(set_of))], min(len(set_of) // STIMULI_A_FOLD, NUMERIC_FOLDS)
        else:
            classes = [np.unique(stimuli[rows]) for rows in schedule.trials.groupby("label").indices.values()]
            count = min(*map(len, classes), MAX_STIMULUS_FOLDS)
        fold_of = np.empty(len(set_of), int)
        for members in map(request.rng.permutation, classes):
            # Dealing set by set puts a set's classes into the same folds, where they have others to trade with.
            fold_of[members[np.argsort(set_of[members], kind="stable")]] = np.arange(len(members)) % count
        tested_in = fold_of[stimuli]
        folds = [Fold.holding_out(tested_in == fold, tested_in) for fold in range(count)]
        split = Split(folds, units=stimuli, items=stimuli, blocks=set_of[stimuli] * count + tested_in, by_stimulus=True)
        return split if schedule.class_blocks is None else self._across_runs(split, schedule)

    @staticmethod
    def _across_runs(split: Split, schedule: Schedule) -> Split:
        """Cut each fold by runs as well, so that no test trial has a neighbour in training, if the classes allow it."""
        split = replace(split, second=Trade(schedule.items, schedule.scans), safeguards=("class blocks",))
        folds, group = [], schedule.runs % RUN_GROUPS
        for fold in split.folds:
            for held in np.unique(group[fold.test]):
                train = fold.train[group[fold.train] != held]
                folds.append(Fold(train, fold.test[group[fold.test] == held], schedule.runs[train]))
        if all(set(schedule.labels[fold.train]) == set(schedule.labels) for fold in folds):
            return replace(split, folds=folds, safeguards=("class blocks", "runs too"))
        return replace(split, withheld=SHARED_NOISE, inflated=SHARED_NOISE)

    @planning
    def fold_count(self, size: Size, repeats: int) -> int:
        return min(size.stimuli // size.classes, MAX_STIMULUS_FOLDS if size.classes > 1 else NUMERIC_FOLDS)

    @planning
    def suits(self, trials: pd.DataFrame) -> bool:
        return has_classes_of_stimuli(trials)


def has_classes_of_stimuli(trials: pd.DataFrame) -> bool:
    """Is every class made of several stimuli, each of that class alone? Or has each of many one value?"""
    if is_numeric(trials):
        values = trials.groupby("stimulus")["label"].nunique()
        return bool(len(values) >= 2 * STIMULI_A_FOLD and values.max() == 1)
    several = trials.groupby("label")["stimulus"].nunique().min() > 1
    return bool(several and trials.groupby("stimulus")["label"].nunique().max() == 1)


def _codes(values: pd.Series) -> Array:
    return pd.Index(natsorted(values.unique())).get_indexer(values)
