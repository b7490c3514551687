"""What this machine or its cluster offers."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import yaml

from voxlens.errors import reading

_OUT_OF_SERVICE = re.compile(r"down|drain|fail|future|inval|maint|unk|.*\*$")
_GPU_TYPE = re.compile(r"(?:^|,)gpu\b(?::([\w.+-]+)(?=:))?")  # In SLURM's gpu:4 or gpu:a100:4(S:0-1).


@dataclass(frozen=True)
class Partition:
    """Those nodes of a SLURM partition that are alike."""

    name: str
    is_default: bool = False
    minutes: float = inf
    megabytes: float = inf
    gpu_types: tuple[str, ...] = ()  # A type may have no name.


@dataclass(frozen=True)
class Card:
    """An NVIDIA GPU of this machine."""

    alias: str  # What selects it in CUDA_VISIBLE_DEVICES.
    uuid: str
    name: str
    driver: int
    capability: float = inf  # Old drivers do not tell.


@dataclass(frozen=True)
class Site:
    """Where jobs will run."""

    is_cluster: bool = False
    partitions: Sequence[Partition] = ()
    cards: Sequence[Card] = ()  # Under a scheduler other than SLURM, they stand for those of its nodes.
    plugin_chooses: bool = False  # Does the SLURM plugin choose each job's partition from a file?
    profile_chooses: bool = False  # Does the profile give any rule a partition of its own?

    @classmethod
    def of_cluster(cls, partition_file: str | Path | None = None, profile_chooses: bool = False) -> "Site":
        offered = _partitions_in(partition_file) if partition_file else partitions()
        return cls(True, offered, [] if offered else cards(), bool(partition_file), profile_chooses)


def partitions() -> list[Partition]:
    """List what takes jobs now, which is nothing without SLURM."""
    rows = [
        line.split("|") for line in _ask("sinfo", "--noheader", "--exact", "--format=%P|%a|%T|%l|%m|%G").splitlines()
    ]
    return [
        Partition(
            name.removesuffix("*"),
            name.endswith("*"),
            _minutes(limit),
            int(memory.rstrip("+")),
            tuple(_GPU_TYPE.findall(gres)),
        )
        for name, available, state, limit, memory, gres in (row for row in rows if len(row) == 6)
        if available == "up" and not _OUT_OF_SERVICE.match(state)
    ]


def _partitions_in(path: str | Path) -> list[Partition]:
    """Read which of the SLURM plugin's partitions have GPUs. Their limits are the plugin's to weigh."""
    with reading(path, "the SLURM plugin's partitions"):
        return [
            Partition(
                name, gpu_types=tuple(limits.get("available_gpu_models") or [""]) if limits.get("max_gpu") else ()
            )
            for name, limits in yaml.safe_load(Path(path).read_text())["partitions"].items()
        ]


def _minutes(limit: str) -> float:
    """Read [[days-]hours:]minutes:seconds."""
    if not (parts := re.findall(r"\d+", limit)):
        return inf
    return sum(int(part) * unit for part, unit in zip(reversed(parts), (1 / 60, 1, 60, 24 * 60)))


def machine_megabytes() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6


def cards() -> list[Card]:
    """List the cards that CUDA_VISIBLE_DEVICES leaves, be it the user's or SLURM's."""
    query = ("nvidia-smi", "--format=csv,noheader")
    fields = "--query-gpu=uuid,name,driver_version"
    lines = (_ask(*query, f"{fields},compute_cap") or _ask(*query, fields)).splitlines()
    rows = (re.match(r"(GPU-[^,]+), (.+?), (\d+)[\d.]*(?:, ([\d.]+)|, .*)?$", line) for line in lines)
    found = [Card(row[1], row[1], row[2], int(row[3]), float(row[4] or inf)) for row in rows if row]
    if not found or (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return found
    if os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":  # CUDA then numbers the fastest first.
        found.sort(key=lambda card: -card.capability)
    chosen = []
    for alias in map(str.strip, visible.split(",")):
        if not (card := _card_called(alias, found)):
            break  # So does CUDA, at an entry such as -1.
        chosen.append(replace(card, alias=alias))
    return chosen


def _card_called(alias: str, found: Sequence[Card]) -> Card | None:
    if alias.isdecimal():
        return found[int(alias)] if int(alias) < len(found) else None
    if alias.startswith("MIG-"):  # A slice of a card, which serves as one.
        return replace(found[0], uuid=alias)
    return next((card for card in found if alias and card.uuid.startswith(alias)), None)


def _ask(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except subprocess.SubprocessError:
        return ""
