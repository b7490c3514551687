"""Max pooling for GPUs, where a back end that is asked to be deterministic may refuse the gradient of its own.

The layers have the results of Keras's, so a network trained with them is saved as a plain one.
"""

from math import prod
from typing import Any

from keras import layers, ops

Conv2D, Conv3D = layers.Conv2D, layers.Conv3D


def _pooled(layer: Any, values: Any) -> Any:
    """Windows do not overlap, so each is an axis of a reshaped grid. TensorFlow broadcasts over few axes at a time."""
    for axis, size in enumerate(layer.pool_size, start=1):
        before, windows, after = values.shape[1:axis], values.shape[axis] // size, values.shape[axis + 1 :]
        whole = values[(slice(None),) * axis + (slice(windows * size),)]
        values = ops.reshape(
            ops.max(ops.reshape(whole, (-1, size, prod(after))), axis=1), (-1, *before, windows, *after)
        )
    return values


class MaxPooling2D(layers.MaxPooling2D):
    call = _pooled


class MaxPooling3D(layers.MaxPooling3D):
    call = _pooled
