"""Steps of training whose data and loss stay on the back end's device. It needs only Keras and NumPy."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from voxlens.types import Array

Tensor = Any  # Of the back end.


class Trials:
    """Training trials on the device, without the empty cells around the brain."""

    def __init__(self, values: Array, truth: Array, cells: Array, shape: tuple[int, ...]) -> None:
        """`values` is (trials, cells), `truth` is (trials, classes), and `cells` are flat places in the grid."""
        sources = np.full(int(np.prod(shape)), len(cells), np.int32)
        sources[cells] = np.arange(len(cells))
        self._values, self._truth, self._sources = map(ops.convert_to_tensor, (values, truth, sources))
        self._shape = shape

    def take(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return some trials' (rows, *shape, 1) grids, and their truth."""
        values = ops.pad(ops.take(self._values, rows, axis=0), [[0, 0], [0, 1]])
        grids = ops.reshape(ops.take(values, self._sources, axis=1), (-1, *self._shape, 1))
        return grids, ops.take(self._truth, rows, axis=0)


class Stepper(ABC):
    """Takes a batch in chunks, and sums their gradients. Keras's own loop would wait for the device at every step."""

    def __init__(self, model: Any, loss: Callable[[Tensor, Tensor], Tensor], optimiser: Any, chunk: int) -> None:
        self.model, self.loss, self.optimiser, self.chunk = model, loss, optimiser, chunk
        optimiser.build(model.trainable_variables)

    def step(self, trials: Trials, rows: Tensor, seed: int) -> Tensor:
        """Learn from these rows, and return their mean loss."""
        chunks, total, summed = rows.shape[0] // self.chunk, 0.0, None
        for start in range(0, rows.shape[0], self.chunk):
            loss, summed = self._add_gradients(*trials.take(rows[start : start + self.chunk]), summed, 1 / chunks)
            total += loss
        self._apply(summed)
        return total

    @abstractmethod
    def _add_gradients(self, grids: Tensor, truth: Tensor, summed: Any, fraction: float) -> tuple[Tensor, Any]:
        """Return a chunk's share of the loss, and the sum of the gradients so far."""

    def _apply(self, gradients: Any) -> None:
        self.optimiser.apply(gradients, self.model.trainable_variables)


class _Torch(Stepper):
    def step(self, trials: Trials, rows: Tensor, seed: int) -> Tensor:
        import torch

        # Dropout draws from PyTorch's own generator here, which no checkpoint holds.
        generators = {"cpu": torch.default_generator, "cuda": torch.cuda}
        generators.get(rows.device.type, torch).manual_seed(seed)
        self.model.zero_grad()
        return super().step(trials, rows, seed)

    def _add_gradients(self, grids: Tensor, truth: Tensor, summed: Any, fraction: float) -> tuple[Tensor, Any]:
        loss = ops.mean(self.loss(truth, self.model(grids, training=True))) * fraction
        loss.backward()
        return loss.detach(), [weight.value.grad for weight in self.model.trainable_variables]

    def _apply(self, gradients: Any) -> None:
        import torch

        with torch.no_grad():
            super()._apply(gradients)


class _TensorFlow(Stepper):
    def __init__(self, *arguments: Any) -> None:
        import tensorflow as tf

        super().__init__(*arguments)
        self._add_gradients, self._apply = tf.function(self._add_gradients), tf.function(self._apply)  # type: ignore[method-assign]

    def _add_gradients(self, grids: Tensor, truth: Tensor, summed: Any, fraction: float) -> tuple[Tensor, Any]:
        import tensorflow as tf

        with tf.GradientTape() as tape:
            loss = ops.mean(self.loss(truth, self.model(grids, training=True))) * fraction
        return loss, _added(tape.gradient(loss, self.model.trainable_variables), summed)


class _Jax(Stepper):
    def __init__(self, *arguments: Any) -> None:
        import jax

        super().__init__(*arguments)
        self._gradients = jax.jit(jax.value_and_grad(self._loss, has_aux=True))
        self._update = jax.jit(self.optimiser.stateless_apply)

    def _loss(self, weights: list, state: list, grids: Tensor, truth: Tensor, fraction: float) -> tuple[Tensor, list]:
        logits, state = self.model.stateless_call(weights, state, grids, training=True)
        return ops.mean(self.loss(truth, logits)) * fraction, state

    def _add_gradients(self, grids: Tensor, truth: Tensor, summed: Any, fraction: float) -> tuple[Tensor, Any]:
        weights, random = self.model.trainable_variables, self.model.non_trainable_variables
        (loss, state), gradients = self._gradients(_values(weights), _values(random), grids, truth, fraction)
        assign(random, state)
        return loss, _added(gradients, summed)

    def _apply(self, gradients: Any) -> None:
        weights, averages = self.model.trainable_variables, self.optimiser.variables
        new_weights, new_averages = self._update(_values(averages), gradients, _values(weights))
        assign([*weights, *averages], [*new_weights, *new_averages])


def stepper(model: Any, loss: Callable[[Tensor, Tensor], Tensor], optimiser: Any, chunk: int) -> Stepper:
    kind = {"torch": _Torch, "tensorflow": _TensorFlow, "jax": _Jax}[keras.backend.backend()]
    return kind(model, loss, optimiser, chunk)


def _added(gradients: list[Tensor], summed: list[Tensor] | None) -> list[Tensor]:
    return gradients if summed is None else [new + old for new, old in zip(gradients, summed)]


def _values(variables: list[Any]) -> list[Tensor]:
    return [variable.value for variable in variables]


def assign(variables: list[Any], values: list[Any]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
