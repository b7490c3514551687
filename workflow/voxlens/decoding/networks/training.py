"""Train convolutional decoders."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

import keras
import numpy as np
from tqdm import tqdm

from voxlens.decoding.balance import are_unequal, trial_weights
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.folds import Fold
from voxlens.decoding.networks.architecture import binary_loss, build, categorical_loss, optimiser_for
from voxlens.decoding.networks.devices import configure_backend
from voxlens.decoding.networks.grids import InputGrid
from voxlens.decoding.networks.network import Network
from voxlens.decoding.networks.settings import NetworkSettings
from voxlens.decoding.networks.stepping import Tensor, Trials, assign, stepper
from voxlens.errors import InputError
from voxlens.parallel import blocks, usable_threads
from voxlens.seeds import derive_seed
from voxlens.spaces.space import Space
from voxlens.types import Array

CHECK_EVERY = 20  # Steps between looks at the loss, and at the inner validation fold.
PLANNED_STEPS = 500  # So many batches' rows go to the device at once.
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

    def __init__(self, space: Space, classes: int, options: NetworkSettings, threads: int | None = None) -> None:
        self.device = configure_backend(usable_threads(threads))
        in_cache = not self.device.gpu and keras.backend.backend() == "torch"
        self.options, self.classes, self.grid = options, classes, InputGrid(space, options.dimensions)
        self.model = build(self.grid.shape, classes, options, len(self.grid.filled), self.device.kind)
        self.network = Network(self.model, self.grid, options, in_cache)
        optimiser, loss = optimiser_for(options), binary_loss if options.loss == "binary" else categorical_loss
        self._stepper = stepper(self.model, loss, optimiser, self.network.chunk)
        # Weights, dropout's random state and the optimiser's averages.
        self.variables = [*_layer_variables(self.model), *optimiser.variables]
        self._fresh_optimiser = [variable.numpy().copy() for variable in optimiser.variables]

    def restart(self, seed: int) -> None:
        keras.utils.set_random_seed(seed)
        fresh = _layer_variables(build(self.grid.shape, self.classes, self.options))
        assign(self.variables, [variable.numpy() for variable in fresh] + self._fresh_optimiser)

    def on_device(self, responses: Array, labels: Array) -> Trials:
        truth = np.eye(self.classes, dtype=np.float32)[labels]
        return Trials(self.grid.packed(responses), truth, self.grid.filled, self.grid.shape)

    def step(self, trials: Trials, rows: Tensor, seed: int = 0) -> Tensor:
        """Return the loss, which the device may be yet to compute."""
        return self._stepper.step(trials, rows, seed)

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

        trials, steps = self.on_device(train, known), range(progress.step + 1, options.steps + 1)
        batches = _batches(np.flatnonzero(~held), known, options.batch, seed, steps)
        for step, rows in zip(tqdm(steps, "steps", delay=30, mininterval=30), batches):
            batch_loss, progress.step = self.step(trials, rows, derive_seed(seed, step)), step
            is_checked = step % CHECK_EVERY == 0 or step == options.steps
            if is_checked and not np.isfinite(float(batch_loss)):
                raise InputError("The network's loss became infinite. Lower `learning_rate`.")
            self._watch(progress, test, labels[fold.test])
            if held.any() and is_checked:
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

    def _resume(self, seed: int, checkpoints: Checkpoints) -> tuple[Progress, list[Array]]:
        """Return the progress and the best weights so far, having set the network to where it stopped."""
        facts, arrays = checkpoints.load("current") or ({}, {})
        if facts.pop("seed", None) != seed:
            self.restart(seed)
            return Progress(), []
        assign(self.variables, [values for name, values in arrays.items() if name.startswith("now")])
        return Progress(**facts), [values for name, values in arrays.items() if name.startswith("best")]


def _layer_variables(model: keras.Model) -> list[keras.Variable]:
    return [variable for layer in model.layers for variable in layer.variables]


def _batches(trials: Array, labels: Array, size: int, seed: int, steps: range) -> Iterator[Tensor]:
    for part in blocks(len(steps), PLANNED_STEPS):
        rows = [_batch(trials, labels, size, np.random.default_rng([seed, step])) for step in steps[part]]
        yield from keras.ops.convert_to_tensor(np.array(rows, np.int32))


def _batch(trials: Array, labels: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw a step's trials, and of unequal classes each equally often."""
    if are_unequal(labels[trials]):
        return rng.choice(trials, size, p=trial_weights(labels[trials]) / len(trials))
    return np.resize(rng.permutation(trials), size)
