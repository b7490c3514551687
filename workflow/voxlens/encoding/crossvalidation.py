"""Predict every held-out stimulus in every voxel, a fold and a block of voxels at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup, Mixture, Subset
from voxlens.encoding.centring import Centring
from voxlens.encoding.design import Design
from voxlens.encoding.features import FoldFeatures
from voxlens.encoding.gains import MOST_UNITS, Gains, as_lots, summing_into
from voxlens.encoding.hazards import reasons_to_withhold
from voxlens.encoding.matching import Matching
from voxlens.encoding.options import Fitting
from voxlens.encoding.ridge import BandedRidge
from voxlens.files.large import take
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
    design: Design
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

    gains: Array  # (comparisons, voxels, units)
    caps: Array  # (comparisons, voxels): see `inference.credited`.
    squares: Array  # Of the held-out stimuli's mean responses,
    scatter: Array  # and of their trials around those.
    products: Array  # See Matching.


class _CrossValidation:
    def __init__(self, problem: Problem, regions: Regions, seed: int, threads: int | None) -> None:
        self.problem, self.design, self.lineup, self.threads = problem, problem.design, problem.lineup, threads
        self.voxels, self.regions = problem.dataset.space.size, regions
        self.matching = Matching(self.design.held, seed)
        names = [name.casefold() for name in np.array(self.design.stimuli)[self.design.tested]]
        self.units, numbers = np.unique(as_lots(names) if len(names) > MOST_UNITS else names, return_inverse=True)
        self.unit = np.zeros(len(self.design.stimuli), int)
        self.unit[self.design.tested] = numbers

    def empty(self) -> _Sums:
        gains = np.zeros((len(self.lineup.comparisons), self.voxels, len(self.units)), np.float32)
        products = self.matching.empty(len(self.regions), len(self.lineup.models))
        return _Sums(gains, np.zeros(gains.shape[:2]), np.zeros(self.voxels), np.zeros(self.voxels), products)

    def work(self, stretch: slice) -> Found:
        """Take a stretch of all folds' voxels, laid end to end."""
        sums, candidates = self.empty(), self.lineup.candidates(self.problem.fitting)
        for fold, held in enumerate(self.design.held):
            start, stop = (
                int(np.clip(end - fold * self.voxels, 0, self.voxels)) for end in (stretch.start, stretch.stop)
            )
            if start < stop:
                work = partial(self._block, sums, fold, self.problem.ridge(held, candidates, self.threads))
                for products in in_threads(work, self.problem.blocks(start, stop), self.threads, f"fold {fold + 1}"):
                    for region, theirs in products.items():
                        sums.products[region][:, self.matching.groups_in(fold)] += theirs
                del work  # Frees this fold's decompositions before the next are made.
        return {"sums": sums}

    def _block(self, sums: _Sums, fold: int, ridge: BandedRidge, voxels: slice) -> dict[int, Array]:
        """Add to these voxels' sums, and return their products for each region that has any of them."""
        centring = ridge.centring
        means, scatter = centring.responses(self.problem.trials(voxels))
        spread = np.sqrt(np.square(means[centring.train], dtype=float).mean(axis=0))
        means /= np.where(spread > 0, spread, np.inf).astype(np.float32)
        observed, predicted = means[centring.test], ridge.predict(means[centring.train])

        errors = {subset: observed - each for subset, each in predicted.items()} | {(): observed}
        summing, variance = summing_into(self.unit[centring.test], len(self.units)), np.square(spread)
        for gains, caps, (fuller, lesser) in zip(sums.gains, sums.caps, self.lineup.comparisons):
            change = errors[lesser] - errors[fuller]
            gains[voxels] += (summing @ (change * (errors[lesser] + errors[fuller])) * variance).T
            caps[voxels] += np.einsum("sv,sv->v", change, errors[lesser]) * variance
        sums.squares[voxels] += np.square(observed).sum(axis=0) * variance
        sums.scatter[voxels] += scatter

        alone = np.array([predicted[model,] for model in self.lineup.models])
        return {
            region: self.matching.products(fold, alone[..., columns], observed[:, columns])
            for region, columns in self._inside(voxels)
        }

    def _inside(self, voxels: slice) -> Iterator[tuple[int, Array]]:
        for region, members in enumerate(self.regions.values()):
            if len(columns := members[(members >= voxels.start) & (members < voxels.stop)] - voxels.start):
                yield region, columns

    @cached_property
    def _noise_per_scatter(self) -> float:
        """Return what turns the trials' scatter into the noise in their stimuli's means, or NaN without repeats."""
        repeats = np.bincount(self.design.stimulus)[self.design.tested]
        return float(np.sum(1 / repeats) / np.sum(repeats - 1)) if np.sum(repeats > 1) >= 5 else np.nan

    def finish(self, sums: _Sums) -> Gains:
        squares, design = np.where(sums.squares > 0, sums.squares, np.inf), self.design
        gains, caps, ceiling = sums.gains, sums.caps / squares, 1 - self._noise_per_scatter * sums.scatter / squares
        gains /= squares[:, None].astype(np.float32)
        regions = {name: members for name, members in self.regions.items() if len(members)}
        arrays = {
            "voxels": gains,
            "voxel_caps": caps,
            "voxel_ceiling": ceiling,
            "regions": np.stack([gains[:, members].mean(axis=1, dtype=float) for members in regions.values()], axis=1),
            "region_caps": np.stack([caps[:, members].mean(axis=1) for members in regions.values()], axis=1),
            "region_ceiling": np.array([ceiling[members].mean() for members in regions.values()]),
            "products": sums.products[[name in regions for name in self.regions]],
            "groups": self.matching.groups,
        }
        facts = {
            "units": self.units.tolist(),
            "regions": {name: len(members) for name, members in regions.items()},
            "withheld": reasons_to_withhold(self.problem.dataset, design, self.problem.tables),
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


def cross_validate(
    problem: Problem, regions: Regions, seed: int = 0, threads: int | None = None, division: Division = UNDIVIDED
) -> Gains:
    folds = _CrossValidation(problem, regions, seed, threads)
    count, total = len(problem.design.held) * folds.voxels, folds.empty()
    for _, found in division.map(folds.work, count, count, threads):
        for summed, more in zip(total, found["sums"]):
            summed += more
    return folds.finish(total)
