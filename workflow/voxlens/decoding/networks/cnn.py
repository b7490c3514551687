"""The convolutional decoder of Nathawani et al., and its variants."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from voxlens.costs import FLOP, Cost, Size
from voxlens.decoding.decoder import Effort, Readout, StudyDecoder, Tested
from voxlens.decoding.folds import Fold
from voxlens.decoding.networks.settings import NetworkSettings
from voxlens.decoding.preparation import Transform, fit_transforms, prepared, prepared_fold
from voxlens.decoding.sample import Sample
from voxlens.errors import counted, in_prose
from voxlens.options import planning
from voxlens.seeds import derive_seed
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts


class CNNDecoder(NetworkSettings, StudyDecoder):
    family: ClassVar[str] = "network"
    can_refit: ClassVar[bool] = False
    needs_geometry: ClassVar[bool] = True
    companion: ClassVar[str | None] = ".keras"
    presets: ClassVar[dict[str, Facts]] = {
        "deep": {"convolutions": [2, 3, 3]},
        "compact": {
            "dimensions": 3,
            "filters": [8],
            "kernels": [3],
            "convolutions": [1],
            "dense": 32,
            "batch": 32,
            "steps": 600,
            "patience": 200,
            "noise": 1.0,
        },
        "shallow": {
            "dimensions": 3,
            "filters": [4],
            "kernels": [3],
            "convolutions": [1],
            "pool": 1,
            "dense": 0,
            "leak": 0.5,
            "dropout": 0.5,
            "learning_rate": 0.01,
            "batch": 32,
            "steps": 100,
            "noise": 1.0,
            "centre": "auto",
        },
    }

    kind: Literal["cnn"] = "cnn"
    preset: Literal["paper", "deep", "compact", "shallow"] = "paper"
    """Which defaults the other options take."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return cls.presets.get(str(given.get("preset")).strip().lower(), {}) | given

    @property
    def training_steps(self) -> int:
        return self.steps

    def cut_to(self, steps: int | None) -> Self:
        return self.but(steps=min(self.steps, steps or self.steps))

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        from voxlens.decoding.networks.training import Trainer

        trainer = Trainer(sample.space, len(sample.classes), self, effort.threads)
        for number, fold in zip(effort.fold_numbers or range(len(folds)), folds):
            train, test = prepared_fold(sample, fold, self.components)
            scores, curve = [], []
            for start in range(self.initialisations):
                seed = derive_seed(effort.seed, number, start)
                progress = trainer.train(train, test, sample.labels, fold, seed, effort.checkpoints)
                scores += [np.array(snapshot) for snapshot in progress.scores]
                curve += progress.curve
            yield Tested(scores, curve=curve, device=str(trainer.device))

    def train(self, sample: Sample, fold: Fold, effort: Effort) -> tuple[Transform, Readout]:
        from voxlens.decoding.networks.training import Trainer

        trainer = Trainer(sample.space, len(sample.classes), self, effort.threads)
        transforms = fit_transforms(sample, fold, self.components)
        values, (transform,) = prepared(sample, fold.train, transforms), transforms.values()
        trainer.train(values, values[:0], sample.labels, fold, effort.seed, effort.checkpoints)
        return transform, trainer.network

    def restore(self, path: Path, arrays: Mapping[str, Array], space: Space) -> Readout:
        from voxlens.decoding.networks.network import Network

        return Network.load(path, space, self)

    @planning
    def cost(self, size: Size, folds: int, refits: int, unequal: bool) -> Cost:
        shape, channels, products, activations = sorted(size.shape)[-self.dimensions :], 1, 0, 0
        for filters, kernel, repeats in zip(self.filters, self.kernels, self.convolutions):
            products += prod(shape) * kernel ** len(shape) * filters * (channels + (repeats - 1) * filters)
            activations += prod(shape) * filters * repeats
            channels, shape = filters, [max(length // self.pool, 1) for length in shape]
        weights = prod(shape) * channels * (self.dense or size.classes)
        step = 3e-3 + 1e-8 * weights + self.batch * (6 * FLOP * (products + weights) + 3e-8 * activations)
        megabytes = 550 + 4 * size.megabytes + 5e-5 * weights + min(2e-5 * self.batch * activations, 1000)
        return Cost(megabytes, 6 + folds * self.initialisations * self.steps * step)

    @planning
    def gpu_cost(self, size: Size, folds: int) -> Cost:
        """Assume a modest card: a hundred cores' worth, and 30 ms a step besides."""
        on_cpu, steps = self.cost(size, folds, 0, False), folds * self.initialisations * self.steps
        return Cost(
            on_cpu.megabytes + 3000, folds * 0.02 * size.megabytes, gpu_seconds=60 + 0.03 * steps + on_cpu.seconds / 100
        )

    @planning
    def describe(self) -> str:
        units = [
            f"{f'{repeats} × ' if repeats > 1 else ''}{filters} kernels of side {side}"
            for filters, side, repeats in zip(self.filters, self.kernels, self.convolutions)
        ]
        stop = f", stopped after {self.patience} without gain on an inner fold" if self.patience else ""
        noise = f", with input noise of SD {self.noise:g}" if self.noise else ""
        repeats = f", from each of {self.initialisations} initialisations" if self.initialisations > 1 else ""
        pooling = {1: "", 2: "max pooling and "}.get(self.pool, f"max pooling by {self.pool} and ")
        dense = f"{self.dense} dense units with a dropout of {self.dense_dropout:g}"
        return (
            f"a {self.dimensions}D convolutional network (Nathawani et al. 2016) on standardised voxels"
            f"{self._reduction}, with {pooling}a dropout of {self.dropout:g} after each of its units "
            f"({in_prose(units)}) and {dense if self.dense else 'a linear readout that starts at zero'}, trained on "
            f"{self.loss} cross-entropy by RMSprop (learning rate {self.learning_rate:g}, ρ = {self.rho:g}) for "
            f"{counted(self.steps, 'step')} of {self.batch} trials{stop}{noise}{repeats}"
        )
