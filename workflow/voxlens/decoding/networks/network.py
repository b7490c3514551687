"""A Keras network over a space's features."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np

from voxlens.decoding.networks.architecture import attributions, build
from voxlens.decoding.networks.grids import InputGrid
from voxlens.decoding.networks.settings import NetworkSettings
from voxlens.errors import reading
from voxlens.files.storage import atomic
from voxlens.parallel import blocks
from voxlens.spaces.space import Space
from voxlens.types import Array

ACTIVATION_BYTES = 200_000_000  # A batch whose first layer would take more is split, and its gradients are summed.
CACHE_BYTES = 20_000_000  # On CPUs, PyTorch is fastest with chunks of this size.


class Network:
    def __init__(self, model: Any, grid: InputGrid, options: NetworkSettings, in_cache: bool = False) -> None:
        self.model, self.grid, self.options = model, grid, options
        self.classes = model.output_shape[-1]
        per_trial = 4 * np.prod(grid.shape) * options.filters[0]
        most = min(ACTIVATION_BYTES, CACHE_BYTES) if in_cache else ACTIVATION_BYTES
        divisors = (size for size in range(options.batch, 0, -1) if options.batch % size == 0)
        self.chunk = next((size for size in divisors if size * per_trial <= most), 1)

    @classmethod
    def load(cls, path: Path, space: Space, options: NetworkSettings) -> "Network":
        with reading(file := path.with_suffix(".keras"), "a Keras network"):
            model = keras.saving.load_model(file, compile=False, safe_mode=True)
        return cls(model, InputGrid(space, options.dimensions), options)

    def scores(self, values: Array) -> Array:
        """Return the logits of prepared trials, (trials, classes)."""
        parts = [self.model.predict_on_batch(grids) for grids in self._chunks(values)]
        return np.concatenate(parts) if parts else np.empty((0, self.classes))

    def maps(self, values: Array, labels: Array) -> Array:
        """Return each class's gradient × input, (classes, features)."""
        by_class = [self._chunks(values[labels == label]) for label in range(self.classes)]
        return np.array([self.grid.to_voxels(cells) for cells in attributions(self.model, by_class)])

    def store(self, path: Path) -> dict[str, Array]:
        """Write the network without its optimiser, loss and special layers, so that plain Keras can load it."""
        plain = build(self.grid.shape, self.classes, self.options, len(self.grid.filled))
        plain.set_weights(self.model.get_weights())
        with atomic(path.with_suffix(".keras")) as partial:
            plain.save(partial)
        return {}

    def _chunks(self, values: Array) -> Iterator[Array]:
        return (self.grid(values[part]) for part in blocks(len(values), self.chunk))
