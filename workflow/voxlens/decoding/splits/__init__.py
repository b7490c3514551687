"""The splits that an analysis can name, and the folds and null of each."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from voxlens.decoding.folds import Split
from voxlens.decoding.sample import is_numeric
from voxlens.decoding.splits.cohorts import sharing_of
from voxlens.decoding.splits.given import GivenFolds
from voxlens.decoding.splits.schemes import AtRandom, ByRun, ByStimulus, BySubject, Request, Schedule, Scheme
from voxlens.decoding.splits.variants import crossed, for_numbers, for_one_order
from voxlens.errors import InputError, listing, suggestion

SplitName = Literal["runs", "stimuli", "pooled", "subjects", "paper", "paper-pooled", "given", "given-pooled"]


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        ByRun("runs"),
        ByStimulus("stimuli"),
        ByRun("pooled", across_subjects=True),
        BySubject("subjects", across_subjects=True),
        AtRandom("paper", test_trials=10),
        AtRandom("paper-pooled", across_subjects=True, test_trials=100),
        GivenFolds("given"),
        GivenFolds("given-pooled", across_subjects=True),
    )
}


def scheme_named(name: str) -> Scheme:
    if name not in SCHEMES:
        raise InputError(f"'{name}' is not a split. {suggestion(name, SCHEMES)}")
    return SCHEMES[name]


def make_split(
    name: str | Scheme,
    trials: pd.DataFrame,
    seed: int = 0,
    repeats: int = 10,
    calibration: int | None = 0,
    tested_side: int | None = None,
) -> Split:
    """Build a scheme's folds. `calibration` is how many of a new subject's runs go to alignment; None is half.

    A cross-decoding tests the trials of `tested_side`, and trains on the others.
    """
    scheme, schedule = scheme_named(name) if isinstance(name, str) else name, Schedule(trials)
    split = scheme.cut(schedule, Request(np.random.default_rng(seed), repeats, calibration))
    if tested_side is not None:
        split = crossed(split, trials, tested_side)
    if is_numeric(trials):
        split = for_numbers(split, trials, schedule.scans)
    else:
        _refuse_untrained(split, trials, scheme)
    split = for_one_order(split, trials, schedule.scans, scheme.tests_new_people)
    return replace(split, sharing=sharing_of(split, trials))


def _refuse_untrained(split: Split, trials: pd.DataFrame, scheme: Scheme) -> None:
    labels = trials["label"].to_numpy()
    for fold in split.folds:
        if missing := sorted(set(labels) - set(labels[fold.train])):
            test = trials.iloc[fold.test]
            raise InputError(
                f"Under the {scheme.name} split, class {listing(missing)} has no training trial when run "
                f"{listing(test['run'].unique())} of subject {listing(test['subject'].unique())} is tested. "
                + ("Both `train` and `test` need every class. " if split.crossed else "")
                + "Add trials of it elsewhere, or leave it out with `classes`."
            )
