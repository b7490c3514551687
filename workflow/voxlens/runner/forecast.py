"""What a run will do and cost, in a few lines."""

from collections.abc import Collection, Iterator
from math import ceil

from voxlens.costs import duration
from voxlens.errors import counted
from voxlens.study.job import Job
from voxlens.study.study import Study

MOST_PARTS = 12


def forecast(study: Study, logs: Collection[str], cores: int | None) -> Iterator[str]:
    """Describe the jobs that have these logs. `cores` is None on a cluster."""
    parts = {part: [job for job in jobs if study.layout.log(job.name) in logs] for part, jobs in study.parts.items()}
    parts = {part: jobs for part, jobs in parts.items() if jobs}
    if not (jobs := [job for theirs in parts.values() for job in theirs]):
        return
    if len(parts) > MOST_PARTS:
        minor = sorted(parts, key=lambda part: _seconds(parts[part]))[: len(parts) - MOST_PARTS + 1]
        parts[f"{len(minor)} other parts"] = [job for part in minor for job in parts.pop(part)]

    width = max(map(len, parts))
    yield f"{'':{width + 2}}  {'jobs':>6}  {'core time':>9}  {'memory':>8}"
    for part, theirs in parts.items():
        memory = max(job.cost.megabytes_at(1, job.threads(4)) for job in theirs) / 1000
        yield f"  {part:{width}}  {len(theirs):6,}  {duration(_seconds(theirs)):>9}  {memory:5.1f} GB"
    longest = max(jobs, key=lambda job: job.cost.wall_seconds())
    total = f"Roughly {duration(_seconds(jobs))} of core time"
    if on_gpu := sum(job.cost.gpu_seconds for job in jobs):
        total += f" and {duration(on_gpu)} of GPU time"
    elif cores:
        total += f", or {duration(ceil(_seconds(jobs) / min(cores, len(jobs))))} on {counted(cores, 'core')}"
    yield f"{total}. The longest job is {longest.name} ({duration(longest.cost.wall_seconds())})."


def _seconds(jobs: list[Job]) -> float:
    return sum(job.cost.core_seconds for job in jobs)
