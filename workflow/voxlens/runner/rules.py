"""Offer a study's jobs in the forms that a rule's directives take."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from voxlens.study.job import Job

Wildcards = Mapping[str, str]
Plan = Callable[..., Job]


class Jobs:
    """The jobs of one rule. `plan` takes its wildcards; one that `owners` names picks the object that it plans for."""

    def __init__(self, notice: Callable[[Job], None], plan: Plan, **owners: Mapping[str, Any]) -> None:
        self._notice, self._plan, self._owners = notice, plan, owners

    def _job(self, wildcards: Wildcards) -> Job:
        names = dict(wildcards.items())
        owners = [choices[names.pop(wildcard)] for wildcard, choices in self._owners.items()]
        self._notice(job := self._plan(*owners, **names))
        return job

    def inputs(self, wildcards: Wildcards) -> list[str]:
        """Snakemake reads braces in a path as a wildcard, so such files are known only to the step."""
        return [file for file in self._job(wildcards).inputs if "{" not in file and "}" not in file]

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
