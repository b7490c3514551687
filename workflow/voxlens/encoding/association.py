"""The score test of a model's kernel: do stimuli with alike features have alike responses?

Its statistic sums, over pairs of stimuli, their features' similarity times the product of their responses. That is the
agreement of each response with its prediction from the other stimuli, by ridge regression with a large penalty. For a
unique part, both are first whitened by what the other models explain (Liu et al. 2007).

Pairs are summed between batches of stimuli, so that neither the test's cost nor its memory grows with their number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from voxlens.encoding.candidates import Nested
from voxlens.encoding.centring import Centring
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.features import FoldFeatures, raw_bands
from voxlens.encoding.residuals import Residuals
from voxlens.encoding.whitening import Group, whitened_groups
from voxlens.files.large import release
from voxlens.models.table import FeatureTable
from voxlens.parallel import blocks, in_threads
from voxlens.seeds import derive_seed
from voxlens.types import Array

BATCHES = 32
FIRST, SECOND = np.triu_indices(BATCHES, 1)
BLOCK_VALUES = 2**23
_ROUNDING = 1e-5


def batches_of(stimuli: Sequence[str]) -> Array:
    """A stimulus falls in the same batch for everybody, so a group can share its flips."""
    return np.array([derive_seed(name.casefold()) % BATCHES for name in stimuli])


class Stimuli:
    """One person's stimuli as the test sees them: without their runs, and sorted by batch."""

    def __init__(self, design: StimulusSplit, tables: Mapping[str, FeatureTable], standardise: bool) -> None:
        self._design, self._tables, self._standardise = design, tables, standardise
        self._residuals = Residuals(design)
        batches = batches_of(design.stimuli)[self._residuals.kept]
        self._order, self.count = np.argsort(batches, kind="stable"), len(batches)
        self.batches, self.tested = batches[self._order], design.tested[self._residuals.kept][self._order]
        # With a fixed test set, only the pairs of a training and a test stimulus count.
        self.has_test_set = design.scheme == "fixed"
        self.trained = ~self.tested if self.has_test_set else self.tested
        self.trained_by_batch, self.tested_by_batch = (
            [np.flatnonzero(marks & (self.batches == batch)) for batch in range(BATCHES)]
            for marks in (self.trained, self.tested)
        )

    def residuals(self, values: Array) -> Array:
        return self._residuals(values)[self._order]

    @cached_property
    def _features(self) -> dict[str, FoldFeatures]:
        one_run = Centring(replace(self._design, run=0 * self._design.run), np.zeros(len(self._design.stimuli), bool))
        return {name: FoldFeatures(table, one_run, self._standardise) for name, table in self._tables.items()}

    def kernels(self, models: Sequence[str]) -> tuple[Array | None, list[Array]]:
        """Return a basis of the models' features, or None if they span all stimuli, and each one's kernel in it."""
        features, basis = [self._features[model] for model in models], None
        if sum(each.width for each in features) < self.count:
            basis, loadings = np.linalg.qr(np.hstack([self.residuals(each.values) for each in features]))
            parts = np.split(loadings, np.cumsum([each.width for each in features])[:-1], axis=1)
            kernels = [part @ part.T for part in parts]
        else:
            kernels = [self._kernel(model, "fitted", None) for model in models]
        return basis, list(map(self._scaled, kernels))

    def variants(self, models: Sequence[str], basis: Array | None) -> list[Array]:
        """Return the models' kernels under the other usual scalings: of raw features, and of each stimulus's own."""
        return [self._scaled(self._kernel(model, form, basis)) for model in models for form in ("raw", "by stimulus")]

    def _kernel(self, model: str, form: str, basis: Array | None) -> Array:
        bands = self._features[model].bands() if form == "fitted" else raw_bands(self._tables[model], form != "raw")
        parts = (self.residuals(band) if basis is None else basis.T @ self.residuals(band) for band in bands)
        return np.asarray(sum(part @ part.T for part in parts))

    def _scaled(self, kernel: Array) -> Array:
        """Features that differ only between runs leave nothing but rounding."""
        return kernel * np.float32(self.count / trace if (trace := np.trace(kernel)) > _ROUNDING else 0)


class Association:
    """One comparison of some models with fewer."""

    def __init__(self, stimuli: Stimuli, comparison: Nested) -> None:
        fuller, lesser = comparison
        self.stimuli = stimuli
        self._basis, kernels = stimuli.kernels([*lesser, *(model for model in fuller if model not in lesser)])
        self._others, self._kernel = kernels[: len(lesser)], np.asarray(sum(kernels[len(lesser) :]))
        self._variants = stimuli.variants(lesser, self._basis)
        width, pairs = len(self._kernel), int(stimuli.trained.sum()) * int(stimuli.tested.sum())
        self._is_narrow = self._basis is not None and width * (stimuli.count + BATCHES * width) < pairs

    def fill(self, sums: Array, responses: Array, threads: int | None = None) -> None:
        """Turn (voxels, stimuli) residuals into (voxels, pairs of batches) sums of unit length. Their sum is z."""
        size = min(BLOCK_VALUES // max(self.stimuli.count, BATCHES * len(self._kernel) * self._is_narrow), 1024)

        def add(group: Group, basis: Array | None, form: Array, part: slice) -> None:
            voxels = group.voxels[part]
            whitened = group.whiten(responses[voxels].T)
            release(responses)
            square = self._wide_sums(form, whitened) if basis is None else self._narrow_sums(basis, form, whitened)
            pairs = (square[FIRST, SECOND] + square[SECOND, FIRST]).T
            lengths = np.sqrt(np.einsum("vp,vp->v", pairs, pairs))
            sums[voxels] = pairs / np.where(lengths > 0, lengths, np.inf)[:, None]

        for group in whitened_groups(self._kernel, self._others, self._variants, self._basis, responses):
            if group.basis is None or self._is_narrow:
                basis, form = group.basis, group.kernel
            else:
                basis, form = None, group.basis @ group.kernel @ group.basis.T
            list(in_threads(partial(add, group, basis, form), blocks(len(group.voxels), size), threads))

    def _narrow_sums(self, basis: Array, form: Array, responses: Array) -> Array:
        """Return (batches, batches, voxels), given the weights of the pairs in a basis of few features."""

        def loadings(batches: list[Array]) -> Array:
            return np.stack([responses[rows].T @ basis[rows] for rows in batches], axis=1)

        tested = loadings(self.stimuli.tested_by_batch)
        trained = loadings(self.stimuli.trained_by_batch) if self.stimuli.has_test_set else tested
        weighted = (trained.reshape(-1, len(form)) @ form).reshape(trained.shape)
        return (weighted @ tested.mT).transpose(1, 2, 0)

    def _wide_sums(self, form: Array, responses: Array) -> Array:
        """Return the same, given the weights of all pairs of stimuli."""
        stimuli, sums = self.stimuli, np.zeros((BATCHES, BATCHES, responses.shape[1]), np.float32)
        tested = np.flatnonzero(stimuli.tested)
        observed, summing = responses[tested], np.eye(BATCHES, dtype=np.float32)[:, stimuli.batches[tested]]
        for batch, rows in enumerate(stimuli.trained_by_batch):
            if len(rows):
                start = 0 if stimuli.has_test_set else rows[-1] + 1  # Each pair is taken once.
                predicted = form[rows][:, tested[start:]].T @ responses[rows]
                predicted *= observed[start:]
                sums[batch] = summing[:, start:] @ predicted
        return sums
