"""HMAX as Mutch and Lowe (2008) specify it: S1, C1, S2 and C2."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from voxlens.costs import Cost
from voxlens.errors import InputError, in_prose
from voxlens.models.features import Extractor, Features
from voxlens.models.image_model import Dictionary, DictionaryModel
from voxlens.models.images import Picture, read_grey, resize, with_short_side
from voxlens.options import Count, Distinct, Later, planning
from voxlens.parallel import blocks, in_threads
from voxlens.types import Array

FILTER, ASPECT, WAVELENGTH, SIGMA = 11, 0.3, 5.641, 4.5128
POOL, STEP = 10, 5
DARKNESS = 1e-4  # Added to a patch's squared norm, so that a black patch responds with zero.


class HMAXModel(DictionaryModel):
    kind: Literal["hmax"] = "hmax"
    layer: Later[Literal["c2", "c1"]] = "c2"
    """The layer that gives the features. C1 needs no dictionary."""
    prototypes: int = Field(default=4000, ge=4, le=100_000)
    """The number of S2 prototypes."""
    prototype_sizes: Distinct[Count] = Field(default=(4, 8, 12, 16), min_length=1)
    """Their sides, in C1 units."""
    sparse: bool = False
    """Prototypes keep only their strongest orientation at each place."""
    inhibition: float = Field(default=0.0, ge=0, le=1)
    """Lateral inhibition in S1 and C1; Mutch and Lowe use 0.5."""
    size: int = Field(default=140, ge=32, le=1024)
    """The image's short side at the first scale, in pixels."""
    scales: int = Field(default=10, ge=2, le=20)
    """Levels of the pyramid, four to an octave."""
    orientations: int = Field(default=4, ge=2, le=16)
    """Gabor orientations."""

    @property
    def learns(self) -> bool:
        return self.layer == "c2"

    def learn(self, images: Sequence[Picture], seed: int, threads: int | None = None) -> Dictionary:
        return learn(images, self, seed, threads)

    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        return extractor(self, dictionary)

    @planning
    def check(self) -> None:
        super().check()
        first_band = (self.size - (FILTER - 1) - POOL) // STEP + 1
        if self.learns and max(self.prototype_sizes) > first_band:
            raise InputError(f"at this `size`, prototypes fit up to side {first_band}.")

    @planning
    def cost(self, images: int, learning: bool = False) -> Cost:
        area = (self.size / 140) ** 2 * self.orientations / 4
        matching = 0 if learning or not self.learns else 4e-6 * self.prototypes
        return Cost(0.01 * self.prototypes, images * area * (0.015 + matching), per_thread=10 * area)

    @planning
    def describe(self) -> str:
        prototypes = "sparse prototypes" if self.sparse else "prototypes"
        parts = [f"{self.scales} scales from a short side of {self.size} pixels", f"{self.orientations} orientations"]
        parts += [f"{self.prototypes:,} {prototypes} sampled from independent images"] if self.learns else []
        parts += [f"a lateral inhibition of {self.inhibition:g}"] if self.inhibition else []
        return f"layer {self.layer.upper()} of HMAX (Mutch and Lowe 2008), with {in_prose(parts)}"


@cache
def gabor_filters(orientations: int) -> Array:
    """Return zero-mean, unit-norm filters, (orientations, 11, 11)."""
    y, x = np.indices((FILTER, FILTER)) - FILTER // 2
    angle = np.pi * np.arange(orientations)[:, None, None] / orientations
    across, along = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    filters = np.exp(-(across**2 + (ASPECT * along) ** 2) / (2 * SIGMA**2)) * np.cos(2 * np.pi * across / WAVELENGTH)
    filters -= filters.mean(axis=(1, 2), keepdims=True)
    return (filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)).astype(np.float32)


def pyramid(grey: Array, size: int, scales: int) -> list[Array]:
    return [with_short_side(grey, size / 2 ** (level / 4)) for level in range(scales)]


