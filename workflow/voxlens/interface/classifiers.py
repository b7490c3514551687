"""Our decoders as scikit-learn classifiers."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from voxlens.decoding.decoder import Effort, StudyDecoder
from voxlens.decoding.linear.lda import LDADecoder
from voxlens.decoding.linear.logistic import LogisticDecoder
from voxlens.decoding.linear.ridge import RidgeDecoder
from voxlens.decoding.linear.svm import SVMDecoder
from voxlens.decoding.networks.cnn import CNNDecoder
from voxlens.decoding.sample import Sample
from voxlens.decoding.saved import Trained
from voxlens.errors import InputError
from voxlens.interface.estimator import Configured
from voxlens.spaces.loading import as_space, space_of_array
from voxlens.spaces.space import Space
from voxlens.types import Array


class Classifier(ClassifierMixin, Configured):
    _takes_volumes: ClassVar[bool] = False

    def decoder(self) -> StudyDecoder:
        """Return the decoder that the workflow would run with these parameters."""
        return self._options()

    def fit(self, X: Any, y: Any, groups: Any = None, stimuli: Any = None) -> Self:
        """Standardise the voxels, and train with every class counting alike.

        Parameters
        ----------
        X : array of shape (trials, voxels)
            The responses. `CNN` also takes (trials, x, y, z).
        y : array of shape (trials,)
            Each trial's class.
        groups : array of shape (trials,), optional
            Each trial's run, which inner folds keep whole. Without it they are drawn at random.
        stimuli : array of shape (trials,), optional
            Each trial's stimulus, for `select="stability"`. By default its class.
        """
        X, y = validate_data(self, X, y, dtype=np.float32, allow_nd=self._takes_volumes)
        check_classification_targets(y)
        check_consistent_length(X, groups, stimuli)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class. Give two or more.")
        labels = [f"{code:06}" for code in codes]  # A sample sorts its classes as text.
        runs = np.zeros(len(y), int) if groups is None else np.asarray(groups)
        names = np.asarray(labels if stimuli is None else stimuli).astype(str)
        trials = pd.DataFrame({"subject": "1", "run": runs, "stimulus": names, "label": labels})
        sample = Sample(X.reshape(len(X), -1), trials, self._space(X))
        self.trained_ = Trained.on(sample, self.decoder(), self._effort())
        return self

    def decision_function(self, X: Any) -> Array:
        """Return the evidence for each class.

        Parameters
        ----------
        X : array of shape (trials, voxels)
            Responses, laid out as in `fit`.

        Returns
        -------
        array of shape (trials, classes)
            With two classes it is (trials,), and positive for the second.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return the class with the most evidence.

        Parameters
        ----------
        X : array of shape (trials, voxels)
            Responses, laid out as in `fit`.

        Returns
        -------
        array of shape (trials,)
            One of `classes_` for each trial.
        """
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False, allow_nd=self._takes_volumes)
        return self.trained_.scores(X.reshape(len(X), -1))

    def _space(self, X: Array) -> Space:
        return space_of_array(X)

    def _effort(self) -> Effort:
        return Effort()


class LinearClassifier(Classifier):
    workflow_only = ("align", "shared_features", "calibration_runs", "centre")

    @property
    def coef_(self) -> Array:
        """The weights on the voxels as they were given, (classes, voxels), or (1, voxels) for two classes."""
        return self._affine()[0]

    @property
    def intercept_(self) -> Array:
        """What `decision_function` adds to the weighted voxels, (classes,), or (1,) for two classes."""
        return self._affine()[1]

    def _affine(self) -> tuple[Array, Array]:
        check_is_fitted(self)
        transform, readout = self.trained_.transform, self.trained_.readout
        weights = readout.weights.astype(float)  # type: ignore[attr-defined]
        if transform.components is not None:
            weights = transform.components.T @ (transform.components @ weights)
        weights = transform.gain * weights.T
        intercepts = self.trained_.scores(np.zeros((1, self.n_features_in_)))[0]
        return (np.diff(weights, axis=0), np.diff(intercepts)) if len(self.classes_) == 2 else (weights, intercepts)


class SVM(LinearClassifier):
    """A one-against-rest linear SVM with the squared hinge, on standardised and selected voxels."""

    options = SVMDecoder


class LDA(LinearClassifier):
    """Linear discriminant analysis with Ledoit-Wolf shrinkage, on standardised and selected voxels."""

    options = LDADecoder


class Logistic(LinearClassifier):
    """Multinomial logistic regression with an L2 penalty, on standardised and selected voxels."""

    options = LogisticDecoder


class Ridge(LinearClassifier):
    """A ridge classifier on standardised voxels: the decoder of the searchlights."""

    options = RidgeDecoder


class CNN(Classifier):
    """The convolutional network of Nathawani et al., on standardised voxels.

    A `preset` sets those of its options that are left at their default.
    """

    options = CNNDecoder
    workflow_only = ("initialisations", "snapshots", "centre")
    extras: ClassVar = {
        "mask": (None, "Where the columns of a (trials, voxels) array lie: a nibabel image or a 3D array."),
        "seed": (0, "Decides the initial weights, the batches and the dropout."),
    }
    _takes_volumes = True

    def _space(self, X: Array) -> Space:
        return space_of_array(X) if self.mask is None or X.ndim > 2 else as_space(self.mask, columns=X.shape[1])

    def _effort(self) -> Effort:
        return Effort(self.seed)
