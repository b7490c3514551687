"""Give every draw of a test the same variance, where the noise within runs has a structure.

Products between runs have no bias. But if trials close in time share noise and a model follows their order, the true
labelling varies more than shuffled ones, and is extreme too often. Each draw is therefore divided by the size of the
noise and signal in the directions that it weighs.
"""

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.stats.pvalues import tail
from voxlens.types import Array


class Studentiser:
    def __init__(self, weights: Array, pooled: Array) -> None:
        """Take a test's (draws, pairs) weights, and the map's mean noise RDM."""
        self.ratios = np.array([noise_weights(draw) @ pooled for draw in weights], np.float32)
        # The map's pooled noise is steadier, so more powerful. Where noise follows the model, it does so more in some
        # places than in others, and each centre's own noise gets half the say.
        follows = tail(self.ratios) <= 0.01
        self.local = np.array([noise_weights(draw) for draw in weights]) if follows else None

    def scales(self, noise: Array, means: Array) -> Array:
        """Return the (centres, draws) divisors, near 1, given noise RDMs and the (2, centres) means of both layers."""
        signal, level = means.clip(min=0)[:, :, None]
        total = np.maximum(level + signal, 1e-30)
        scales = (level / total) * self.ratios
        if self.local is not None:
            scales += (noise / total) @ self.local.T
            scales /= 2
        scales += signal / total
        return np.maximum(scales, 1e-3, out=scales)


def noise_weights(draw: Array) -> Array:
    """Return the weights u for which u · RDM is tr(LGL) / tr(LL), with L the draw's Laplacian and G the Gram matrix."""
    laplacian = -squareform(draw, checks=False)
    np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
    weights = squareform(laplacian @ laplacian.T, checks=False)
    return weights / (weights.sum() or 1)
