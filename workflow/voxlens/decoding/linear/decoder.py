"""What all linear decoders share. Each adds only its solver."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from voxlens import limits
from voxlens.costs import FLOP, Cost, Size
from voxlens.decoding.decoder import Effort, Readout, Tested
from voxlens.decoding.folds import INNER_FOLDS, Fold
from voxlens.decoding.linear.method import COUNTS, LinearMethod
from voxlens.decoding.patterns import activation_patterns
from voxlens.decoding.preparation import Transform
from voxlens.decoding.sample import Sample
from voxlens.errors import InputError
from voxlens.options import planning
from voxlens.spaces.space import Space
from voxlens.types import Array

REFIT_TRIALS = 1000  # With more, a refit is slow.


@dataclass(frozen=True, eq=False)
class LinearReadout:
    weights: Array  # (features, classes)
    intercepts: Array

    def scores(self, values: Array) -> Array:
        return values @ self.weights + self.intercepts

    def maps(self, values: Array, labels: Array) -> Array:
        return activation_patterns(values, values @ self.weights)

    def store(self, path: Path) -> dict[str, Array]:
        return {"weights": self.weights, "intercepts": self.intercepts}


class LinearDecoder(LinearMethod):
    @abstractmethod
    def describe_solver(self) -> str:
        """Name the classifier for the methods text, as in 'multinomial logistic regression'."""

    @property
    def aligns(self) -> bool:
        return self.align

    @property
    def calibration(self) -> int | None:
        return self.calibration_runs if self.align else 0

    def is_slow(self, trials: int, subjects: int) -> bool:
        return trials > REFIT_TRIALS or (self.align and subjects > 1)

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        from voxlens.decoding.linear.fold import LinearFold

        refuse_too_many(len(sample.labels))
        for fold in folds:
            ready = LinearFold(sample, fold, self)
            model = ready.fit(sample.labels, sample.stimuli)
            variant = _variant(ready.is_ranked, ready.aligned)
            yield Tested([ready.scores(model)], ready.refit, voxels=len(model.span.voxels), variant=variant)

    def train(self, sample: Sample, fold: Fold, effort: Effort) -> tuple[Transform, Readout]:
        from voxlens.decoding.linear.fold import LinearFold

        ready = LinearFold(sample, fold, self)
        model, (transform,) = ready.fit(sample.labels, sample.stimuli), ready.transforms.values()
        return transform, LinearReadout(ready.voxel_weights(model), model.intercepts)

    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> Readout:
        return LinearReadout(arrays["weights"], arrays["intercepts"])

    @planning
    def check(self, trials: pd.DataFrame, folds: Sequence[Fold]) -> None:
        refuse_too_many(len(trials))
        for fold in folds if self.select == "stability" else []:
            runs_of = trials.iloc[fold.train].groupby("stimulus")["run"].nunique()
            if (runs_of > 1).sum() < 3:
                raise InputError("`select: stability` needs stimuli that recur across training runs. Use `anova`.")

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        trials, is_ranked = 0.85 * size.trials, self.select != "none"
        kept = min(trials, size.voxels, self.voxels if is_ranked and self.voxels != "auto" else trials)
        ranking = 1e-9 * trials * size.voxels * (10 if self.select == "stability" else is_ranked)
        fit = ranking + self.effort * (1.5e-3 + FLOP * size.classes * kept**2 * trials)
        fit *= 1 + 0.7 * INNER_FOLDS * unequal
        if is_ranked and self.voxels == "auto":
            counts = 1 + sum(count < size.voxels for count in COUNTS)
            judging = counts * (2e-4 + 2e-9 * trials**2 + 5e-12 * trials**3) + 5e-11 * trials**2 * min(
                size.voxels, 2000
            )
            fit += INNER_FOLDS * self.effort * (ranking + judging)
        if self.align and size.subjects > 1:
            fit += 9e-8 * size.trials * size.voxels
        return Cost(8 * size.megabytes + 5e-5 * size.trials**2, folds * (1.5 * size.fold_seconds + (1 + refits) * fit))

    @planning
    def describe(self) -> str:
        return self._phrase(self.select != "none", self.align)

    @planning
    def describe_variants(self) -> dict[str, str]:
        return {_variant(*stages): self._phrase(*stages) for stages in product([False, True], repeat=2)}

    @planning
    def _phrase(self, is_ranked: bool, is_aligned: bool) -> str:
        text = f"{self.describe_solver()} on standardised voxels"
        if is_ranked:
            ranking = "F-test" if self.select == "anova" else "stability across runs (Mitchell et al. 2008)"
            chosen = "their number chosen by a ridge classifier in inner folds"
            text += f" ranked by {ranking}, {chosen if self.voxels == 'auto' else f'keeping {self.voxels}'}"
        if is_aligned:
            text += (
                f", with subjects aligned by a shared response of {self.shared_features} features (Chen et al. 2015)"
            )
        return text + self._reduction


def _variant(is_ranked: bool, is_aligned: bool) -> str:
    return " ".join((["ranked"] if is_ranked else []) + (["aligned"] if is_aligned else []))


def refuse_too_many(trials: int) -> None:
    limits.refuse_above(limits.LINEAR_TRIALS, trials, "The analysis", "trials", "Use fewer subjects.")
