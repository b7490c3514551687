"""The leave-two-words-out test of Mitchell et al. (2008)."""

import numpy as np
from numba import njit

from voxlens.decoding.sample import Sample
from voxlens.decoding.word_design import word_features
from voxlens.parallel import in_threads
from voxlens.stats.matching import matched
from voxlens.stats.pvalues import permutation_p
from voxlens.types import Array, Facts, PathLike


def leave_two_out(
    responses: Array,
    features: Array,
    voxels: int = 500,
    ridge: float = 1.0,
    count: int = 200,
    seed: int = 0,
    threads: int | None = None,
) -> Facts:
    """Predict two unseen words' images from their features, and match them to the observed two by cosine.

    `responses` is (runs, words, voxels). The p-value comes from `count` permutations of which word has which features.
    """
    pairs = np.transpose(np.triu_indices(len(features), 1))
    grams = _pair_grams(responses, pairs, voxels, threads)
    design = np.column_stack([np.ones(len(features)), features])
    hat = design @ np.linalg.solve(design.T @ design + np.diag([0.0] + [ridge] * features.shape[1]), design.T)
    rng = np.random.default_rng(seed)
    orders = [np.arange(len(features)), *(rng.permutation(len(features)) for _ in range(count))]
    scores = np.array(list(in_threads(lambda order: _accuracy(hat[order][:, order], pairs, grams), orders, threads)))
    p = permutation_p(scores[0], scores[1:]) if count else np.nan
    return {"accuracy": scores[0], "chance": 0.5, "n_pairs": len(pairs), "p": p}


def match_words(sample: Sample, path: PathLike, count: int, seed: int, threads: int | None = None) -> Facts:
    """Run the test on one subject's trials, with the features in a file."""
    words, features = word_features(sample.trials, path)
    rows = sample.trials.groupby(["run", "stimulus"]).indices
    runs = sample.trials["run"].unique()
    responses = np.array([[sample.responses[rows[run, word]].mean(axis=0) for word in words] for run in runs])
    return leave_two_out(responses, features, count=count, seed=seed, threads=threads) | {"simulated": sample.simulated}


def _pair_grams(responses: Array, pairs: Array, voxels: int, threads: int | None) -> Array:
    """For each pair, the words' inner products over the voxels that are most stable without that pair."""
    values = responses - responses.mean(axis=1, keepdims=True, dtype=float)
    sums = np.einsum("rwv,swv->rsv", values, values)
    means = responses.mean(axis=0, dtype=float)
    grams = np.empty((len(pairs), len(means), len(means)), np.float32)

    def gram(pair: Array) -> Array:
        stable = _stability_without(sums, values[:, pair[0]].copy(), values[:, pair[1]].copy(), len(means) - 2)
        images = means[:, np.argpartition(-stable, min(voxels, len(stable)) - 1)[:voxels]]
        images -= np.delete(images, pair, axis=0).mean(axis=0)
        return images @ images.T

    for position, found in enumerate(in_threads(gram, list(pairs), threads, "word pairs")):
        grams[position] = found
    return grams


@njit(nogil=True, cache=True, fastmath=True)
def _stability_without(sums: Array, first: Array, second: Array, words: int) -> Array:
    """Sum the correlations between runs, from products over all centred words less those of two."""
    both, stable = first + second, np.zeros(first.shape[1])
    scales = np.empty_like(both)
    for r in range(len(both)):
        scales[r] = 1 / np.sqrt(np.maximum(sums[r, r] - first[r] ** 2 - second[r] ** 2 - both[r] ** 2 / words, 1e-30))
        for s in range(r):
            for v in range(len(stable)):
                removed = first[r, v] * first[s, v] + second[r, v] * second[s, v] + both[r, v] * both[s, v] / words
                stable[v] += (sums[r, s, v] - removed) * scales[r, v] * scales[s, v]
    return stable


def _accuracy(hat: Array, pairs: Array, grams: Array) -> float:
    index = np.arange(len(pairs))[:, None]
    # The regression's hat matrix gives each pair's predictions as mixtures of the other words, with no refit.
    mixtures = np.linalg.solve(np.eye(2) - hat[pairs[:, :, None], pairs[:, None, :]], hat[pairs]).astype(np.float32)
    mixtures[index, :, pairs] = 0
    products = mixtures @ grams
    lengths = np.sqrt(np.einsum("pkw,pkw->pk", products, mixtures).clip(min=1e-30))
    cosines = products[index, :, pairs] / lengths[:, None, :] / np.sqrt(grams[index, pairs, pairs])[:, :, None]
    return float(matched(np.moveaxis(cosines, 0, -1)).mean())
