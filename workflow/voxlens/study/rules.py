"""Offer a study's jobs in the forms that a rule's directives take."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.sharing import SharedJob
from voxlens.study.tasks.task import listable
from voxlens.types import Facts

Wildcards = Mapping[str, str]
AsInputs = Callable[[list[str], list[str]], list[str]]  # Marks a job's inputs for Snakemake, given its outputs too.
Plan = Callable[..., Job | SharedJob]


class Jobs:
    """The jobs of one rule. `plan` takes its wildcards; one that `owners` names picks the object whose method it is."""

    def __init__(self, setting: Setting, as_inputs: AsInputs, plan: Plan, **owners: Mapping[str, Any]) -> None:
        self._setting, self._as_inputs, self._plan, self._owners = setting, as_inputs, plan, owners

    def _job(self, wildcards: Wildcards) -> Job | SharedJob:
        names = dict(wildcards.items())
        owners = [choices[names.pop(wildcard)] for wildcard, choices in self._owners.items()]
        return self._plan(*owners, **names)

    def input(self, name: str) -> Callable[[Wildcards], list[str]]:
        """Return the function that lists the files under one of the task's names."""

        def files(wildcards: Wildcards) -> list[str]:
            job = self._job(wildcards)
            paths = (path for part in job.parts for path in part.task.inputs(name))
            return self._as_inputs(listable(dict.fromkeys(paths)), job.outputs)

        return files

    def task(self, wildcards: Wildcards) -> Facts:
        job = self._job(wildcards)
        parts = [
            {"fields": part.task.model_dump(mode="json"), "recipe": self._setting.recipe(part)} for part in job.parts
        ]
        return {"parts": parts, "log": self._setting.layout.log(job.name)}

    def group(self, wildcards: Wildcards) -> str | None:
        return self._job(wildcards).group

    def threads(self, most: int) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._job(wildcards).threads(most)

    def memory(self, wildcards: Wildcards, threads: int, attempt: int) -> int:
        return self._job(wildcards).cost.megabytes_at(attempt, threads)

    def runtime(self, wildcards: Wildcards, threads: int, attempt: int) -> int:
        return self._job(wildcards).cost.minutes_at(attempt, threads)


def one_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint that matches just these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def rule_suffixes(names: Iterable[str]) -> dict[str, str]:
    """Spell each name with the characters that a rule's name may hold, keeping different names apart."""
    suffixes: dict[str, str] = {}
    for name in names:
        suffix = name.replace("-", "__").replace(".", "_p_").replace("+", "_plus_")
        suffix = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in suffix)
        while suffix in suffixes.values():
            suffix += "_"
        suffixes[name] = suffix
    return suffixes
