"""The networks' tests again, under Keras's other back ends."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

CHOSEN = [
    "fast_layers and cpu and shape0",
    "pooling_for_gpus and shape0",
    "splitting_a_batch",
    "packed_trials and 3",
    "saved_decoder and cnn",
    "killed_training and options1",
]


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_a_network_learns_resumes_and_is_saved(backend):
    if not find_spec(backend):
        pytest.skip(f"needs {backend}")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-n0",
        "-k",
        " or ".join(CHOSEN),
        Path(__file__).with_name("test_networks.py"),
    ]
    done = subprocess.run(command, env=os.environ | {"KERAS_BACKEND": backend}, capture_output=True, text=True)
    assert f"{len(CHOSEN)} passed" in done.stdout, done.stdout[-3000:]
