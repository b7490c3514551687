"""The copies of analyses that give a contrast its scores from matched amounts of data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import pandas as pd

from voxlens.caching import cached
from voxlens.datasets.amounts import Amount, differ, matched
from voxlens.datasets.reader import Outline
from voxlens.errors import Problems, in_prose
from voxlens.study.analysis import Analysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import ResponseData
from voxlens.study.job import Job
from voxlens.study.people import People
from voxlens.study.steps.match_trials import MatchTrials


class Matching:
    """Whether the sides of a contrast have unequal data, and which of their trials make them equal."""

    def __init__(self, analyses: Mapping[str, Analysis], contrast: str, people: People, seed: int) -> None:
        """No file is read until it is asked for, so that a cluster job need not read other subjects' trials."""
        self.analyses, self.people, self.seed = analyses, people, seed
        # No name of a user's holds an @.
        self.copies = {name: self._copy(analysis, f"{name}@{contrast}") for name, analysis in analyses.items()}

    def _copy(self, analysis: Analysis, name: str) -> Analysis:
        options, data = analysis.options_for(self.people.options), MatchedData(name, analysis, self)
        return type(analysis)(analysis.setting, name, options, data, analysis.vision)

    @cached_property
    def _groups(self) -> dict[str, bool] | None:
        return self.people.groups().members if self.people.participants else None

    @cached_property
    def _trials(self) -> dict[str, dict[str, pd.DataFrame]]:
        return {
            subject: {name: analysis.counted_trials(subject) for name, analysis in self.analyses.items()}
            for subject in self._groups or self.people.subjects
        }

    @cached_property
    def _kept(self) -> dict[str, dict[str, pd.DataFrame]]:
        return matched(self._trials, self._groups, self.seed)

    def _amounts(self, trials: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, Amount]:
        """Name each side: a group, an analysis, or one in the other."""
        sides: dict[str, list[pd.DataFrame]] = {}
        names = self.people.groups().names if self._groups else ()
        for subject, tables in trials.items():
            for analysis, table in tables.items():
                parts = [f"group {names[not self._groups[subject]]}"] if self._groups else []
                sides.setdefault(" in ".join(parts + ([f"“{analysis}”"] if len(tables) > 1 else [])), []).append(table)
        return {side: Amount.of(tables) for side, tables in sorted(sides.items())}

    @cached_property
    def _are_unequal(self) -> bool:
        if any(analysis.data.is_simulated for analysis in self.analyses.values()):
            return False  # The demo gives everybody the same trials.
        return differ(list(self._amounts(self._trials).values()))

    @cached_property
    def withheld(self) -> str | None:
        """Say why unequal data cannot be matched, if so."""
        if not self._are_unequal:
            return None
        problems = Problems()
        with problems.noting():
            for copy in self.copies.values() if self._is_cut else ():
                copy.check(problems, ImageInspection(copy.setting, problems))
        if not problems.messages:
            return None
        cause = problems.messages[0].split(": ")[-1].split(". ")[0].removesuffix(".")
        return f"its sides have unequal data that cannot be matched ({cause})"

    @property
    def _is_cut(self) -> bool:
        return any(len(self.dropped(name, subject)) for subject in self._trials for name in self.analyses)

    @cached_property
    def is_used(self) -> bool:
        return self._are_unequal and not self.withheld and self._is_cut

    def dropped(self, analysis: str, subject: str) -> pd.Index:
        """Return the rows of a subject's trials that the copy lacks."""
        if subject not in self._trials:
            return pd.Index([], dtype=int)
        return self._trials[subject][analysis].index.difference(self._kept[subject][analysis].index)

    def describe(self) -> str:
        """Say what was matched."""
        after, before = (
            in_prose(f"{_in_words(amount)} for {side}" for side, amount in self._amounts(trials).items())
            for trials in (self._kept, self._trials)
        )
        if len(alike := set(map(_in_words, self._amounts(self._kept).values()))) == 1:
            after = alike.pop()
        return f"on average {after} per subject, from {before}"

    def jobs(self) -> Iterator[Job]:
        for copy in self.copies.values() if self.is_used else ():
            yield from (*copy.data.jobs(), *copy.jobs())


def _in_words(amount: Amount) -> str:
    return f"{round(amount.trials, 1):g} trials in {round(amount.runs, 1):g} run{'s' if amount.runs > 1 else ''}"


class MatchedData(ResponseData):
    """A dataset less the trials that a matching drops from one of its analyses."""

    def __init__(self, copy: str, analysis: Analysis, matching: Matching) -> None:
        assert isinstance(analysis.data, ResponseData)
        super().__init__(analysis.setting, analysis.data.name, analysis.data.source)
        self.whole, self.matching, self.analysis, self.copy = analysis.data, matching, analysis.name, copy

    @property
    def has_confounds(self) -> bool:
        """The analysis of all trials has checked them."""
        return False

    def dropped(self, subject: str) -> pd.Index:
        return self.matching.dropped(self.analysis, subject)

    @cached
    def outline(self, subject: str) -> Outline:
        whole = self.whole.outline(subject)
        trials = whole.trials.reset_index(drop=True).drop(index=self.dropped(subject))
        return replace(whole, trials=trials.reset_index(drop=True))

    def imported(self, subject: str) -> str:
        is_cut = len(self.dropped(subject))
        return self.setting.layout.matched(self.copy, subject) if is_cut else self.whole.imported(subject)

    def jobs(self) -> Iterator[Job]:
        return (MatchTrials.plan(self, subject) for subject in self.subjects if len(self.dropped(subject)))
