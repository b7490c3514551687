"""The convolutional network of Nathawani et al., in plain Keras 3."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Literal

import keras
import numpy as np

from voxlens.decoding.networks import folded, fused, repeatable
from voxlens.types import Array

if TYPE_CHECKING:
    from voxlens.decoding.networks.settings import NetworkSettings

READOUT_GAIN = 50


def build(
    shape: tuple[int, ...],
    classes: int,
    options: "NetworkSettings",
    filled: int | None = None,
    device: Literal["cpu", "gpu"] | None = None,
) -> Any:
    """Return a network from (*shape, 1) grids, of which so many cells are `filled`, to class logits.

    It neither convolves nor pools along an axis of one. A `device` takes the layers that train best there.
    """
    layers = keras.layers
    faster = {"torch": fused, "tensorflow": folded if len(shape) == 3 else layers}
    source = {None: layers, "cpu": faster.get(keras.backend.backend(), layers), "gpu": repeatable}[device]
    convolution, pooling = (getattr(source, f"{kind}{len(shape)}D") for kind in ("Conv", "MaxPooling"))
    policy = {"float32": "float32", "bfloat16": "mixed_bfloat16"}[options.precision]
    inputs = values = keras.Input((*shape, 1))
    if options.noise:
        values = layers.GaussianNoise(options.noise)(values)
    for filters, kernel, repeats in zip(options.filters, options.kernels, options.convolutions):
        sizes = values.shape[1:-1]
        for repeat in range(repeats):
            window = [kernel if size > 1 else 1 for size in sizes]
            values = convolution(filters, window, padding="same", dtype=policy)(values)
            if repeat == repeats - 1 and options.pool > 1:
                # A leaky ReLU keeps order, so pooling before it gives the same values for a fraction of the work.
                values = pooling([min(size, options.pool) for size in sizes], dtype=policy)(values)
            values = layers.LeakyReLU(options.leak, dtype=policy)(values)
        values = layers.Dropout(options.dropout, dtype=policy)(values)
    share_kept = prod(values.shape[1:-1]) / prod(shape)
    values = layers.Flatten(dtype=policy)(values)
    if not options.dense:
        # A few hundred trials never unlearn random weights on every voxel. And RMSprop moves each weight alike, so the
        # outputs are scaled for one learning rate to suit a slice and a whole brain.
        values = layers.Dense(classes, kernel_initializer="zeros", dtype="float32")(values)
        gain = READOUT_GAIN / max(share_kept * (filled or prod(shape)), READOUT_GAIN)
        return keras.Model(inputs, layers.Rescaling(gain, dtype="float32")(values))
    values = layers.Dense(options.dense, dtype=policy)(values)
    values = layers.LeakyReLU(options.leak, dtype=policy)(values)
    values = layers.Dropout(options.dense_dropout, dtype=policy)(values)
    return keras.Model(inputs, layers.Dense(classes, dtype="float32")(values))


def optimiser_for(options: "NetworkSettings") -> Any:
    """A scaled readout's gradients are so small that Keras's usual epsilon would swamp them."""
    return keras.optimizers.RMSprop(options.learning_rate, options.rho, epsilon=1e-7 if options.dense else 1e-13)


def categorical_loss(truth: Any, logits: Any) -> Any:
    return -keras.ops.sum(truth * keras.ops.log_softmax(logits), axis=-1)


def binary_loss(truth: Any, logits: Any) -> Any:
    """Binary cross-entropy of the softmax outputs. Keras's own would read their logits as a sigmoid's."""
    ops = keras.ops
    p = ops.clip(ops.softmax(logits), 1e-7, 1 - 1e-7)
    return -ops.sum(ops.multiply(truth, ops.log(p)) + ops.multiply(1 - truth, ops.log(1 - p)), axis=-1)


def attributions(network: Any, batches_by_class: Sequence[Iterable[Array]]) -> list[Array]:
    """Return each class's mean gradient × input over its trials, one grid a class.

    Keras has no gradient function common to its back ends, but one step of descent on a gate that multiplies the input
    moves the gate by just that amount.
    """

    class Gated(keras.Model):
        def __init__(self) -> None:
            super().__init__()
            self.network = network
            self.gate = self.add_weight(shape=network.input_shape[1:], initializer="zeros")

        def call(self, grids: Any) -> Any:
            return self.network(grids * (1 + self.gate), training=False)

    network.trainable = False
    gated, classes = Gated(), len(batches_by_class)
    gated.compile(keras.optimizers.SGD(1.0), loss=lambda weights, logits: -keras.ops.sum(weights * logits, axis=-1))
    maps = []
    for contrast, batches in zip(np.eye(classes, dtype=np.float32) - 1 / classes, batches_by_class):
        gates, sizes = [], []
        for batch in batches:
            gated.gate.assign(np.zeros(gated.gate.shape, np.float32))
            gated.train_on_batch(batch, np.tile(contrast, (len(batch), 1)))
            gates.append(gated.gate.numpy().copy())
            sizes.append(len(batch))
        maps.append(np.average(gates, axis=0, weights=sizes))
    network.trainable = True
    return maps
