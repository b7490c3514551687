"""Exact nearest words, at a fraction of the cost of comparing with all of them."""

import numpy as np
from numba import njit

from voxlens.parallel import blocks
from voxlens.types import Array

_LEADING = 30  # With the two extra columns, a product of depth 32.
_CHUNK = 32
_SLACK = np.float32(1e-5)  # Covers the rounding of a float32 bound.


class WordIndex:
    """Finds each descriptor's nearest words.

    The distance in the words' leading principal components, plus the gap between the lengths of what is left, is a
    lower bound that one thin matrix product gives for all words. Only words that it cannot rule out are measured.
    """

    def __init__(self, words: Array) -> None:
        self.words = np.ascontiguousarray(words, np.float32)
        self._centre = self.words.mean(axis=0)
        centred = (self.words - self._centre).astype(float)
        self._axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_LEADING].astype(np.float32)
        sketch, norms = self._sketch(self.words)
        self._order = _similar_together(sketch, np.arange(len(words)))
        padding = (0, -len(words) % _CHUNK)
        # With a constant 1 after a descriptor's sketch, the product also adds each word's squared norm.
        self._bounds = np.pad(np.vstack([-2 * sketch[self._order, :-1].T, norms[self._order]]), ((0, 0), padding))
        self._bounds[-1, len(words) :] = 1e30
        self._sorted = self.words[self._order]

    def _sketch(self, vectors: Array) -> tuple[Array, Array]:
        centred = vectors - self._centre
        leading = centred @ self._axes
        norms = np.einsum("nd,nd->n", centred, centred)
        rest = np.sqrt((norms - np.einsum("nd,nd->n", leading, leading)).clip(min=0))
        return np.column_stack([leading, rest, np.ones_like(rest)]), norms

    def nearest(self, descriptors: Array, count: int = 1) -> tuple[Array, Array]:
        """Return the nearest words and their squared distances, each (descriptors, count), nearest first."""
        descriptors = np.ascontiguousarray(descriptors, np.float32)
        words = np.empty((len(descriptors), min(count, len(self.words))), np.int64)
        distances = np.empty(words.shape, np.float32)
        guess = np.arange(words.shape[1])
        for large in blocks(len(descriptors), 4096):
            sketch, norms = self._sketch(descriptors[large])
            for part in blocks(len(sketch), 256):
                outputs = words[large][part], distances[large][part]
                _search(
                    descriptors[large][part], norms[part], sketch[part] @ self._bounds, self._sorted, guess, *outputs
                )
        return self._order[words], distances


def _similar_together(sketch: Array, members: Array) -> Array:
    """Order words so that a descriptor's candidates fall into few chunks."""
    if len(members) <= _CHUNK:
        return members
    centred = (sketch[members] - sketch[members].mean(axis=0)).astype(float)
    members = members[np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1], kind="stable")]
    cut = -(-len(members) // (2 * _CHUNK)) * _CHUNK
    return np.concatenate([_similar_together(sketch, half) for half in (members[:cut], members[cut:])])


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _offer(descriptors: Array, row: int, words: Array, word: int, found: Array, distances: Array) -> None:
    """Measure one word, and put it in its place among the row's best."""
    distance = np.float32(0)
    for k in range(words.shape[1]):
        gap = descriptors[row, k] - words[word, k]
        distance += gap * gap
    place = found.shape[1] - 1
    if distance < distances[row, place]:
        while place > 0 and distance < distances[row, place - 1]:
            found[row, place], distances[row, place] = found[row, place - 1], distances[row, place - 1]
            place -= 1
        found[row, place], distances[row, place] = word, distance


@njit(nogil=True, cache=True, fastmath=True)
def _search(
    descriptors: Array, norms: Array, bounds: Array, words: Array, guess: Array, found: Array, distances: Array
) -> None:
    candidates = np.empty(bounds.shape[1] + 1, np.uint32)
    for row in range(len(descriptors)):
        # Neighbours on the image look alike, so the last descriptor's words set a tight limit from the start.
        distances[row] = 1e20
        for word in guess:
            _offer(descriptors, row, words, word, found, distances)
            bounds[row, word] = 1e30
        lower, count = bounds[row], 0
        limit = distances[row, -1] - norms[row] + _SLACK
        for chunk in range(len(lower) // _CHUNK):
            part = lower[chunk * _CHUNK : (chunk + 1) * _CHUNK]
            hits = np.int32(0)
            for k in range(len(part)):
                hits = np.int32(hits + np.int32(part[k] < limit))
            if hits:
                for k in range(len(part)):
                    candidates[count] = chunk * _CHUNK + k
                    count += part[k] < limit
        for word in candidates[:count]:
            if lower[word] < distances[row, -1] - norms[row] + _SLACK:
                _offer(descriptors, row, words, word, found, distances)
        guess[:] = found[row]
