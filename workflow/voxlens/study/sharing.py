"""Let small subjects share a job, since starting one takes longer than their work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

from voxlens.costs import Cost
from voxlens.study.job import Job

FEWEST_SUBJECTS, SUBJECTS_A_JOB = 5, 6
SMALL_FILES, SMALL_DATA = 50, 5  # Megabytes of a subject's files, and of their responses.
QUICK = 40  # Seconds that one subject's work may take.


@dataclass(frozen=True, eq=False)
class SharedJob:
    """Jobs of one rule that run in one process. Each keeps its own task, files and fingerprint."""

    name: str
    parts: list[Job]
    group = None

    @cached_property
    def outputs(self) -> list[str]:
        return [path for job in self.parts for path in job.outputs]

    @cached_property
    def cost(self) -> Cost:
        return reduce(Cost.then, (job.cost for job in self.parts))

    def threads(self, most: int) -> int:
        return 1


def shared(jobs: Sequence[Job]) -> Iterator[SharedJob]:
    """Join the jobs of consecutive subjects, if they are many and quick."""
    if len(jobs) < FEWEST_SUBJECTS or jobs[0].cost.seconds > QUICK:
        return
    for start in range(0, len(jobs) - 1, SUBJECTS_A_JOB):
        parts = list(jobs[start : start + SUBJECTS_A_JOB])
        yield SharedJob(f"{parts[0].name}+{len(parts) - 1}", parts)
