"""A model's features as one fold sees them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxlens.encoding.centring import Centring
from voxlens.models.table import FeatureTable
from voxlens.parallel import blocks
from voxlens.types import Array

WILDEST = 10  # Standard deviations. A feature that hardly varies in training could otherwise swamp a prediction.
BAND_VALUES = 20_000_000


@dataclass(frozen=True, eq=False)
class Scaling:
    """The path from a model's features to a fit's input, whose mean squared length in training is 1."""

    mean: Array
    gain: Array
    limit: Array  # One number.

    def __call__(self, values: Array, band: slice = slice(None)) -> Array:
        return ((values - self.mean[band]) * self.gain[band]).clip(-self.limit, self.limit).astype(np.float32)


class FoldFeatures:
    """Those of a wide model stay on disk, and are read a band of columns at a time."""

    def __init__(self, table: FeatureTable, centring: Centring, standardise: bool) -> None:
        self._table, self._centring, train = table, centring, centring.train
        self.width, self.is_wide = table.width, table.width > len(train)
        self._bands = blocks(table.width, BAND_VALUES // len(centring.design.rows))
        mean, gain = np.zeros((2, table.width))
        self.scaling = Scaling(mean, gain, np.array(WILDEST if standardise else np.inf))
        before = after = 0.0
        for band in self._bands:
            values = table.band(band)
            mean[band], spread = values[train].mean(axis=0), values[train].std(axis=0)
            varies = spread > 1e-9 * np.abs(mean[band])
            gain[band] = varies / np.where(varies & standardise, spread, 1)
            scaled = self.scaling(values, band)
            before += np.square(scaled[train], dtype=float).sum()
            after += np.square(centring.features(scaled)[train], dtype=float).sum()
        # Features that differ only between separate runs leave nothing but rounding.
        size = np.sqrt(len(train) / after) if after > 1e-9 * before else 0
        self.scaling = Scaling(mean, gain * size, self.scaling.limit * (size or 1))

    def bands(self) -> Iterator[Array]:
        return (self._centring.features(self.scaling(self._table.band(band), band)) for band in self._bands)

    def centre(self) -> Array:
        """Return the mean of the scaled features, before the runs are taken out."""
        return np.concatenate([self.scaling(self._table.band(band), band).mean(axis=0) for band in self._bands])

    @cached_property
    def values(self) -> Array:
        """(stimuli, features)"""
        return np.hstack(list(self.bands()))

    @cached_property
    def kernel(self) -> Array:
        """(stimuli, training stimuli)"""
        train = self._centring.train
        kernel = np.zeros((len(self._table.stimuli), len(train)), np.float32)
        for band in self.bands():
            kernel += band @ band[train].T
        return kernel


def raw_bands(table: FeatureTable, by_stimulus: bool) -> Iterator[Array]:
    """Yield centred features in their own ratios or, `by_stimulus`, with each stimulus scaled as for a correlation."""
    bands, count = blocks(table.width, BAND_VALUES // len(table.stimuli)), len(table.stimuli)
    sums, squares = np.zeros((2, count, 1))
    for values in map(table.band, bands):
        sums += values.sum(axis=1, keepdims=True)
        squares += np.square(values if by_stimulus else values - values.mean(axis=0)).sum(axis=1, keepdims=True)
    means = sums / table.width if by_stimulus else 0.0
    spreads = squares - means * sums if by_stimulus else squares.mean(keepdims=True)
    lengths = np.sqrt(np.where(spreads > 1e-12 * squares.max(), spreads, np.inf))
    for values in map(table.band, bands):
        scaled = (values - means) / lengths
        yield (scaled - scaled.mean(axis=0)).astype(np.float32)
