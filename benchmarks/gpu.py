"""Check that a GPU trains the paper's networks as the CPU does and repeatably, and print its speed-up.

It needs only Keras, NumPy and the back end that KERAS_BACKEND names, and runs from a clone with nothing installed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "workflow"))

SHAPE, BATCH, CLASSES = (51, 61, 23), 128, 12
CHUNKS = {False: {2: 32, 3: 2}, True: {2: 128, 3: 16}}  # Without and with a GPU, by the network's dimensions.
CHECKED_STEPS, TIMED_SECONDS, TOLERANCE = 2, 5, 0.01
PAPER = SimpleNamespace(
    filters=(32, 64, 128),
    kernels=(3, 3, 3),
    convolutions=(1, 1, 1),
    pool=2,
    dense=625,
    leak=0.1,
    dropout=0.25,
    dense_dropout=0.5,
    rho=0.85,
    learning_rate=0.001,
    noise=0.0,
    precision="float32",
)


def measure(dimensions: int) -> dict:
    """Train on simulated trials, on whichever device this process sees."""
    from keras import ops

    from voxlens.decoding.networks.architecture import build, categorical_loss, optimiser_for
    from voxlens.decoding.networks.devices import configure_backend
    from voxlens.decoding.networks.stepping import Trials, stepper

    threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    device, shape = configure_backend(threads), SHAPE[:dimensions]
    has_gpu = bool(device.gpu)
    rng, cells, rows = np.random.default_rng(0), np.arange(np.prod(shape)), ops.arange(BATCH)
    truth = np.eye(CLASSES, dtype=np.float32)[np.arange(BATCH) % CLASSES]
    trials = Trials(rng.standard_normal((BATCH, len(cells)), np.float32), truth, cells, shape)

    def learner(options):
        model = build(shape, CLASSES, options, device=device.kind)
        spreads = [np.prod(weights.shape[:-1]) ** -0.5 * (weights.ndim > 1) for weights in model.get_weights()]
        model.set_weights([rng.normal(0, spread, each.shape) for spread, each in zip(spreads, model.get_weights())])
        return stepper(model, categorical_loss, optimiser_for(options), CHUNKS[has_gpu][dimensions])

    # Devices draw their dropout differently, so the check goes without.
    checked = learner(SimpleNamespace(**vars(PAPER) | {"dropout": 0, "dense_dropout": 0, "learning_rate": 1e-5}))
    outputs = [checked.model.predict_on_batch(trials.take(rows[:4])[0])]
    for step in range(CHECKED_STEPS):
        checked.step(trials, rows, step)
    outputs.append(checked.model.predict_on_batch(trials.take(rows[:4])[0]) - outputs[0])

    timed, steps, seconds = learner(PAPER), 0, 0.0
    float(timed.step(trials, rows, 0))
    start = time.perf_counter()
    while seconds < TIMED_SECONDS:
        losses = [timed.step(trials, rows, step) for step in range(20 if has_gpu else 1)]
        float(losses[-1])  # Waits for the device.
        steps, seconds = steps + len(losses), time.perf_counter() - start
    return {"device": str(device), "seconds": seconds / steps, "outputs": np.array(outputs).tolist()}


def in_own_process(dimensions: int, **environment: str) -> dict:
    command = [sys.executable, __file__, "--one", str(dimensions)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment).splitlines()[-1])


def compare(dimensions: int) -> bool:
    from voxlens.cards import ON_CPU

    cpu, best, again = in_own_process(dimensions, **ON_CPU), in_own_process(dimensions), in_own_process(dimensions)
    repeats = best["outputs"] == again["outputs"]
    expected, found = np.array(cpu["outputs"]), np.array(best["outputs"])
    first, learned = np.linalg.norm(found - expected, axis=(1, 2)) / np.linalg.norm(expected, axis=(1, 2))
    print(
        f"{dimensions}D, simulated trials: a step takes {cpu['seconds']:.3g} s on the CPU and {best['seconds']:.3g} s "
        f"on {best['device']}, a speed-up of {cpu['seconds'] / best['seconds']:.3g}. The first outputs differ by "
        f"{first:.1e} of their size, and what {CHECKED_STEPS} steps add to them by {learned:.1e}. "
        f"A second run gave {'the same' if repeats else 'other'} outputs.",
        flush=True,
    )
    return repeats and max(first, learned) <= TOLERANCE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one", type=int, help=argparse.SUPPRESS)
    if dimensions := parser.parse_args().one:
        print(json.dumps(measure(dimensions)))
    elif not all([compare(2), compare(3)]):
        sys.exit(f"The devices disagree by more than {TOLERANCE}, or one does not repeat itself.")
