"""Refuse, before any job starts, those that cannot fit this machine or their partition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from voxlens.costs import duration
from voxlens.errors import Problems, counted
from voxlens.runner.hardware import Partition


@dataclass(frozen=True)
class Demand:
    job: str
    peak: float  # The megabytes that it is expected to use,
    megabytes: float  # and what it asks for, after any setting of the profile.
    minutes: float
    partition: str | None = None  # Or several, with commas between.
    is_local: bool = True
    remedy: str = ""


def refuse_oversized(demands: Iterable[Demand], memory: float, offered: Sequence[Partition]) -> None:
    """`memory` is this machine's megabytes. Of each rule's jobs, the largest is named."""
    faults: dict[tuple[str, str], list[tuple[float, str, str]]] = {}
    for demand in demands:
        for kind, size, fault in _faults(demand, memory, offered):
            rule = demand.job.partition("/")[0]
            faults.setdefault((rule, kind), []).append((size, f"{demand.job} {fault}", demand.remedy))
    problems = Problems()
    for (rule, _), found in faults.items():
        _, fault, remedy = max(found)
        others = f" {counted(len(found) - 1, 'other job')} of its kind would not fit either." if found[1:] else ""
        shorter = " A lower `job_hours` makes it shorter." if rule.endswith("_share") else ""
        problems.add(f"{fault}.{others} {remedy}{shorter}")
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
