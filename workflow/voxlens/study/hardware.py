"""What this machine or its cluster offers, and whether the networks can use a GPU there."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import distributions
from math import inf

from voxlens.types import Facts

AMPLE_MINUTES = 24 * 60
_OUT_OF_SERVICE = re.compile(r"down|drain|fail|future|inval|maint|unk|.*\*$")
_FOR_TRIALS = re.compile(r"debug|test|dev|interactive", re.I)


@dataclass(frozen=True)
class Partition:
    """Those nodes of a SLURM partition that are alike."""

    name: str
    is_default: bool
    minutes: float
    megabytes: int
    has_gpus: bool


def partitions() -> list[Partition]:
    """List what takes jobs now, which is nothing without SLURM."""
    rows = [
        line.split("|") for line in _ask("sinfo", "--noheader", "--exact", "--format=%P|%a|%T|%l|%m|%G").splitlines()
    ]
    return [
        Partition(name.removesuffix("*"), name.endswith("*"), _minutes(limit), int(memory.rstrip("+")), "gpu" in gres)
        for name, available, state, limit, memory, gres in (row for row in rows if len(row) == 6)
        if available == "up" and not _OUT_OF_SERVICE.match(state)
    ]


def _minutes(limit: str) -> float:
    """Read [[days-]hours:]minutes:seconds."""
    if not (parts := re.findall(r"\d+", limit)):
        return inf
    return sum(int(part) * unit for part, unit in zip(reversed(parts), (1 / 60, 1, 60, 24 * 60)))


def machine_megabytes() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6


@dataclass(frozen=True)
class GPU:
    is_held: bool = False  # Do the networks' jobs ask for one?
    is_usable: bool = False  # Can their back end train on it?
    backend: str | None = None  # Keras's, unless a conda environment brings its own.
    partition: str | None = None  # One that has GPUs, for a profile that names none.
    note: str = ""

    @property
    def resources(self) -> Facts:
        """A resource without a value would erase the profile's default, and so is left out."""
        return {
            name: value for name, value in (("gpu", int(self.is_held)), ("slurm_partition", self.partition)) if value
        }


def find_gpu(setting: bool | str, on_cluster: bool, in_conda: bool) -> GPU:
    if setting is False:
        return GPU()
    offered = partitions() if on_cluster else []
    with_gpus = [partition for partition in offered if partition.has_gpus]
    if setting == "auto" and not (with_gpus if offered else "GPU" in _ask("nvidia-smi", "--list-gpus")):
        return GPU()
    name = max(with_gpus, key=_suitability).name if with_gpus else None
    if in_conda:
        return GPU(is_held=True, is_usable=True, partition=name)
    if backend := _backend_with_cuda():
        return GPU(is_held=True, is_usable=True, backend=backend, partition=name)
    remedy = "no CUDA back end of Keras was found. Install voxlens with its `gpu` extra, or add `--sdm conda`."
    if setting is True:  # A site's own build may have CUDA without saying so.
        return GPU(
            is_held=True, partition=name, note=f"The networks will hold a GPU but may train on CPUs, as {remedy}"
        )
    return GPU(note=f"The networks will leave the GPU free and train on CPUs, as {remedy}")


def _suitability(partition: Partition) -> tuple[bool, float]:
    return not _FOR_TRIALS.search(partition.name), min(partition.minutes, AMPLE_MINUTES)


def _backend_with_cuda() -> str | None:
    """Judge by the installed packages, since a login node has no card to try. KERAS_BACKEND has the last word."""
    installed = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    has_cudnn = any(name.startswith("nvidia-cudnn") for name in installed)
    able = {
        "torch": has_cudnn and "+cpu" not in installed.get("torch", "+cpu"),
        "jax": any(name.startswith("jax-cuda") for name in installed),
        "tensorflow": has_cudnn and "tensorflow" in installed,
    }
    asked = os.environ.get("KERAS_BACKEND")
    return next((backend for backend in ([asked] if asked else able) if able.get(backend)), None)


def _ask(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except subprocess.SubprocessError:
        return ""
