"""What a rule needs to know of one job."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import ceil, inf
from typing import Any, Literal

from voxlens.types import Settings

Stage = Literal["linear", "searchlight"]


def group_name(stage: Stage, dataset: str, subject: str) -> str:
    """Name the jobs that share one cluster job. They are all one subject's, so a failure costs no other's work."""
    return f"{stage}-{dataset}-sub-{subject}"


@dataclass(frozen=True)
class Job:
    inputs: dict[str, Any]
    settings: Settings  # Exactly what changes the output: options, seeds, and hashes of code and users' files.
    megabytes: float = 1000
    minutes: float = 5
    group: str | None = None
    data: float = inf  # Megabytes of responses.


class Jobs:
    """Offers a function from wildcards to a Job in the forms that a rule's directives take."""

    def __init__(self, plan: Callable[..., Job], **fixed: str) -> None:
        self._plan, self._fixed = cache(plan), fixed

    def __call__(self, wildcards: Any) -> Job:
        return self._plan(**self._fixed, **dict(wildcards.items()))

    def inputs(self, wildcards: Any) -> dict[str, Any]:
        return self(wildcards).inputs

    def settings(self, wildcards: Any) -> Settings:
        return self(wildcards).settings

    def group(self, wildcards: Any) -> str | None:
        return self(wildcards).group

    def threads(self, most: int) -> Callable[[Any], int]:
        """Small, quick jobs gain little from threads, and finish sooner side by side."""
        return lambda wildcards: 1 if self(wildcards).data < 20 and self(wildcards).minutes < 13 else most

    def memory(self, wildcards: Any, attempt: int) -> int:
        return 100 * ceil(self(wildcards).megabytes * 2 ** (attempt - 1) / 100)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return ceil(self(wildcards).minutes * 2 ** (attempt - 1))
