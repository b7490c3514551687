"""Which trials an encoding model uses, and which stimuli each fold holds out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from voxlens import limits
from voxlens.datasets.conditions import in_words, matching
from voxlens.encoding.options import Choosing
from voxlens.errors import InputError
from voxlens.models.table import FeatureTable
from voxlens.options import planning
from voxlens.parallel import blocks
from voxlens.types import Array

FEWEST_STIMULI = 10  # To train on, and to test: with fewer, some voxels have next to no variance to explain.
LARGEST_SET = 0.6  # Separate sets of runs are held out only if none has a larger share of the stimuli.

Scheme = Literal["stimuli", "sets", "fixed", "stretches"]


@dataclass(frozen=True, eq=False)
class StimulusSplit:
    stimuli: list[str]  # In one order, whatever that of the trials.
    rows: Array  # The trials that are used, by their rows in the dataset,
    stimulus: Array  # and each one's stimulus and run, by number.
    run: Array
    held: Array  # (folds, stimuli)
    scheme: Scheme

    @classmethod
    def of(cls, trials: pd.DataFrame, options: Choosing, seed: int = 0, whose: str = "The trials") -> "StimulusSplit":
        """People with the same stimuli and runs get the same folds from one seed."""
        names = trials["stimulus"].str.casefold()
        used = matching(trials, options.only, whose) & ~names.isin(options.exclude).to_numpy()
        tested = used & matching(trials, options.test, whose) if options.test else np.zeros_like(used)
        used = tested | (used & matching(trials, options.train, whose) & ~names.isin(names[tested]).to_numpy())
        _, first, stimulus = np.unique(names[used].to_numpy(str), return_index=True, return_inverse=True)
        run, count = pd.factorize(trials["run"][used], sort=True)[0], len(first)
        limits.refuse_above(limits.ENCODING_STIMULI, count, "The analysis", "stimuli", "Choose some with `only`.")

        scheme: Scheme
        if options.test:
            held, scheme = np.isin(np.arange(count), stimulus[tested[used]])[None], "fixed"
            if min(held.sum(), count - held.sum()) < FEWEST_STIMULI:
                raise InputError(
                    f"{whose} have {held.sum()} stimuli with {in_words(options.test)}, and {count - held.sum()} others "
                    f"to train on. A `test` set needs {FEWEST_STIMULI} or more on each side."
                )
        elif count < FEWEST_STIMULI:
            raise InputError(f"{whose} have {count} stimuli, and an encoding model needs {FEWEST_STIMULI} or more.")
        else:
            held, scheme = _folds(separate_sets(stimulus, run), options.folds, np.random.default_rng(seed))
        alone = pd.Series(stimulus).groupby(run).transform("nunique").to_numpy() == 1
        if alone[held.sum(axis=0)[stimulus] > 0].mean() > 0.5:
            raise InputError(
                f"{whose} are mostly in runs of one stimulus, whose response cannot be told from the run's offset. "
                "If they share a baseline, give them one `run`."
            )
        return cls(list(trials["stimulus"][used].iloc[first]), np.flatnonzero(used), stimulus, run, held, scheme)

    def in_stretches(self, positions: Array) -> "StimulusSplit":
        """Hold out stretches of time, where each stimulus has one run. Few test trials then adjoin training ones."""
        if self.scheme != "stimuli" or pd.Series(self.run).groupby(self.stimulus).nunique().max() > 1:
            return self
        in_time, folds = pd.unique(self.stimulus[np.lexsort((positions, self.run))]), len(self.held)
        fold = np.argsort(in_time) * folds // len(in_time)
        return replace(self, held=fold == np.arange(folds)[:, None], scheme="stretches")

    @planning
    def refuse_useless(self, table: FeatureTable) -> None:
        """Take a model's features of these stimuli."""
        sets = separate_sets(self.stimulus, self.run)
        first = np.unique(sets, return_index=True)[1][sets]
        if any((values != values[first]).any() for values in map(table.band, blocks(table.width, 1000))):
            return
        if sets.max():
            raise InputError(
                f"{table.source} gives the same features to all stimuli of a run, so their effect cannot be told from "
                "the run's offset. Leave the model out."
            )
        raise InputError(f"{table.source} gives all stimuli the same features, which predict nothing. Check it.")

    @cached_property
    def tested(self) -> Array:
        return self.held.sum(axis=0) > 0

    @cached_property
    def shares_runs(self) -> bool:
        """Does any run hold both training and test stimuli?"""
        return any(np.intersect1d(self.run[held], self.run[~held]).size for held in self.held[:, self.stimulus])


def default_folds(stimuli: int) -> int:
    return 10 if stimuli <= 500 else 5


def separate_sets(stimulus: Array, run: Array) -> Array:
    """Number each stimulus's set, given those of some trials. Two sets share neither a stimulus nor a run."""
    shown = scipy.sparse.csr_array((np.ones(len(run)), (run, stimulus)))
    links = scipy.sparse.block_array([[None, shown.T], [shown, None]])
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1][: shown.shape[1]]


def _folds(sets: Array, asked: int | None, rng: np.random.Generator) -> tuple[Array, Scheme]:
    count, sizes = min(asked or default_folds(len(sets)), len(sets) // 2), np.bincount(sets)
    if sizes.max() > LARGEST_SET * len(sets):
        return rng.permutation(len(sets)) % count == np.arange(count)[:, None], "stimuli"
    held = np.zeros((min(count, len(sizes)), len(sets)), bool)
    for number in np.argsort(-sizes, kind="stable"):
        held[held.sum(axis=1).argmin()] |= sets == number
    return held, "sets"
