"""One job of a study, as it is planned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

from voxlens.costs import Cost
from voxlens.study.step import Step

Stage = Literal["linear", "searchlight"]


def group_name(stage: Stage, dataset: str, subject: str) -> str:
    """Name the jobs that share one cluster job. They are all one subject's, so a failure costs no other's work."""
    return f"{stage}-{dataset}-sub-{subject}"


@dataclass(frozen=True, eq=False)
class Job:
    name: str  # Of its log: the rule, then what sets it apart from the rule's other jobs.
    step: Step
    cost: Cost = Cost()
    group: str | None = None
    data: float = inf  # Megabytes of responses.
    chunks: Sequence["Job"] = ()  # The jobs whose work it joins.

    @cached_property
    def inputs(self) -> list[str]:
        return self.step.inputs()

    @cached_property
    def outputs(self) -> list[str]:
        return self.step.outputs()

    def threads(self, most: int) -> int:
        """Small, quick jobs gain little from threads, and finish sooner side by side."""
        return 1 if self.data < 20 and self.cost.seconds < 120 else most
