"""Predict every held-out stimulus in every voxel, a fold and a block of voxels at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.order import trial_positions
from voxlens.encoding.association import FIRST, Association, Stimuli
from voxlens.encoding.candidates import Lineup, Mixture, Subset
from voxlens.encoding.ceiling import Repeats
from voxlens.encoding.centring import Centring
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.features import FoldFeatures
from voxlens.encoding.gains import Gains
from voxlens.encoding.matching import Matching
from voxlens.encoding.options import Fitting
from voxlens.encoding.order_confounds import NEIGHBOURS, reasons_to_withhold
from voxlens.encoding.ridge import BandedRidge
from voxlens.files.large import release, scratch_array, take
from voxlens.models.table import FeatureTable
from voxlens.parallel import blas_threads, blocks, in_threads, usable_threads
from voxlens.spaces.atlases import Regions
from voxlens.stats.division import UNDIVIDED, Division, Found
from voxlens.types import Array

BLOCK_VALUES, BLOCK_VOXELS = 2**25, 1024


@dataclass(frozen=True, eq=False)
class Problem:
    """One person's responses, and the models' features of their stimuli."""

    dataset: Dataset
    design: StimulusSplit
    tables: Mapping[str, FeatureTable]  # With the design's stimuli as their rows.
    lineup: Lineup
    fitting: Fitting

    def ridge(self, held: Array, candidates: Mapping[Subset, list[Mixture]], threads: int | None) -> BandedRidge:
        centring = Centring(self.design, held)
        with blas_threads(usable_threads(threads)):
            features = {
                name: FoldFeatures(table, centring, self.fitting.standardise) for name, table in self.tables.items()
            }
            return BandedRidge(features, candidates, centring)

    def blocks(self, start: int, stop: int) -> list[slice]:
        per_voxel = max(len(self.design.rows), len(self.design.stimuli) * len(self.lineup.subsets))
        parts = blocks(stop - start, min(BLOCK_VALUES // per_voxel, BLOCK_VOXELS))
        return [slice(start + part.start, start + part.stop) for part in parts]

    def trials(self, voxels: slice) -> Array:
        return take(self.dataset.responses[:, voxels], self.design.rows)


class _Sums(NamedTuple):
    """All that adds up over folds and blocks of voxels."""

    gains: Array  # (comparisons, voxels): how much lower the squared error is with the fuller set of models.
    moments: Array  # (4, comparisons, voxels): see `_moments`.
    pair_sums: Array  # See Association.
    squares: Array  # Of the held-out stimuli's mean responses,
    scatter: Array  # and of their repeats around those.
    products: Array  # See Matching.


class _CrossValidation:
    def __init__(self, problem: Problem, regions: Regions, seed: int, threads: int | None, tested: bool) -> None:
        positions = trial_positions(problem.dataset.responses, problem.dataset.trials)[0]
        positions = None if positions is None else positions[problem.design.rows]
        self.withheld = reasons_to_withhold(positions, problem.design, problem.tables)
        if positions is not None and NEIGHBOURS in self.withheld.values():
            problem = replace(problem, design=problem.design.in_stretches(positions))
        self.problem, self.design, self.lineup, self.threads = problem, problem.design, problem.lineup, threads
        self.voxels, self.regions, self.tested = problem.dataset.space.size, regions, tested
        self.matching = Matching(self.design.held, seed)
        self.repeats = Repeats(self.design, self.design.rows if positions is None else positions)
        self.stimuli = Stimuli(self.design, problem.tables, problem.fitting.standardise)

    def empty(self) -> _Sums:
        comparisons, voxels = len(self.lineup.comparisons), self.voxels
        pair_sums = np.zeros((comparisons, voxels * self.tested, len(FIRST)), np.float16)
        products = self.matching.empty(len(self.regions), len(self.lineup.models))
        gains, moments = np.zeros((comparisons, voxels)), np.zeros((4, comparisons, voxels))
        return _Sums(gains, moments, pair_sums, np.zeros(voxels), np.zeros(voxels), products)

    def work(self, stretch: slice) -> Found:
        """Take a stretch of all folds' voxels, laid end to end. The tests' pass over the voxels comes last."""
        sums, candidates = self.empty(), self.lineup.candidates(self.problem.fitting)

        def blocks_of(number: int) -> list[slice]:
            ends = (int(np.clip(end - number * self.voxels, 0, self.voxels)) for end in (stretch.start, stretch.stop))
            return self.problem.blocks(*ends)

        for fold, held in enumerate(self.design.held):
            if parts := blocks_of(fold):
                work = partial(self._block, sums, fold, self.problem.ridge(held, candidates, self.threads))
                for products in in_threads(work, parts, self.threads, f"fold {fold + 1}"):
                    for region, theirs in products.items():
                        sums.products[region][:, self.matching.groups_in(fold)] += theirs
                del work  # Frees this fold's decompositions before the next are made.
        if self.tested and (parts := blocks_of(len(self.design.held))):
            self._associate(sums, parts)
        return {"sums": sums}

    def _associate(self, sums: _Sums, parts: list[slice]) -> None:
        centring, first = Centring(self.design, np.zeros(len(self.design.stimuli), bool)), parts[0].start
        residuals = scratch_array((parts[-1].stop - first, self.stimuli.count))

        def prepare(voxels: slice) -> None:
            values = self.stimuli.residuals(centring.responses(self.problem.trials(voxels))[0])
            lengths = np.linalg.norm(values.astype(float), axis=0).clip(min=1e-30)
            residuals[voxels.start - first : voxels.stop - first] = (values / lengths).T
            release(residuals)

        list(in_threads(prepare, parts, self.threads))
        with blas_threads(usable_threads(self.threads)):
            for comparison, pair_sums in zip(self.lineup.comparisons, sums.pair_sums):
                Association(self.stimuli, comparison).fill(pair_sums[first : parts[-1].stop], residuals, self.threads)

    def _block(self, sums: _Sums, fold: int, ridge: BandedRidge, voxels: slice) -> dict[int, Array]:
        """Add to these voxels' sums, and return their products for each region that has any of them."""
        centring = ridge.centring
        means, trials = centring.responses(self.problem.trials(voxels))
        sums.scatter[voxels] += self.repeats.scatter(trials, self.design.held[fold])
        spread = np.sqrt(np.square(means[centring.train], dtype=float).mean(axis=0))
        means /= np.where(spread > 0, spread, np.inf).astype(np.float32)
        observed, predicted = means[centring.test], ridge.predict(means[centring.train])

        errors = {subset: observed - each for subset, each in predicted.items()} | {(): observed}
        variance = np.square(spread)
        for number, (fuller, lesser) in enumerate(self.lineup.comparisons):
            change, error = errors[lesser] - errors[fuller], errors[lesser]
            sums.gains[number, voxels] += np.einsum("sv,sv->v", change, 2 * error - change) * variance
            sums.moments[:, number, voxels] += _moments(change, error, spread)
        sums.squares[voxels] += np.square(observed).sum(axis=0) * variance

        alone = np.array([predicted[model,] for model in self.lineup.models])
        return {
            region: self.matching.products(fold, alone[..., columns], observed[:, columns])
            for region, columns in self._inside(voxels)
        }

    def _inside(self, voxels: slice) -> Iterator[tuple[int, Array]]:
        for region, members in enumerate(self.regions.values()):
            if len(columns := members[(members >= voxels.start) & (members < voxels.stop)] - voxels.start):
                yield region, columns

    def finish(self, sums: _Sums) -> Gains:
        squares, design = np.where(sums.squares > 0, sums.squares, np.inf), self.design
        ceiling, reliable = self.repeats.ceiling(sums.scatter, squares)
        regions = {name: members for name, members in self.regions.items() if len(members)}
        arrays = {
            "r2": sums.gains / squares,
            "r": _correlation(sums.moments, design.tested.sum()),
            "ceiling": ceiling,
            "reliable": reliable,
            "pair_sums": sums.pair_sums,
            "members": np.concatenate(list(regions.values())),
            "products": sums.products[[name in regions for name in self.regions]],
            "groups": self.matching.groups,
        }
        facts = {
            "batches": len(np.unique(self.stimuli.batches)),
            "regions": {name: len(members) for name, members in regions.items()},
            "withheld": self.withheld,
            "stimuli": len(design.stimuli),
            "tested": int(design.tested.sum()),
            "folds": len(design.held),
            "scheme": design.scheme,
            "shares_runs": design.shares_runs,
            "widths": {name: table.width for name, table in self.problem.tables.items()},
            "design": self.matching.digest(design.stimuli),
            "simulated": self.problem.dataset.simulated,
        }
        return Gains(self.lineup, self.problem.dataset.space, facts, arrays)


