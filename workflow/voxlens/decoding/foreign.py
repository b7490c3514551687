"""Any scikit-learn classifier as a decoder. It is given the responses as they are, so it brings its own scaling."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.base import clone

from voxlens.decoding.decoder import Decoder, Effort, Relabellings, Tested
from voxlens.decoding.folds import Fold
from voxlens.decoding.patterns import activation_patterns
from voxlens.decoding.sample import Sample
from voxlens.types import Array


class ForeignDecoder(Decoder):
    kind: Literal["scikit-learn"] = "scikit-learn"
    estimator: Any
    names: Any
    """Each of the sample's classes as the estimator knows it, which matters to options such as `class_weight`."""

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        for fold in folds:
            refit = partial(self._refit, sample, fold)
            yield Tested([self._scores(sample, fold, sample.labels)], refit)

    def maps(self, sample: Sample) -> Array:
        """Return the activation patterns of a fit to all trials, in standardised features: (classes, features)."""
        fitted = self._fit(sample.responses, sample.labels)
        values = (sample.responses - sample.responses.mean(axis=0)) / sample.responses.std(axis=0).clip(min=1e-30)
        return activation_patterns(values, self._outputs(fitted, sample.responses))

    def _fit(self, responses: Array, labels: Array) -> Any:
        return clone(self.estimator).fit(responses, np.asarray(self.names)[labels])

    def _refit(self, sample: Sample, fold: Fold, relabellings: Relabellings) -> Array:
        return np.array([self._scores(sample, fold, sample.labels[order]) for order in relabellings.orders])

    def _scores(self, sample: Sample, fold: Fold, labels: Array) -> Array:
        fitted, test = self._fit(sample.responses[fold.train], labels[fold.train]), sample.responses[fold.test]
        # Its prediction stands, even where a vote or a threshold makes it differ from its highest output.
        outputs = self._outputs(fitted, test).astype(float)
        return np.where(self._chosen(fitted, test), np.nextafter(outputs.max(axis=1, keepdims=True), np.inf), outputs)

    def _chosen(self, fitted: Any, responses: Array) -> Array:
        return np.asarray(fitted.predict(responses))[:, None] == np.asarray(self.names)

    def _outputs(self, fitted: Any, responses: Array) -> Array:
        """Return the evidence for each class, (trials, classes), from whichever method gives it."""
        known = [list(self.names).index(name) for name in fitted.classes_]
        for method in ("decision_function", "predict_proba"):
            if hasattr(fitted, method):
                values = np.asarray(getattr(fitted, method)(responses))
                values = np.column_stack([-values, values]) if values.ndim == 1 else values
                if values.shape[1] == len(known):  # One against one, a column stands for a pair.
                    outputs = np.full((len(responses), len(self.names)), -np.inf)
                    outputs[:, known] = values
                    return outputs
        return self._chosen(fitted, responses).astype(float)
