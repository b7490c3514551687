"""Set up Keras's back end on its device, and refuse the CPU to a job that was given a GPU."""

import contextlib
import ctypes
import os
import platform
from dataclasses import dataclass
from typing import Literal

import keras
from keras import ops

from voxlens.cards import DEVICE, ON_CPU
from voxlens.errors import InputError

BACKENDS = {"torch": "PyTorch", "jax": "JAX", "tensorflow": "TensorFlow"}


@dataclass(frozen=True)
class Device:
    gpu: str | None = None  # Its model.
    why_not: str = ""  # Why there is none.

    @property
    def kind(self) -> Literal["cpu", "gpu"]:
        return "gpu" if self.gpu else "cpu"

    def __str__(self) -> str:
        hardware = f"a GPU ({self.gpu})" if self.gpu else "the CPU"
        return f"{hardware} with {BACKENDS[keras.backend.backend()]}"


def configure_backend(threads: int) -> Device:
    """Limit the back end's threads. A GPU is made deterministic, and kept from rounding float32 to ten bits."""
    backend = keras.backend.backend()
    device = {"torch": _torch, "jax": _jax, "tensorflow": _tensorflow}[backend](threads)
    if device.gpu:
        _try_out(device)
    elif os.environ.get(DEVICE) == "gpu":
        settings = [f"{name}='{value}'" for name, value in ON_CPU.items() if os.environ.get(name) == value]
        cause = f"the environment has {settings[0]}" if settings else device.why_not
        raise InputError(
            f"This job was given a GPU, but {BACKENDS[backend]} finds none: {cause}. "
            "Correct that, or set `gpu: false` to train on CPUs."
        )
    if DEVICE in os.environ:  # A job has a log, and a notebook is left in peace.
        print(f"Training on {device}.", flush=True)
    return device


def _try_out(device: Device) -> None:
    """A back end lists a card that its build has no code for, and fails only once it computes there."""
    try:
        values = ops.ones((1, 4, 4, 1))
        ops.convert_to_numpy(ops.conv(values + 1, ops.ones((3, 3, 1, 1))))
    except Exception as error:  # Each back end has its own kinds.
        raise InputError(
            f"Networks cannot train on {device}: {_first_line(error)}. Install a build that supports this card and its "
            "driver, or set `gpu: false` to train on CPUs."
        ) from error


def _torch(threads: int) -> Device:
    import torch

    torch.set_num_threads(threads)
    _reuse_freed_memory()
    if (kind := _torch_device()) == "cpu":
        if not torch.backends.cuda.is_built():
            return Device(why_not="it is built without CUDA, which voxlens's `gpu` extra brings on Linux")
        if os.environ.get(DEVICE) == "gpu":
            try:
                torch.cuda.init()  # Only this tells of a driver that is missing or too old.
            except RuntimeError as error:
                return Device(why_not=_first_line(error))
        return Device(why_not="Keras chose the CPU")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with a fixed workspace.
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.benchmark = False
    torch.backends.cudnn.allow_tf32 = False
    return Device(torch.cuda.get_device_name() if kind == "cuda" else kind.upper())


def _torch_device() -> str:
    """Keras has its own order of preference, in which Apple's MPS comes first. An empty tensor needs no kernel."""
    return ops.empty((0,)).device.type


def _jax(threads: int) -> Device:
    import jax

    # XLA reads its flags once, when it first looks for devices.
    if os.environ.get(DEVICE) != "cpu" and "xla_gpu_deterministic_ops" not in os.environ.get("XLA_FLAGS", ""):
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_deterministic_ops=true".strip()
    jax.config.update("jax_default_matmul_precision", "float32")
    if jax.default_backend() != "cpu":
        return Device(jax.devices()[0].device_kind)
    return Device(why_not="its CUDA plugin is missing, or did not start for a reason that this job's log gives")


def _tensorflow(threads: int) -> Device:
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)
    with contextlib.suppress(RuntimeError):  # The devices and pools are fixed once TensorFlow has run anything.
        if os.environ.get(DEVICE) == "cpu":
            tf.config.set_visible_devices([], "GPU")  # No variable hides Apple's GPU from tensorflow-metal.
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    if gpus := tf.config.get_visible_devices("GPU"):
        tf.config.experimental.enable_op_determinism()
        return Device(tf.config.experimental.get_device_details(gpus[0]).get("device_name", gpus[0].name))
    if not tf.test.is_built_with_cuda():
        return Device(why_not="it is built without CUDA, which voxlens's `gpu` extra or `--sdm conda` brings on Linux")
    return Device(why_not="the card, its driver or CUDA's libraries are missing or too old, as this job's log tells")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(". ")


def _reuse_freed_memory() -> None:
    """glibc would hand each chunk's activations back to the system, and taking them anew costs a tenth of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 500_000_000)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