def _moments(change: Array, error: Array, spread: Array) -> Array:
    """Return Σc, Σe, Σe² and Σce of one fold's change in the predictions, and of the errors before it.

    The change is scaled to a mean square of 1. Folds predict boldly where the other folds' stimuli agree by luck, so
    that pooling their predictions as they are would give noise a negative r.
    """
    size = np.sqrt(np.einsum("sv,sv->v", change, change) / len(change))
    change, error = change / np.where(size > 1e-5, size, np.inf), error * spread
    products = (np.einsum("sv,sv->v", each, error) for each in (error, change))
    return np.array([change.sum(axis=0), error.sum(axis=0), *products])


def _correlation(moments: Array, count: int) -> Array:
    """Return Pearson's r. A fold in which a voxel chose to predict nothing counts as one of no correlation."""
    change, error, errors, both = moments / count
    variances = (1 - change**2) * (errors - error**2)
    return (both - change * error) / np.sqrt(np.where(variances > 1e-6 * errors, variances, np.inf))


def cross_validate(
    problem: Problem,
    regions: Regions,
    seed: int = 0,
    threads: int | None = None,
    division: Division = UNDIVIDED,
    tested: bool = True,
) -> Gains:
    folds = _CrossValidation(problem, regions, seed, threads, tested)
    count, total = (len(problem.design.held) + 1) * folds.voxels, folds.empty()
    for _, found in division.map(folds.work, count, count, threads):
        for summed, more in zip(total, found["sums"]):
            if summed is total.pair_sums:  # Each voxel's come from one share, and half precision is slow to add.
                summed.view(np.uint16)[:] |= more.view(np.uint16)
            else:
                summed += more
    return folds.finish(total)
