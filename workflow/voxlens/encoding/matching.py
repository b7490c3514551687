"""Pairwise matching of held-out stimuli: do two predicted patterns fit the observed two the right way round?"""

from collections.abc import Sequence

import numpy as np

from voxlens.parallel import blocks
from voxlens.seeds import digest
from voxlens.stats.draws import shuffles
from voxlens.stats.matching import matched
from voxlens.types import Array

GROUP = 16  # Stimuli are paired within groups of at most so many from one fold, so the work grows only as they do.
MOST_DRAWS = 1000


class Matching:
    """Its sums are (regions, models, groups, stimuli, stimuli + 2): each prediction's products with the observed
    patterns, then with itself, and then its observed pattern's with itself."""

    def __init__(self, held: Array, seed: int) -> None:
        rng, self._held = np.random.default_rng(seed), held
        parts = [np.array_split(rng.permutation(count), -(-count // GROUP)) for count in held.sum(axis=1)]
        size = max(len(theirs[0]) for theirs in parts)
        self._fold = np.repeat(np.arange(len(held)), list(map(len, parts)))
        # Places among a fold's test stimuli, padded with -1.
        self.groups = np.array(
            [np.pad(part, (0, size - len(part)), constant_values=-1) for each in parts for part in each]
        )

    def empty(self, regions: int, models: int) -> Array:
        return np.zeros((regions, models, *self.groups.shape, self.groups.shape[1] + 2), np.float32)

    def groups_in(self, fold: int) -> Array:
        return self._fold == fold

    def products(self, fold: int, predicted: Array, observed: Array) -> Array:
        """Take (models, test stimuli, voxels) predictions, and return one region's sums for this fold."""
        groups = self.groups[self.groups_in(fold)]
        predicted, observed = predicted[:, groups], observed[groups]
        lengths = np.broadcast_arrays(*(np.square(each).sum(axis=-1, keepdims=True) for each in (predicted, observed)))
        return np.concatenate([predicted @ observed.mT, *lengths], axis=-1)

    def digest(self, stimuli: Sequence[str]) -> str:
        """People who agree in this share their pairs, and so their draws."""
        return digest([name.casefold() for name in stimuli], self._held.tolist())[:16]


def accuracies(products: Array, groups: Array, draws: int, seed: int, folds: int) -> Array:
    """Return (regions, models, draws) shares of pairs that match: the data, and then with predictions shuffled.

    Folds train on each other's test stimuli, so that chance agreement counts about twice. The null is widened for that.
    """
    group, slot = np.nonzero(groups >= 0)
    orders = shuffles(group, min(max(draws, 1), MOST_DRAWS), np.random.default_rng(seed))
    first, second = np.nonzero(np.triu(group[:, None] == group, 1))
    lengths = np.sqrt(products[..., -2, None] * products[..., None, :, -1].astype(float))
    cosines = (products[..., :-2] / np.maximum(lengths, 1e-30))[:, :, group, slot].astype(np.float32)
    scores = np.empty((*cosines.shape[:2], len(orders)))
    for part in blocks(len(orders), 4_000_000 // len(first)):
        one, other = (orders[part, each] * groups.shape[1] for each in (first, second))
        places = [[row + slot[column] for column in (first, second)] for row in (one, other)]
        for cell in np.ndindex(cosines.shape[:2]):
            flat = cosines[cell].ravel()
            scores[cell][part] = matched([[flat[place] for place in row] for row in places]).mean(axis=1)
    if folds > 1:
        scores[..., 1:] = 0.5 + np.sqrt(2) * (scores[..., 1:] - 0.5)
    return scores