def s1(grey: Array, orientations: int = 4) -> Array:
    """Gabor responses, each divided by its patch's norm: (height, width) -> (height - 10, width - 10, orientations)."""
    import cv2

    inner = (slice(FILTER // 2, -(FILTER // 2)),) * 2
    energy = cv2.sqrBoxFilter(grey, cv2.CV_64F, (FILTER, FILTER), normalize=False)[inner]
    responses = np.stack([cv2.filter2D(grey, -1, kernel)[inner] for kernel in gabor_filters(orientations)], axis=-1)
    return np.abs(responses) / np.sqrt(energy + DARKNESS).astype(np.float32)[..., None]


def inhibit(layer: Array, strength: float) -> Array:
    """At each place, silence the orientations in the lower part of the range of responses."""
    if not strength:
        return layer
    low, high = layer.min(axis=-1, keepdims=True), layer.max(axis=-1, keepdims=True)
    return np.where(layer < low + strength * (high - low), 0, layer)


def c1(fine: Array, coarse: Array) -> Array:
    """Take the maximum over 10 × 10 places, every 5, and over the same part of the image one scale up."""
    for axis in (0, 1):
        starts = np.arange(0, fine.shape[axis] - POOL + 1, STEP)
        window = starts[:, None] + np.arange(POOL)
        # Both layers lack a border of half a filter; match places by their position in the whole image.
        ratio = (coarse.shape[axis] + FILTER - 1) / (fine.shape[axis] + FILTER - 1)
        matching = np.floor((window + FILTER / 2) * ratio).astype(int) - FILTER // 2
        coarse = coarse.take(matching.clip(0, coarse.shape[axis] - 1), axis=axis).max(axis=axis + 1)
        fine = fine.take(window, axis=axis).max(axis=axis + 1)
    return np.maximum(fine, coarse)


def c1_bands(grey: Array, settings: HMAXModel) -> list[Array]:
    """Return C1 for each pair of neighbouring scales that is large enough to pool, (rows, columns, orientations)."""
    levels = [level for level in pyramid(grey, settings.size, settings.scales) if min(level.shape) > FILTER]
    layers = [inhibit(s1(level, settings.orientations), settings.inhibition) for level in levels]
    pairs = [(fine, coarse) for fine, coarse in pairwise(layers) if min(fine.shape[:2]) >= POOL]
    return [inhibit(c1(*pair), settings.inhibition) for pair in pairs]


def patches(bands: Sequence[Array], side: int) -> Array:
    """Return every patch of every band that it fits in, (patches, side × side × orientations)."""
    views = [sliding_window_view(band, (side, side, band.shape[2])) for band in bands if min(band.shape[:2]) >= side]
    if not views:
        raise InputError(f"A prototype of side {side} does not fit into C1. Raise `size`, or lower `prototype_sizes`.")
    rows = np.empty((sum(view.shape[0] * view.shape[1] for view in views), views[0][0, 0].size), np.float32)
    start = 0
    for view in views:
        end = start + view.shape[0] * view.shape[1]
        rows[start:end].reshape(view.shape)[:] = view
        start = end
    return rows


class Prototypes:
    """The S2 units of one size. NaN marks the inputs that a sparse prototype ignores."""

    def __init__(self, values: Array) -> None:
        self.side = values.shape[1]
        values = values.reshape(len(values), -1)
        self.sparse = bool(np.isnan(values).any())
        self.norms = np.nansum(values**2, axis=1)
        weights = [-2 * np.nan_to_num(values)]
        if self.sparse:
            weights.append(~np.isnan(values))
        self.weights = np.hstack(weights, dtype=np.float32).T.copy()

    def s2_distances(self, patches: Array) -> Array:
        """Squared distances, less each prototype's own squared norm: (patches, prototypes)."""
        if self.sparse:
            return np.hstack([patches, patches**2]) @ self.weights
        distances = patches @ self.weights
        distances += np.einsum("pv,pv->p", patches, patches)[:, None]
        return distances

    def c2(self, bands: Sequence[Array]) -> Array:
        """Each prototype's best match anywhere. The nearest patch is found first, so only it needs the exponential."""
        rows = patches(bands, self.side)
        nearest = np.min([self.s2_distances(rows[part]).min(axis=0) for part in blocks(len(rows), 1024)], axis=0)
        return np.exp(-(nearest + self.norms).clip(min=0) / (2 * (self.side / 4) ** 2))


def learn(images: Sequence[Picture], settings: HMAXModel, seed: int, threads: int | None = None) -> Dictionary:
    """Cut prototypes from C1 at random images, scales and places, with each size equally often."""
    sides = np.resize(settings.prototype_sizes, settings.prototypes)
    sources = np.random.default_rng(seed).integers(len(images), size=len(sides))

    def cut(source: int) -> list[Array]:
        rng = np.random.default_rng([seed, source])
        bands = c1_bands(read_grey(images[source]), settings)
        options = {side: patches(bands, side) for side in set(sides[sources == source])}
        return [rng.choice(options[side]).reshape(side, side, -1) for side in sides[sources == source]]

    found = [patch for some in in_threads(cut, np.unique(sources).tolist(), threads, "prototypes") for patch in some]
    if settings.sparse:  # Keep only the strongest orientation at each place.
        found = [np.where(np.arange(p.shape[2]) == p.argmax(axis=2)[..., None], p, np.nan) for p in found]
    return {f"side{side}": np.array([p for p in found if len(p) == side], np.float32) for side in np.unique(sides)}


def extractor(settings: HMAXModel, dictionary: Dictionary | None = None) -> Extractor:
    units = sorted((Prototypes(values) for values in (dictionary or {}).values()), key=lambda unit: unit.side)

    def extract(picture: Picture) -> Features:
        grey = read_grey(picture)
        if settings.layer == "c1":  # C1 keeps its places, so all images need one shape.
            square = resize(grey, settings.size, settings.size)
            return Features(np.concatenate([band.ravel() for band in c1_bands(square, settings)]))
        bands = c1_bands(grey, settings)
        return Features(np.concatenate([unit.c2(bands) for unit in units]))

    return extract
