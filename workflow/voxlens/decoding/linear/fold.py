"""Train linear decoders, doing once per fold all that does not depend on the labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from voxlens.decoding.balance import are_unequal, halfway
from voxlens.decoding.decoder import Relabellings
from voxlens.decoding.folds import Fold
from voxlens.decoding.linear.method import LinearMethod
from voxlens.decoding.linear.selection import Ranking, choose_count
from voxlens.decoding.preparation import fit_transforms, prepared
from voxlens.decoding.sample import Sample
from voxlens.means import group_means
from voxlens.types import Array


class Span:
    """Coordinates for trials that keep all their inner products, in at most `slack` dimensions for each trial."""

    def __init__(self, voxels: Array, gram: Array | None = None, slack: int = 1) -> None:
        self.voxels, self.pivots = voxels, None
        if len(voxels) <= slack * voxels.shape[1]:
            self.features = np.ascontiguousarray(voxels.T, float)
            return
        gram = voxels.T @ voxels if gram is None else gram
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-5 * gram.diagonal().max(), lower=True)
        factor = np.tril(factor[:, :rank])
        self.pivots, self.triangle = pivots[:rank] - 1, factor[:rank]
        self.features = factor[np.argsort(pivots)]

    def dual(self, weights: Array) -> Array:
        """Express weights on the coordinates as weights on the trials, (trials, classes)."""
        dual = np.zeros((self.voxels.shape[1], weights.shape[1]), np.float32)
        dual[self.pivots] = solve_triangular(self.triangle, weights, trans="T", lower=True, check_finite=False)
        return dual

    def on_voxels(self, weights: Array) -> Array:
        return weights if self.pivots is None else self.voxels @ self.dual(weights)


@dataclass(frozen=True, eq=False)
class LinearModel:
    selected: Array | slice
    span: Span
    weights: Array  # On the span's coordinates.
    intercepts: Array


class LinearFold:
    """One fold, ready to be fitted to any labelling."""

    def __init__(self, sample: Sample, fold: Fold, decoder: LinearMethod) -> None:
        self.sample, self.fold, self.decoder, self.classes = sample, fold, decoder, len(sample.classes)
        self.aligned = decoder.align and len(sample.subjects) > 1
        shared_features = decoder.shared_features if self.aligned else None
        self.transforms = fit_transforms(sample, fold, decoder.components, shared_features)
        train = prepared(sample, fold.train, self.transforms)
        self.voxels = train.T.copy()  # Selecting voxels then copies whole rows.
        self.test = prepared(sample, fold.test, self.transforms).T.copy() if len(fold.test) else self.voxels[:, :0]

        runs, labels, everything = sample.runs[fold.train], sample.labels[fold.train], len(self.voxels)
        self.ranking = Ranking(train, np.ones(len(runs), bool), decoder.select, runs)
        self.count: int | None = everything  # None if inner folds choose it.
        self.is_ranked = decoder.select != "none" and self.ranking.is_defined(labels)
        if self.is_ranked:
            self.count = None if decoder.voxels == "auto" else min(decoder.voxels, everything)
        self.unequal = are_unequal(labels)
        inner = fold.inner() if self.count is None or self.unequal else []
        self.inner = [Ranking(train, ~held, decoder.select, runs) for held in inner]
        if self.count in (None, everything):
            self.gram = self.voxels.T @ self.voxels
            self.whole, self.to_test = Span(self.voxels, self.gram), self.test.T @ self.voxels

    def fit(self, labels: Array, stimuli: Array) -> LinearModel:
        """Fit to the training part of a whole sample's labels and stimulus codes."""
        labels, stimuli, count = labels[self.fold.train], stimuli[self.fold.train], self.count
        if count is None:
            rankings = [ranking for ranking in self.inner if ranking.is_defined(labels)]
            count = choose_count(self.voxels, self.gram, rankings, labels, stimuli)
        model = self._fit_on(self.ranking, labels, stimuli, count)
        means = self._unseen_outputs(labels, stimuli, count) if self.unequal else None
        if means is None:
            return model
        # With many voxels a decoder learns a rare class's few trials by heart, whatever their weight, and new trials
        # of that class fall on the common one's side. So each boundary moves to halfway between new trials' means.
        return replace(model, intercepts=halfway(means) - model.span.features.mean(axis=0) @ model.weights)

    def refit(self, relabellings: Relabellings) -> Array:
        """Return the test trials' decision values after a fit to each permutation of the labels."""
        return np.array([self._refit(order, relabellings.keeps_stimuli) for order in relabellings.orders])

    def _refit(self, order: Array, keeps_stimuli: bool) -> Array:
        # Stability and alignment look at stimuli, so where trials trade labels they trade stimuli too.
        sample, ready = self.sample, self
        if self.aligned:
            trials = sample.trials.assign(stimulus=sample.trials["stimulus"].to_numpy()[order])
            ready = LinearFold(replace(sample, trials=trials), self.fold, self.decoder)
        stimuli = sample.stimuli if keeps_stimuli else sample.stimuli[order]
        return ready.scores(ready.fit(sample.labels[order], stimuli))

    def _fit_on(self, ranking: Ranking, labels: Array, stimuli: Array, count: int) -> LinearModel:
        """Select voxels and fit weights on the trials that a ranking uses."""
        selected: Array | slice = slice(None)
        if count == len(self.voxels):
            span = self.whole
        else:
            selected = ranking.best(labels, stimuli, count)
            span = Span(self.voxels[selected], slack=self.decoder.span_slack)
        # A permutation may leave a rare class untrained.
        present, codes = np.unique(labels[ranking.used], return_inverse=True)
        weights, intercepts = np.zeros((span.features.shape[1], self.classes)), np.full(self.classes, -np.inf)
        weights[:, present], intercepts[present] = self.decoder.solve(span.features[ranking.used], codes, count)
        return LinearModel(selected, span, weights, intercepts)

    def _unseen_outputs(self, labels: Array, stimuli: Array, count: int) -> Array | None:
        """Return the (classes, outputs) means of centred outputs in the inner folds, or None if they lack a class."""
        outputs, known = [], []
        for ranking in self.inner:
            if len(np.unique(labels[ranking.used])) == self.classes and ranking.is_defined(labels):
                model = self._fit_on(ranking, labels, stimuli, count)
                every = model.span.features @ model.weights
                outputs.append(np.delete(every, ranking.used, axis=0) - every[ranking.used].mean(axis=0))
                known.append(np.delete(labels, ranking.used))
        if not known or len(np.unique(np.concatenate(known))) < self.classes:
            return None
        unseen = np.concatenate(outputs)
        return group_means(unseen - unseen.mean(axis=0), np.concatenate(known), self.classes)

    def scores(self, model: LinearModel) -> Array:
        """Return the test trials' decision values, (trials, classes)."""
        if isinstance(model.selected, slice) and model.span.pivots is not None:
            return self.to_test @ model.span.dual(model.weights) + model.intercepts
        return self.test[model.selected].T @ model.span.on_voxels(model.weights) + model.intercepts

    def voxel_weights(self, model: LinearModel) -> Array:
        weights = np.zeros((len(self.voxels), self.classes), np.float32)
        weights[model.selected] = model.span.on_voxels(model.weights)
        return weights
