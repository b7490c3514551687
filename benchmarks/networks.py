"""A training step of the paper's networks under each installed back end, beside a plain PyTorch loop.

Each runs in a process of its own, on simulated trials of Mitchell's grid. It needs PyTorch.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np

from harness import show, timed
from voxlens.parallel import usable_threads

SHAPE, VOXELS, BATCH, CLASSES = (51, 61, 23), 21_764, 128, 12
PLAIN, PLAIN_CHUNKS = "plain", {2: 32, 3: 8}  # It is given its grids ready-made, and sums these chunks' gradients.


def plain_step(dimensions: int) -> Callable[[], None]:
    import torch
    from torch import nn

    torch.set_num_threads(usable_threads())
    convolution, pooling = getattr(nn, f"Conv{dimensions}d"), getattr(nn, f"MaxPool{dimensions}d")
    layout, shape = {2: torch.channels_last, 3: torch.channels_last_3d}[dimensions], SHAPE[:dimensions]
    layers = []
    for channels, filters in ((1, 32), (32, 64), (64, 128)):
        layers += [convolution(channels, filters, 3, padding=1), pooling(2), nn.LeakyReLU(0.1), nn.Dropout(0.25)]
    layers += [nn.Flatten(), nn.Linear(128 * int(np.prod(np.array(shape) // 8)), 625), nn.LeakyReLU(0.1)]
    network = nn.Sequential(*layers, nn.Dropout(0.5), nn.Linear(625, CLASSES)).to(memory_format=layout)
    optimiser = torch.optim.RMSprop(network.parameters(), lr=0.001, alpha=0.85)
    grids, labels = torch.randn(BATCH, 1, *shape).to(memory_format=layout), torch.arange(BATCH) % CLASSES

    def step() -> None:
        optimiser.zero_grad()
        for some, theirs in zip(grids.split(PLAIN_CHUNKS[dimensions]), labels.split(PLAIN_CHUNKS[dimensions])):
            (nn.functional.cross_entropy(network(some), theirs, reduction="sum") / BATCH).backward()
        optimiser.step()

    return step


def our_step(dimensions: int) -> Callable[[], None]:
    import keras

    from voxlens.decoding.networks.training import Trainer
    from voxlens.spaces.loading import as_space
    from voxlens.study.config import decoder_settings

    depth = np.linalg.norm(np.indices(SHAPE).T / SHAPE - 0.5, axis=-1).T
    mask = np.argsort(np.argsort(depth, axis=None)).reshape(SHAPE) < VOXELS
    trainer = Trainer(as_space(mask), CLASSES, decoder_settings("cnn", dimensions=dimensions))
    responses = np.random.default_rng(0).standard_normal((BATCH, VOXELS), np.float32)
    trials = trainer.on_device(responses, np.arange(BATCH) % CLASSES)
    return partial(trainer.step, trials, keras.ops.arange(BATCH))


def seconds(backend: str, dimensions: int) -> float:
    command = [sys.executable, __file__, "--one", backend, str(dimensions)]
    environment = os.environ | {"KERAS_BACKEND": backend, "CUDA_VISIBLE_DEVICES": "", "KERAS_TORCH_DEVICE": "cpu"}
    return float(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    if one := parser.parse_args().one:
        dimensions = int(one[1])
        print(timed((plain_step if one[0] == PLAIN else our_step)(dimensions), repeats=20 if dimensions == 2 else 3)[0])
        sys.exit()
    rows = []
    for dimensions in (2, 3):
        plain = seconds(PLAIN, dimensions)
        rows.append({"Network": f"{dimensions}D", "Plain PyTorch, s": plain})
        for backend in filter(find_spec, ("torch", "tensorflow")):
            ours = seconds(backend, dimensions)
            rows[-1] |= {f"{backend}, s": ours, f"{backend}, ratio": ours / plain}
    show(f"A step of {BATCH} simulated trials, {usable_threads()} threads", rows)
