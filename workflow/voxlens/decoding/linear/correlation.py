"""The class whose mean pattern correlates best with a trial's (Haxby et al. 2001). It needs one trial a class."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from voxlens.costs import FLOP, Cost, Size
from voxlens.decoding.balance import class_weights
from voxlens.decoding.decoder import Centre, Effort, Readout, Relabellings, StudyDecoder, Tested
from voxlens.decoding.folds import Fold
from voxlens.decoding.linear.decoder import LinearReadout
from voxlens.decoding.preparation import Transform, fit_transforms, prepared, prepared_fold
from voxlens.decoding.sample import Sample
from voxlens.options import planning
from voxlens.spaces.space import Space
from voxlens.types import Array


class CorrelationDecoder(StudyDecoder):
    """Voxels lose their training mean but keep their scale, which few trials estimate badly."""

    kind: Literal["correlation"] = "correlation"
    centre: Centre = "auto"
    """Centres each run on its own mean; `auto` does where the runs are balanced."""

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        for fold in folds:
            train, test = prepared_fold(sample, fold, self.components, scales=False)
            train -= train.mean(axis=1, keepdims=True)
            if train.shape[1] < len(train):
                scores = partial(_from_patterns, sample, fold, train, test)
            else:
                scores = partial(_from_products, sample, fold, train @ train.T, test @ train.T)
            yield Tested.at_once(scores, sample, voxels=train.shape[1])

    def train(self, sample: Sample, fold: Fold, effort: Effort) -> tuple[Transform, Readout]:
        transforms = fit_transforms(sample, fold, self.components, scales=False)
        values, (transform,) = prepared(sample, fold.train, transforms), transforms.values()
        means = (values - values.mean(axis=1, keepdims=True)).T @ class_weights(
            sample.labels[fold.train], len(sample.classes)
        )
        return transform, LinearReadout(means / _lengths(means, means), np.zeros(len(sample.classes)))

    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> Readout:
        return LinearReadout(arrays["weights"], arrays["intercepts"])

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        permuting = refits * size.trials * size.classes * (2e-8 + 2 * FLOP * min(size.trials, size.voxels))
        return Cost(4.5 * size.megabytes + 1e-5 * size.trials**2, folds * (size.fold_seconds + permuting))

    @planning
    def describe(self) -> str:
        return f"the nearest class mean by correlation on unscaled voxels (Haxby et al. 2001){self._reduction}"


def _lengths(first: Array, second: Array) -> Array:
    """Return the root of the products of (..., rows, classes) columns: (..., 1, classes)."""
    return np.sqrt(np.einsum("...rc,...rc->...c", first, second).clip(min=1e-30))[..., None, :]


def _from_patterns(sample: Sample, fold: Fold, train: Array, test: Array, relabellings: Relabellings) -> Array:
    """Project each test trial on each class's unit mean: its correlation, times a factor that all classes share."""
    means = train.T @ class_weights(sample.labels[relabellings.orders[:, fold.train]], len(sample.classes))
    return test @ means / _lengths(means, means)


def _from_products(sample: Sample, fold: Fold, gram: Array, to_test: Array, relabellings: Relabellings) -> Array:
    """Give the same from the trials' inner products, which is quicker where they are fewer than the voxels."""
    fractions = class_weights(sample.labels[relabellings.orders[:, fold.train]], len(sample.classes))
    return to_test @ fractions / _lengths(fractions, gram @ fractions)
