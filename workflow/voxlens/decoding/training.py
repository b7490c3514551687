"""Train convolutional decoders."""

import contextlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import keras
import numpy as np
from tqdm import tqdm

from voxlens.decoding.architecture import binary_loss, build
from voxlens.decoding.balance import are_unequal, trial_weights
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.cnn import CNNDecoder
from voxlens.decoding.folds import Fold
from voxlens.decoding.grids import InputGrid
from voxlens.decoding.network import Network
from voxlens.errors import InputError
from voxlens.parallel import blocks, usable_threads
from voxlens.spaces.space import Space
from voxlens.types import Array

CHECK_EVERY = 20  # Steps between looks at the inner validation fold.
SNAPSHOT_EVERY = 25
CURVE_POINTS = 10


@dataclass
class Progress:
    """All that a training has recorded so far."""

    step: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)  # Test accuracy: shown, never acted on.
    scores: list[list[list[float]]] = field(default_factory=list)  # (snapshots, test trials, classes)
    best_loss: float = np.inf
    best_step: int = 0


class Trainer:
    """One compiled network, started afresh for each fold so that it is traced only once."""

    def __init__(self, space: Space, classes: int, options: CNNDecoder, threads: int | None = None) -> None:
        backend, on_cpu = keras.backend.backend(), _configure_backend(usable_threads(threads))
        self.is_torch = backend == "torch"
        self.options, self.classes, self.grid = options, classes, InputGrid(space, options.dimensions)
        self.model = build(self.grid.shape, classes, options, fold_3d=on_cpu and backend == "tensorflow")
        self.network = Network(self.model, self.grid, options, in_cache=on_cpu and self.is_torch)
        chunks = 1 if self.is_torch else options.batch // self.network.chunk  # PyTorch sums gradients by itself.
        optimiser = keras.optimizers.RMSprop(
            options.learning_rate, options.rho, gradient_accumulation_steps=chunks if chunks > 1 else None
        )
        loss = binary_loss if options.loss == "binary" else keras.losses.CategoricalCrossentropy(from_logits=True)
        self.model.compile(optimiser, loss, auto_scale_loss=False)
        optimiser.build(self.model.trainable_variables)
        # Weights, dropout's random state and the optimiser's averages.
        self.variables = [*_layer_variables(self.model), *optimiser.variables]
        self._fresh_optimiser = [variable.numpy().copy() for variable in optimiser.variables]

    def restart(self, seed: int) -> None:
        keras.utils.set_random_seed(seed)
        fresh = _layer_variables(build(self.grid.shape, self.classes, self.options))
        self._assign([variable.numpy() for variable in fresh] + self._fresh_optimiser)

    def step(self, responses: Array, labels: Array) -> None:
        truth = np.eye(self.classes, dtype=np.float32)[labels]
        chunks = ((self.grid(responses[part]), truth[part]) for part in blocks(len(labels), self.network.chunk))
        loss = self._torch_step(chunks) if self.is_torch else sum(self.model.train_on_batch(*chunk) for chunk in chunks)
        if not np.isfinite(loss):
            raise InputError("The network's loss became infinite. Lower `learning_rate`.")

    def _torch_step(self, chunks: Iterable[tuple[Array, Array]]) -> float:
        """Keras's own accumulation would go over every weight several times for each chunk."""
        import torch

        model, losses = self.model, []
        model.zero_grad()
        for grids, truth in chunks:
            loss = keras.ops.mean(model.loss(truth, model(grids, training=True))) * len(truth) / self.options.batch
            loss.backward()
            losses.append(loss.detach())
        with torch.no_grad():
            model.optimizer.apply([weight.value.grad for weight in model.trainable_weights], model.trainable_weights)
        return float(sum(losses))

    def train(
        self, train: Array, test: Array, labels: Array, fold: Fold, seed: int, checkpoints: Checkpoints | None = None
    ) -> Progress:
        """Train on a fold's prepared responses, given the whole sample's labels. The network stays as it ends."""
        checkpoints, options = checkpoints or Checkpoints(), self.options
        if done := checkpoints.load(str(seed)):
            return Progress(**done[0])
        progress, best = self._resume(seed, checkpoints)
        known = labels[fold.train]
        held = fold.inner()[0] if options.patience else np.zeros(len(known), bool)

        for step in tqdm(range(progress.step + 1, options.steps + 1), "steps", delay=30, mininterval=30):
            rows = _batch(np.flatnonzero(~held), known, options.batch, np.random.default_rng([seed, step]))
            self.step(train[rows], known[rows])
            progress.step = step
            self._watch(progress, test, labels[fold.test])
            if held.any() and (step % CHECK_EVERY == 0 or step == options.steps):
                if (loss := self._loss(train[held], known[held])) < progress.best_loss:
                    progress.best_loss, progress.best_step, best = loss, step, self.model.get_weights()
                elif step - progress.best_step >= options.patience:
                    break
            if checkpoints.due():
                state = {f"now{i}": variable.numpy() for i, variable in enumerate(self.variables)}
                state |= {f"best{i}": weights for i, weights in enumerate(best)}
                checkpoints.save("current", {"seed": seed, **asdict(progress)}, **state)
        if best:
            self.model.set_weights(best)
            progress.scores = [self.network.scores(test).tolist()]
        if len(test):
            checkpoints.save(str(seed), asdict(progress))
        return progress

    def _watch(self, progress: Progress, test: Array, truth: Array) -> None:
        """Record the test trials' scores, if this step is a snapshot or a point of the learning curve."""
        steps = self.options.steps
        is_snapshot = progress.step in range(steps, steps // 2, -SNAPSHOT_EVERY)[: self.options.snapshots]
        is_drawn = progress.step in {-(-steps * point // CURVE_POINTS) for point in range(1, CURVE_POINTS + 1)}
        if not len(test) or not (is_snapshot or is_drawn):
            return
        logits = self.network.scores(test)
        if is_drawn:
            progress.curve.append((progress.step, float(np.mean(logits.argmax(axis=1) == truth))))
        if is_snapshot:
            progress.scores.append(logits.tolist())

    def _loss(self, responses: Array, labels: Array) -> float:
        """Return the cross-entropy, with every class weighing the same."""
        logits = self.network.scores(responses).astype(float)
        losses = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(logits)), labels]
        return float(np.mean(losses * trial_weights(labels)))

    def _assign(self, values: list[Array]) -> None:
        for variable, value in zip(self.variables, values, strict=True):
            variable.assign(value)

    def _resume(self, seed: int, checkpoints: Checkpoints) -> tuple[Progress, list[Array]]:
        """Return the progress and the best weights so far, having set the network to where it stopped."""
        facts, arrays = checkpoints.load("current") or ({}, {})
        if facts.pop("seed", None) != seed:
            self.restart(seed)
            return Progress(), []
        self._assign([values for name, values in arrays.items() if name.startswith("now")])
        return Progress(**facts), [values for name, values in arrays.items() if name.startswith("best")]


def _layer_variables(model: keras.Model) -> list[keras.Variable]:
    return [variable for layer in model.layers for variable in layer.variables]


def _batch(trials: Array, labels: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw a step's trials, and of unequal classes each equally often."""
    if are_unequal(labels[trials]):
        return rng.choice(trials, size, p=trial_weights(labels[trials]) / len(trials))
    return np.resize(rng.permutation(trials), size)


def _configure_backend(threads: int) -> bool:
    """Limit the back end's threads, and tell whether it is PyTorch or TensorFlow without a GPU."""
    if keras.backend.backend() == "torch":
        import torch

        torch.set_num_threads(threads)
        return not torch.cuda.is_available()
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        # Recent GPUs would otherwise round float32 products to ten bits.
        tf.config.experimental.enable_tensor_float_32_execution(False)
        with contextlib.suppress(RuntimeError):  # The pools are fixed once TensorFlow has run anything.
            tf.config.threading.set_intra_op_parallelism_threads(threads)
            tf.config.threading.set_inter_op_parallelism_threads(1)
        return not tf.config.list_physical_devices("GPU")
    return False
