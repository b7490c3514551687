"""Linear discriminant analysis, with the pooled covariance shrunk as by Ledoit and Wolf (2004). Priors are equal."""

from typing import Literal

import numpy as np

from voxlens.decoding.linear.decoder import LinearDecoder
from voxlens.options import planning
from voxlens.types import Array


class LDADecoder(LinearDecoder):
    kind: Literal["lda"] = "lda"

    def solve(self, features: Array, labels: Array, dimensions: int) -> tuple[Array, Array]:
        counts = np.bincount(labels)
        means = (np.eye(len(counts))[labels] / counts).T @ features
        weights = np.linalg.solve(_shrunk_covariance(features - means[labels], dimensions), means.T)
        return weights, -np.log(len(counts)) - np.einsum("cf,fc->c", means, weights) / 2

    @planning
    def describe_solver(self) -> str:
        return "shrinkage linear discriminant analysis (Ledoit and Wolf 2004)"


def _shrunk_covariance(residuals: Array, dimensions: int) -> Array:
    """Shrink as if in all the voxels' `dimensions`, of which (trials, features) residuals hold only their span."""
    covariance = residuals.T @ residuals / len(residuals)
    variance, squares = np.trace(covariance) / dimensions, np.square(covariance).sum()
    from_sphere = squares - dimensions * variance**2
    sampling_error = (np.square(np.square(residuals).sum(axis=1)).mean() - squares) / len(residuals)
    shrinkage = np.clip(sampling_error / max(from_sphere, 1e-30), 1e-6, 1)
    return (1 - shrinkage) * covariance + max(shrinkage * variance, 1e-12) * np.eye(len(covariance))
