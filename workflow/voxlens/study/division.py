"""Plan a long map as jobs that each take a share of its centres, and one that joins them."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import Any

from voxlens.costs import Cost
from voxlens.study.job import Job
from voxlens.study.layout import GROUP
from voxlens.study.setting import Setting
from voxlens.study.tasks.task import ShareOf

MOST_SHARES = 500
CostOfShare = Callable[[float], Cost]  # From the share of the centres that a job works on: 0 for the one that joins.


def divided(setting: Setting, job: Job, cost: CostOfShare, centres: int, multiple: int = 1) -> Job:
    """Take a job whose task is `Divided`. The count goes by estimated core time, so that every host finds the same.

    It is a `multiple` of so many parts, where no share should straddle two.
    """
    hours = (cost(1).seconds - cost(0).seconds) / 3600
    if (count := min(ceil(hours / setting.config.job_hours), centres, MOST_SHARES)) < 2:
        return job
    count = multiple * ceil(count / multiple)
    rule, analysis, *names = job.name.split("/")
    whole, shares = "/".join(names) or GROUP, []
    for number in range(count):
        path = setting.layout.share(rule, analysis, whole, str(number + 1))
        task = job.task.model_copy(update={"share": ShareOf(number=number, of=count, path=path)})
        shares.append(Job(f"{rule}_share/{analysis}/{whole}/{number + 1}", task, cost(1 / count), data=job.data))
    joining = type(job.task)(**dict(job.task) | {"shares": [share.outputs[0] for share in shares]})
    return replace(job, task=joining, cost=cost(0), group=None, shares=shares)


def share_of(plan: Callable[..., Job]) -> Callable[[Any, str, str], Job]:
    """Turn the method that plans a divided job into one that finds its shares by their wildcards."""

    def share(owner: Any, whole: str, number: str) -> Job:
        return plan(owner, *([] if whole == GROUP else whole.split("/"))).shares[int(number) - 1]

    return share
