"""Any scikit-learn classifier as a decoder. It is given the responses as they are, so it brings its own scaling."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np
from sklearn.base import clone

from voxlens.costs import Cost, Size
from voxlens.decoding.decoder import Effort, Relabellings, StudyDecoder, Tested
from voxlens.decoding.folds import Fold
from voxlens.decoding.patterns import activation_patterns
from voxlens.decoding.sample import Sample
from voxlens.errors import InputError
from voxlens.options import planning
from voxlens.spaces.space import Space
from voxlens.types import Array


class ForeignDecoder(StudyDecoder):
    kind: Literal["scikit-learn"] = "scikit-learn"
    estimator: Any
    names: Any
    """Each class as the estimator knows it, by its name in the sample. That matters to `class_weight`."""

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        for fold in folds:
            refit = partial(self._refit, sample, fold)
            yield Tested([self._scores(sample, fold, sample.labels)], refit)

    def maps(self, sample: Sample) -> Array:
        """Return the activation patterns of a fit to all trials, in standardised features: (classes, features)."""
        fitted = self._fit(sample, slice(None), sample.labels)
        values = (sample.responses - sample.responses.mean(axis=0)) / sample.responses.std(axis=0).clip(min=1e-30)
        return activation_patterns(values, self._outputs(fitted, sample.responses, self._classes(sample)))

    def train(self, sample: Sample, fold: Fold, effort: Effort) -> NoReturn:
        raise InputError("A scikit-learn classifier cannot be saved without pickle. Leave out `save`.")

    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> NoReturn:
        raise InputError(f"{path} names a scikit-learn classifier, and voxlens saves none.")

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        return Cost(4 * size.megabytes, folds * (1 + refits) * 5 * size.fold_seconds)

    @planning
    def describe(self) -> str:
        return f"scikit-learn's {type(self.estimator).__name__}"

    def _classes(self, sample: Sample) -> Array:
        return np.asarray([self.names[name] for name in sample.classes])

    def _fit(self, sample: Sample, trials: Array | slice, labels: Array) -> Any:
        return clone(self.estimator).fit(sample.responses[trials], self._classes(sample)[labels[trials]])

    def _refit(self, sample: Sample, fold: Fold, relabellings: Relabellings) -> Array:
        return np.array([self._scores(sample, fold, sample.labels[order]) for order in relabellings.orders])

    def _scores(self, sample: Sample, fold: Fold, labels: Array) -> Array:
        fitted, test = self._fit(sample, fold.train, labels), sample.responses[fold.test]
        classes = self._classes(sample)
        # Its prediction stands, even where a vote or a threshold makes it differ from its highest output.
        outputs = self._outputs(fitted, test, classes).astype(float)
        return np.where(
            self._chosen(fitted, test, classes), np.nextafter(outputs.max(axis=1, keepdims=True), np.inf), outputs
        )

    def _chosen(self, fitted: Any, responses: Array, classes: Array) -> Array:
        return np.asarray(fitted.predict(responses))[:, None] == classes

    def _outputs(self, fitted: Any, responses: Array, classes: Array) -> Array:
        """Return the evidence for each class, (trials, classes), from whichever method gives it."""
        known = [list(classes).index(name) for name in fitted.classes_]
        for method in ("decision_function", "predict_proba"):
            if hasattr(fitted, method):
                values = np.asarray(getattr(fitted, method)(responses))
                values = np.column_stack([-values, values]) if values.ndim == 1 else values
                if values.shape[1] == len(known):  # One against one, a column stands for a pair.
                    outputs = np.full((len(responses), len(classes)), -np.inf)
                    outputs[:, known] = values
                    return outputs
        return self._chosen(fitted, responses, classes).astype(float)
