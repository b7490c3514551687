"""Decide whether the networks train on a GPU, with which back end, and on which cards or partition."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import Distribution, distributions
from math import ceil

from voxlens.cards import NO_CARDS
from voxlens.runner.hardware import Card, Partition, Site
from voxlens.types import Facts

AMPLE_MINUTES = 24 * 60
OLDEST_DRIVER = {12: 525, 13: 580}  # By CUDA's major version.
_FOR_TRIALS = re.compile(r"debug|test|dev|interactive", re.I)
_PLUGIN_ACCEPTS = re.compile(r"[\w.]+")  # As a `gpu_model`.
# A login node sees no cards, only the names of their types. These are the compute capabilities of the old ones.
_OLD_TYPES = {
    r"k(20|40|80)": 3.7,
    r"m(40|60)": 5.2,
    r"p100": 6.0,
    r"p40?|(gtx)?10[678]0|titan_?xp": 6.1,
    r"g?v100|titan_?v": 7.0,
}


@dataclass(frozen=True)
class Build:
    """A back end of Keras as it was compiled for CUDA."""

    backend: str
    cuda: int
    capability: float  # The lowest that it has code for.

    def objection_to(self, card: Card) -> str:
        if card.driver < (oldest := OLDEST_DRIVER.get(self.cuda, 0)):
            return (
                f"{self.backend} is built for CUDA {self.cuda}, which needs NVIDIA's driver {oldest} or later, and "
                f"this machine has {card.driver}"
            )
        if card.capability < self.capability:
            return (
                f"{self.backend} is built for compute capability {self.capability} or more, and the {card.name} has "
                f"{card.capability}"
            )
        return ""

    def takes(self, gpu_type: str) -> bool:
        """A type that is not known to be old counts as new."""
        return not any(
            capability < self.capability and re.search(rf"(?<![a-z\d])(tesla)?({names})(?!\d)", gpu_type.lower())
            for names, capability in _OLD_TYPES.items()
        )


CONDA_BUILD = Build("tensorflow", 12, 6.0)  # Of envs/keras-gpu.yaml.
ANY_BUILD = Build("", 0, 0)


@dataclass(frozen=True)
class GPU:
    is_held: bool = False  # Do the networks' jobs ask for one? Then they train on it or fail.
    is_forbidden: bool = False  # Even if a profile gives them one.
    backend: str | None = None
    cards: tuple[Card, ...] = ()  # On one machine, each running job takes one of these. A card may be listed twice.
    partition: str | None = None  # One that has GPUs, for a profile that names none,
    gpu_type: str | None = None  # and which of its types, if some are too old.
    note: str = ""

    @property
    def resources(self) -> Facts:
        """A resource without a value would erase the profile's default, and so is left out."""
        cards = ",".join(f"{card.alias}={card.uuid}" for card in self.cards)
        resources = {
            "gpu": int(self.is_held),
            "cards": NO_CARDS if self.is_forbidden else cards,
            "slurm_partition": self.partition,
            "gpu_model": self.gpu_type,
        }
        return {name: value for name, value in resources.items() if value}

    def for_jobs(self, count: int) -> "GPU":
        """List the cards often enough for so many jobs at once."""
        if count <= len(self.cards) or not self.cards:
            return self
        return replace(self, cards=self.cards * ceil(count / len(self.cards)))


def find_gpu(setting: bool | str, site: Site, in_conda: bool) -> GPU:
    if setting is False:
        return GPU(is_forbidden=True)
    if setting == "auto" and not (site.cards or any(partition.gpu_types for partition in site.partitions)):
        return GPU()
    builds = [CONDA_BUILD] if in_conda else _installed_builds()
    for build in builds:
        if gpu := _suiting(build, site):
            return replace(gpu, backend=build.backend)
    if setting is True:  # A site's own build or driver may do more than it says. If not, each job fails with the cause.
        return replace(_suiting(ANY_BUILD, site) or GPU(is_held=True), backend=builds[0].backend if builds else None)
    return GPU(note=f"The networks will leave the GPU free and train on CPUs, as {_obstacle(builds, site)}")


def _suiting(build: Build, site: Site) -> GPU | None:
    """Choose among the cards or partitions that a build can use."""
    if cards := tuple(card for card in site.cards if not build.objection_to(card)):
        return GPU(is_held=True, cards=() if site.is_cluster else cards)
    for partition in sorted(site.partitions, key=_suitability, reverse=True):
        if not (usable := list(filter(build.takes, partition.gpu_types))):
            continue
        if site.plugin_chooses:
            return GPU(is_held=True)
        alike = [each for each in site.partitions if each.name == partition.name]
        # A type would also be asked of the partition that a profile names, which may have none of it.
        if site.profile_chooses or all(build.takes(gpu_type) for each in alike for gpu_type in each.gpu_types):
            return GPU(is_held=True, partition=partition.name)
        if gpu_type := next(filter(_PLUGIN_ACCEPTS.fullmatch, usable), None):
            return GPU(is_held=True, partition=partition.name, gpu_type=gpu_type)
    return None


def _suitability(partition: Partition) -> tuple[bool, float]:
    return not _FOR_TRIALS.search(partition.name), min(partition.minutes, AMPLE_MINUTES)


def _obstacle(builds: Sequence[Build], site: Site) -> str:
    if not builds:
        return "no CUDA back end of Keras was found. Install voxlens with its `gpu` extra, or add `--sdm conda`."
    build, remedy = builds[0], "Install a build for an older CUDA, or set `gpu: true` to try this one."
    if site.cards:
        return f"{build.objection_to(site.cards[0])}. {remedy}"
    needs = f"{build.backend} is built for compute capability {build.capability} or more"
    return f"{needs}, and each partition has older cards. {remedy}"


def _installed_builds() -> list[Build]:
    """Judge by the packages, since a login node has no card to try. KERAS_BACKEND has the last word."""
    installed = {package.name.lower().replace("_", "-"): package for package in distributions()}
    builds = []
    if cuda := _cuda_behind(installed, "torch"):
        # Of PyTorch's builds for CUDA 12, only that for 12.6 keeps the cards before Volta.
        builds.append(Build("torch", cuda, _lowest(cuda, 5.0 if "+cu126" in installed["torch"].version else 7.0)))
    if plugins := [int(found[1]) for name in installed if (found := re.match(r"jax-cuda(\d+)", name))]:
        builds.append(Build("jax", max(plugins), _lowest(max(plugins), 5.2)))
    if cuda := _cuda_behind(installed, "tensorflow"):
        builds.append(Build("tensorflow", cuda, _lowest(cuda, 6.0)))
    asked = os.environ.get("KERAS_BACKEND")
    return [build for build in builds if not asked or build.backend == asked]


def _lowest(cuda: int, with_cuda_12: float) -> float:
    """CUDA 13 compiles for no card before Turing."""
    return 7.5 if cuda >= 13 else with_cuda_12


def _cuda_behind(installed: dict[str, Distribution], name: str) -> int | None:
    """Return the CUDA version of the cuDNN that a package asks for, if both are installed."""
    required = " ".join(installed[name].requires or []) if name in installed else ""
    found = re.search(r"nvidia-cudnn-cu(\d+)", required.replace("_", "-"))
    return int(found[1]) if found and found[0] in installed else None
