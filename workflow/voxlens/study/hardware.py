"""Is there a GPU to ask for?"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import distributions


@dataclass(frozen=True)
class GPU:
    present: bool  # Networks run in the CUDA environment.
    request: int  # The `gpu` resource of a network's job.
    partition: str | None = None  # A SLURM partition that has GPUs, for a profile that names none.


def find_gpu(setting: bool | str) -> GPU:
    if setting is False:
        return GPU(False, 0)
    partitions = [line.split() for line in _ask("sinfo", "--noheader", "--format=%R %G").splitlines()]
    with_gpus = [name for name, *resources in partitions if "gpu" in "".join(resources)]
    if partitions and not with_gpus and setting == "auto":
        return GPU(False, 0)  # SLURM would refuse a job that asks for one.
    present = setting is True or bool(with_gpus) or "GPU" in _ask("nvidia-smi", "--list-gpus")
    return GPU(present, 1, next(iter(with_gpus), None))


def mention_idle_gpu() -> None:
    """For networks that have a GPU and run in this environment: say so if its TensorFlow cannot use one."""
    if os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow" and any(distributions(name="tensorflow-cpu")):
        print(
            "The networks will hold a GPU but train on CPUs, as this TensorFlow has no CUDA. "
            "Add `--sdm conda` to use the GPU, or put `gpu: false` in the config to leave it free.",
            file=sys.stderr,
        )


def _ask(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except subprocess.SubprocessError:
        return ""
