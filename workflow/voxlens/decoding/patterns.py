"""Where a decoder's signal lies."""

import numpy as np

from voxlens.types import Array


def activation_patterns(values: Array, outputs: Array) -> Array:
    """Return each feature's covariance with each class's standardised output (Haufe et al. 2014).

    Weights are large also where a voxel only cancels noise; patterns are large where the class's signal is.
    (trials, features) and (trials, classes) -> (classes, features).
    """
    outputs = (outputs - outputs.mean(axis=0)) / np.maximum(outputs.std(axis=0), 1e-12)
    return outputs.T @ values / len(outputs)
