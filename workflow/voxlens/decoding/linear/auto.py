"""The default decoder, which lets inner folds choose among a few that suit different data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from voxlens.costs import Cost, Size
from voxlens.decoding.balance import balanced_accuracy
from voxlens.decoding.decoder import Centre, Effort, Readout, Relabellings, StudyDecoder, Tested
from voxlens.decoding.folds import INNER_FOLDS, Fold
from voxlens.decoding.linear.correlation import CorrelationDecoder
from voxlens.decoding.linear.decoder import REFIT_TRIALS, LinearReadout, refuse_too_many
from voxlens.decoding.linear.ridge import RidgeDecoder
from voxlens.decoding.preparation import Transform
from voxlens.decoding.sample import Sample
from voxlens.options import planning
from voxlens.spaces.space import Space
from voxlens.types import Array

FEWEST_TRIALS = 3  # Of every class in training. With fewer, there is nothing to choose by.
MANY_VOXELS, SELECTED = 2000, 500


class AutoDecoder(StudyDecoder):
    kind: Literal["auto"] = "auto"
    centre: Centre = "auto"
    """Centres each run on its own mean; `auto` does where the runs are balanced."""

    def for_ridge_work(self) -> StudyDecoder:
        return RidgeDecoder(centre=self.centre, components=self.components)

    def is_slow(self, trials: int, subjects: int) -> bool:
        return trials > REFIT_TRIALS

    def _candidates(self, voxels: int) -> dict[str, StudyDecoder]:
        """The first wins a tie."""
        ridge = RidgeDecoder(components=self.components)
        selecting = (
            {f"ridge on {SELECTED} voxels": ridge.but(select="anova", voxels=SELECTED)} if voxels > MANY_VOXELS else {}
        )
        return {"correlation": CorrelationDecoder(components=self.components), "ridge": ridge, **selecting}

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        candidates = self._candidates(sample.responses.shape[1])
        for fold in folds:
            if not _can_choose(sample, fold):
                tested = next(candidates["correlation"].test(sample, [fold], effort))
                yield replace(tested, chosen="correlation", variant="few trials")
                continue
            choice = _Choice(list(candidates.values()), sample, fold, effort)
            outer = [next(decoder.test(sample, [fold], effort)) for decoder in candidates.values()]
            best, refit = choice.for_true_labels(), partial(_refit, choice, outer)
            variant = "many voxels" if sample.responses.shape[1] > MANY_VOXELS else ""
            yield replace(outer[best], refit=refit, batch=choice.batch, chosen=list(candidates)[best], variant=variant)

    def train(self, sample: Sample, fold: Fold, effort: Effort) -> tuple[Transform, Readout]:
        candidates = list(self._candidates(sample.responses.shape[1]).values())
        best = _Choice(candidates, sample, fold, effort).for_true_labels() if _can_choose(sample, fold) else 0
        return candidates[best].train(sample, fold, effort)

    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> Readout:
        return LinearReadout(arrays["weights"], arrays["intercepts"])

    @planning
    def check(self, trials: pd.DataFrame, folds: Sequence[Fold]) -> None:
        refuse_too_many(len(trials))

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        fits = folds * (1 + INNER_FOLDS * 2 // 3)  # An inner fold is the smaller.
        costs = [decoder.cost(size, fits, refits, unequal) for decoder in self._candidates(size.voxels).values()]
        held = 12 if size.voxels > MANY_VOXELS else 2
        return Cost(costs[-1].megabytes + held * size.megabytes, sum(cost.seconds for cost in costs))

    @planning
    def describe(self) -> str:
        return self.describe_variants()[""]

    @planning
    def describe_variants(self) -> dict[str, str]:
        nearest, ridge = CorrelationDecoder().describe(), RidgeDecoder().describe()
        phrases = {
            "": f"the better in inner folds of {nearest} and {ridge}",
            "many voxels": f"the best in inner folds of {nearest}, {ridge}, and that on the {SELECTED} best by F-test",
            "few trials": nearest,
        }
        return {variant: phrase + self._reduction for variant, phrase in phrases.items()}


def _can_choose(sample: Sample, fold: Fold) -> bool:
    return bool(np.unique(sample.labels[fold.train], return_counts=True)[1].min() >= FEWEST_TRIALS)


class _Choice:
    """The candidates in one fold's inner folds, ready to be judged under any labelling."""

    def __init__(self, candidates: list[StudyDecoder], sample: Sample, fold: Fold, effort: Effort) -> None:
        folds = fold.inner_folds()
        self.sample, self.validated = sample, np.concatenate([inner.test for inner in folds])
        self.fits = [list(decoder.test(sample, folds, effort)) for decoder in candidates]
        # Small batches of a slow candidate still spread over the threads.
        self.batch = min(max(fits[0].batch, 8) for fits in self.fits)

    def for_true_labels(self) -> int:
        return int(self._best([np.vstack([fit.scores[0] for fit in fits]) for fits in self.fits], self.sample.labels))

    def under(self, relabellings: Relabellings) -> Array:
        scores = [np.hstack([fit.refit(relabellings) for fit in fits]) for fits in self.fits]
        return self._best(scores, self.sample.labels[relabellings.orders])

    def _best(self, scores: list[Array], labels: Array) -> Array:
        true = labels[..., self.validated]
        return np.round([balanced_accuracy(true, each.argmax(axis=-1) == true) for each in scores], 9).argmax(axis=0)


def _refit(choice: _Choice, outer: list[Tested], relabellings: Relabellings) -> Array:
    best = choice.under(relabellings)
    scores = np.empty((len(best), *outer[0].scores[0].shape), np.float32)
    for candidate in np.unique(best):
        scores[best == candidate] = outer[candidate].refit(relabellings[best == candidate])
    return scores
