"""Refuse, before any job starts, those that cannot fit this machine or their partition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from voxlens.costs import duration
from voxlens.errors import Problems, counted
from voxlens.study.hardware import Partition

_FEWER_VOXELS = "Give the dataset a smaller `mask`"
_SEARCHLIGHT = f"{_FEWER_VOXELS}, or lower `radius` or `draws`."
# What shrinks each rule's jobs.
_REMEDIES = {
    "decode_linear": f"{_FEWER_VOXELS}, name `regions`, lower `permutations`, or use the decoder `ridge`.",
    "decode_network": "Lower `steps`, `initialisations` or `job_hours`, or use a GPU.",
    "train_folds": "Lower `steps`, `initialisations` or `job_hours`, or use a GPU.",
    "save_network": "Lower `steps`, or use a GPU.",
    "search_accuracy": f"{_FEWER_VOXELS}, lower `radius` or `permutations`, or use the decoder `ridge`.",
    "map_effects": f"{_FEWER_VOXELS}, lower `radius`, or set `noise_ceiling: false`.",
    "group_effects": f"{_FEWER_VOXELS}, or set `noise_ceiling: false`.",
    "map_tests": _SEARCHLIGHT,
    "group_tests": _SEARCHLIGHT,
    **dict.fromkeys(("fit_encoding", "save_encoding"), "Lower `mixtures`, or choose fewer models or stimuli."),
    "learn_dictionary": "Lower the model's `words` or `size`.",
    "extract_features": "Lower the model's `words`, `prototypes` or `size`.",
    **dict.fromkeys(
        ("partition_regions", "gather_regions", "compare_regions"), "Lower `draws`, or name fewer regions."
    ),
}


@dataclass(frozen=True)
class Demand:
    job: str
    peak: float  # The megabytes that it is expected to use,
    megabytes: float  # and what it asks for, after any setting of the profile.
    minutes: float
    partition: str | None = None  # Or several, with commas between.
    is_local: bool = True


def refuse_oversized(demands: Iterable[Demand], memory: float, offered: Sequence[Partition]) -> None:
    """`memory` is this machine's megabytes. Of each rule's jobs, the largest is named."""
    faults: dict[tuple[str, str], list[tuple[float, str]]] = {}
    for demand in demands:
        for kind, size, fault in _faults(demand, memory, offered):
            faults.setdefault((demand.job.partition("/")[0], kind), []).append((size, f"{demand.job} {fault}"))
    problems = Problems()
    for (rule, _), found in faults.items():
        others = f" {counted(len(found) - 1, 'other job')} of its kind would not fit either." if found[1:] else ""
        whole = rule.removesuffix("_share")
        remedy = _REMEDIES.get(whole, f"{_FEWER_VOXELS}.") + " A lower `job_hours` makes it shorter." * (whole != rule)
        problems.add(f"{max(found)[1]}.{others} {remedy}")
    problems.raise_all()


def _faults(demand: Demand, memory: float, offered: Sequence[Partition]) -> Iterator[tuple[str, float, str]]:
    if demand.is_local:
        if demand.peak > memory:
            yield (
                "memory",
                demand.peak,
                f"needs about {_gigabytes(demand.peak)}, and this machine has {_gigabytes(memory)}",
            )
        return
    named = (demand.partition or "").split(",")
    if not (nodes := [each for each in offered if (each.name in named if demand.partition else each.is_default)]):
        return
    where = f"partition {demand.partition or nodes[0].name}"
    if demand.megabytes > (most := max(each.megabytes for each in nodes)):
        yield "memory", demand.megabytes, f"asks for {_gigabytes(demand.megabytes)}, and {where} has {_gigabytes(most)}"
    if demand.minutes > (longest := max(each.minutes for each in nodes)):
        yield (
            "time",
            demand.minutes,
            f"asks for {duration(60 * demand.minutes)}, and {where} allows {duration(60 * longest)}",
        )


def _gigabytes(megabytes: float) -> str:
    return f"{megabytes / 1000:,.{int(megabytes < 10_000)}f} GB"
