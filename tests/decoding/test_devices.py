"""Which device a network trains on. No test here has a GPU: each back end is only told that it has one."""

import os
import subprocess
import sys
import tempfile
import threading
from importlib.util import find_spec

import pytest

from voxlens.cards import DEVICE, NO_CARDS, ON_CPU, device_for

BACKENDS = [
    pytest.param(name, marks=pytest.mark.skipif(not find_spec(name), reason=f"needs {name}"))
    for name in ("tensorflow", "jax", "torch")
]
# What makes each back end report a card, and what shows that it was asked to be deterministic.
PRETENCES = {
    "tensorflow": (
        "import tensorflow as tf; tf.config.get_visible_devices = lambda kind: [SimpleNamespace(name='0')]; "
        "tf.config.experimental.get_device_details = lambda gpu: {'device_name': 'Mock 1'}",
        "import_module('tensorflow.python.framework.config').is_op_determinism_enabled()",
    ),
    "jax": (
        "import jax; jax.default_backend = lambda: 'gpu'; real = jax.devices; "
        "jax.devices = lambda *kind: real(*kind) if kind else [SimpleNamespace(device_kind='Mock 1')]",
        "os.environ['XLA_FLAGS'] == '--xla_gpu_deterministic_ops=true'",
    ),
    "torch": (
        "import torch; devices._torch_device = lambda: 'cuda'; torch.cuda.get_device_name = lambda: 'Mock 1'",
        "torch.are_deterministic_algorithms_enabled() and os.environ['CUBLAS_WORKSPACE_CONFIG'] == ':4096:8'",
    ),
}
TRAINING = """
import os
from importlib import import_module
from types import SimpleNamespace
import numpy as np
from voxlens.decoding.networks import devices, repeatable
from voxlens.decoding.networks.training import Trainer
from voxlens.spaces.loading import as_space
from voxlens.study.config import decoder_settings
{pretence}
trainer = Trainer(as_space(np.ones((4, 4, 4), bool)), 2, decoder_settings("cnn", preset="compact", batch=4))
trainer.restart(0)
trials = trainer.on_device(np.eye(4, 64, dtype=np.float32), np.arange(4) % 2)
assert np.isfinite(float(trainer.step(trials, devices.ops.arange(4))))
assert any(isinstance(layer, repeatable.MaxPooling3D) for layer in trainer.model.layers)
assert {check}
"""


def in_a_job(code, backend, **environment):
    environment = os.environ | {"KERAS_BACKEND": backend} | environment
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_on_a_gpu_the_back_end_is_deterministic_and_the_log_names_the_card(backend):
    pretence, check = PRETENCES[backend]
    done = in_a_job(TRAINING.format(pretence=pretence, check=check), backend, **{DEVICE: "gpu"})
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Training on a GPU (Mock 1) with" in done.stdout


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_job_that_was_given_a_gpu_does_not_train_without_one(backend):
    code = "from voxlens.decoding.networks.devices import configure_backend; configure_backend(1)"
    done = in_a_job(code, backend, CUDA_VISIBLE_DEVICES="", **{DEVICE: "gpu"})
    assert "InputError: This job was given a GPU, but" in done.stderr
    assert "finds none: the environment has CUDA_VISIBLE_DEVICES=''" in done.stderr


def test_a_card_that_the_build_has_no_code_for_is_refused(monkeypatch):
    from voxlens.decoding.networks import devices
    from voxlens.errors import InputError

    def fail(*arguments):
        raise RuntimeError("no kernel image is available for execution on the device\nMore advice.")

    monkeypatch.setattr(devices, f"_{devices.keras.backend.backend()}", lambda threads: devices.Device("V100"))
    monkeypatch.setattr(devices.ops, "conv", fail)
    with pytest.raises(InputError, match=r"cannot train on a GPU \(V100\).*no kernel image .* device\. Install"):
        devices.configure_backend(1)


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
def test_a_job_on_the_cpu_stays_off_apples_mps():
    code = (
        "import torch; torch.backends.mps.is_available = lambda: True\n"
        "from voxlens.decoding.networks.devices import configure_backend; configure_backend(1)"
    )
    assert "Training on the CPU with PyTorch." in in_a_job(code, "torch", **ON_CPU).stdout
    assert "mps" in in_a_job(code, "torch").stderr.lower()  # Where Keras would have gone.


@pytest.fixture
def environment(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": "3"})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return os.environ


@pytest.mark.parametrize("resources", [{}, {"gpu": 0}, {"gpu": 1, "cards": NO_CARDS}])
def test_a_job_without_a_gpu_is_shown_none(environment, resources):
    with device_for(resources):
        assert (environment["CUDA_VISIBLE_DEVICES"], environment["KERAS_TORCH_DEVICE"]) == ("", "cpu")


@pytest.mark.parametrize("resources", [{"gpu": 1}, {"gres": "gpu:a100:1"}])
def test_the_card_that_slurm_assigned_is_kept(environment, resources):
    with device_for(resources):
        assert (environment["CUDA_VISIBLE_DEVICES"], environment[DEVICE]) == ("3", "gpu")


def test_each_running_job_has_its_own_card_and_a_further_one_waits(environment):
    resources, taken = {"gpu": 1, "cards": "2=GPU-a,5=GPU-b"}, []

    def third_job():
        with device_for(resources):
            taken.append(environment["CUDA_VISIBLE_DEVICES"])

    with device_for(resources):
        taken.append(environment["CUDA_VISIBLE_DEVICES"])
        with device_for({"gpu": 1, "cards": "GPU-a=GPU-a,GPU-b=GPU-b"}):  # Of another study.
            taken.append(environment["CUDA_VISIBLE_DEVICES"])
            (third := threading.Thread(target=third_job, daemon=True)).start()
            third.join(0.5)
            assert taken == ["2", "GPU-b"]
        third.join(10)
    assert taken == ["2", "GPU-b", "5"]


def test_a_card_that_is_listed_twice_serves_two_jobs(environment):
    resources = {"gpu": 1, "cards": "0=GPU-a,0=GPU-a,1=GPU-b"}
    with device_for(resources), device_for(resources):
        assert environment["CUDA_VISIBLE_DEVICES"] == "0"
