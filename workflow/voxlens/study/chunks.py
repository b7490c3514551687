"""Plan a long map as jobs that each take a chunk of its centres, and one that joins them."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import Any

from voxlens.costs import Cost
from voxlens.results.units import GROUP
from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.step import ChunkOf

MOST_CHUNKS = 500
CostOfChunk = Callable[[float], Cost]  # From the fraction of the centres that a job works on: 0 for the one that joins.


def in_chunks(setting: Setting, job: Job, cost: CostOfChunk, centres: int, multiple: int = 1) -> Job:
    """Take a job whose step is `Chunked`. The count goes by estimated core time, so that every host finds the same.

    It is a `multiple` of so many parts, where no chunk should straddle two.
    """
    hours = (cost(1).seconds - cost(0).seconds) / 3600
    if (count := min(ceil(hours / setting.config.job_hours), centres, MOST_CHUNKS)) < 2:
        return job
    count = multiple * ceil(count / multiple)
    rule, analysis, *names = job.name.split("/")
    whole, chunks = "/".join(names) or GROUP, []
    for number in range(count):
        path = setting.layout.chunk(rule, analysis, whole, str(number + 1))
        step = job.step.model_copy(update={"chunk": ChunkOf(number=number, of=count, path=path)})
        chunks.append(Job(f"{rule}_share/{analysis}/{whole}/{number + 1}", step, cost(1 / count), data=job.data))
    joining = type(job.step)(**dict(job.step) | {"chunks": [chunk.outputs[0] for chunk in chunks]})
    return replace(job, step=joining, cost=cost(0), group=None, chunks=chunks)


def chunk_of(plan: Callable[..., Job]) -> Callable[[Any, str, str], Job]:
    """Turn the plan of a job into one that finds its chunks by their wildcards."""

    def chunk(owner: Any, whole: str, number: str) -> Job:
        names = [] if whole == GROUP else whole.split("/")
        return plan(owner, *names).chunks[int(number) - 1]

    return chunk
