"""Find visual words among descriptors, and count them."""

import numpy as np
from scipy.sparse import csr_array

from voxlens.models.nearest import WordIndex
from voxlens.parallel import blocks, in_threads
from voxlens.types import Array

ITERATIONS = 20
SOFT_NEIGHBOURS = 5


def kmeans(points: Array, count: int, rng: np.random.Generator, threads: int | None = None) -> tuple[Array, ...]:
    """Lloyd's algorithm on the fast exact search: the centres, each point's centre and its squared distance."""
    centres = points[rng.choice(len(points), count, replace=False)]
    labels, distances = np.zeros(len(points), int), np.zeros(len(points))
    for iteration in range(ITERATIONS + 1):
        if iteration:
            sizes = np.bincount(labels, minlength=count)
            members = csr_array(
                (np.ones(len(points), np.float32), (labels, np.arange(len(points)))), (count, len(points))
            )
            centres = (members @ points / sizes.clip(min=1)[:, None]).astype(np.float32)
            centres[sizes == 0] = points[np.argsort(-distances)[: np.sum(sizes == 0)]]
        order = np.argsort(labels, kind="stable")  # The search is quickest when like follows like.
        found = in_threads(WordIndex(centres).nearest, np.array_split(points[order], len(points) // 8192 + 1), threads)
        labels[order], distances[order] = (np.concatenate(parts).ravel() for parts in zip(*found))
    return centres, labels, distances


def assign(descriptors: Array, index: WordIndex, softness: float | None = None) -> tuple[Array, Array, float]:
    """Return each descriptor's words and weights, and the mean squared error of the code's reconstruction.

    With a softness, the five nearest words share a descriptor by exp(-distance² / softness).
    """
    if softness is None:
        words, distances = index.nearest(descriptors)
        return words, np.ones(words.shape), float(distances.mean())
    words, distances = index.nearest(descriptors, SOFT_NEIGHBOURS)
    weights = np.exp((distances[:, :1] - distances) / softness)
    weights /= weights.sum(axis=1, keepdims=True)
    error = sum(
        np.square(descriptors[part] - np.einsum("nk,nkd->nd", weights[part], index.words[words[part]])).sum()
        for part in blocks(len(words), 1024)
    )
    return words, weights, float(error / len(words))


def histogram(words: Array, weights: Array, places: Array, vocabulary: int, levels: int = 0) -> Array:
    """Count words in each cell of a spatial pyramid, weighted as by Lazebnik et al. (2006). Places lie in [0, 1)."""
    counts = []
    for level in range(levels + 1):
        cell = (places * 2**level).astype(int) @ [2**level, 1]
        tally = np.bincount((cell[:, None] * vocabulary + words).ravel(), weights.ravel(), vocabulary * 4**level)
        counts.append(tally / 2 ** (levels - max(level, 1) + 1))
    return np.concatenate(counts) / len(words)
