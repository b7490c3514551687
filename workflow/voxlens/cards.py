"""Show a job the one card that it may train on, or none. This comes before any back end is imported."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DEVICE = "VOXLENS_DEVICE"  # In a job's environment: "gpu" or "cpu". Outside a job, Keras chooses.
NO_CARDS = "none"
# Each back end would otherwise find a device that CUDA's variable does not hide, such as Apple's MPS.
ON_CPU = {DEVICE: "cpu", "CUDA_VISIBLE_DEVICES": "", "KERAS_TORCH_DEVICE": "cpu", "JAX_PLATFORMS": "cpu"}


@contextmanager
def device_for(resources: Mapping[str, Any]) -> Iterator[None]:
    """Follow a job's resources. Where they list no `cards`, a scheduler has chosen one."""
    cards = resources.get("cards")
    if cards == NO_CARDS or not (resources.get("gpu") or "gpu" in str(resources.get("gres"))):
        os.environ.update(ON_CPU)
        yield
        return
    os.environ[DEVICE] = "gpu"
    if not cards:
        yield
        return
    # TensorFlow and JAX would take all of a card's memory, and leave none to a job that is allowed to share it.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ["CUDA_VISIBLE_DEVICES"], lock = _wait_for_one(cards.split(","))
    try:
        yield
    finally:
        os.close(lock)


def _wait_for_one(cards: list[str]) -> tuple[str, int]:
    """Return a card's name for CUDA, and its lock. Each card is `name=UUID`, once for each job that it may serve.

    The locks hold for all of a user's studies on this machine, and the system releases that of a job which is killed.
    """
    has_waited = False
    while True:
        for number, card in enumerate(cards):
            alias, _, uuid = card.partition("=")
            if (lock := _try_lock(f"{uuid}-{cards[:number].count(card)}")) is not None:
                return alias, lock
        if not has_waited:
            print("Waiting for a GPU, as other jobs of voxlens hold them all.", flush=True)
        has_waited = True
        time.sleep(1)


def _try_lock(name: str) -> int | None:
    path = Path(tempfile.gettempdir(), f"voxlens-{os.getuid()}-{name.replace('/', '-')}.lock")
    lock = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock
