"""The copies of analyses that give a contrast its scores from matched amounts of data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

import pandas as pd

from voxlens.costs import Cost
from voxlens.datasets.amounts import Amount, differ, matched
from voxlens.datasets.conditions import matching
from voxlens.datasets.dataset import in_use
from voxlens.datasets.reader import Outline, Reader
from voxlens.decoding.splits import SCHEMES
from voxlens.errors import Problems, in_prose
from voxlens.rsa.options import KEPT_RESAMPLES
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import ResponseData
from voxlens.study.decoding import Decoding
from voxlens.study.job import Job
from voxlens.study.layout import unit_of
from voxlens.study.options import Config, ContrastOptions, DecodingOptions
from voxlens.study.rsa_responses import ResponseComparison
from voxlens.study.tasks.contrasts import MatchTrials, People
from voxlens.types import Facts

Analysis = Decoding | ResponseComparison


def copy_names(config: Config, contrast: str) -> dict[str, str]:
    """Name the copy of each analysis that a contrast may need. Contrasts of the same data share their copies.

    It goes by the config alone, so that a cluster job need not read other subjects' trials to know the rules.
    """
    options, analyses = config.contrasts[contrast], {**config.decoding, **config.rsa}
    have_trials = all(isinstance(config.datasets[analyses[name].dataset], Reader) for name in options.analysis)
    if not (options.compares_data and have_trials):
        return {}
    first = next(name for name, other in config.contrasts.items() if _data_of(other) == _data_of(options))
    return {name: f"{name}@{first}" for name in options.analysis}  # No name of a user's holds an @.


def _data_of(options: ContrastOptions) -> tuple[object, ...]:
    return options.analysis, options.between, options.groups


def with_copies(config: Config) -> Config:
    """Add the options of every copy: those of its analysis, less all that gives a contrast nothing."""
    decoding, rsa = dict(config.decoding), dict(config.rsa)
    for contrast, options in config.contrasts.items():
        for name, copy in copy_names(config, contrast).items():
            if name in config.decoding:
                decoding[copy] = _for_scores(decoding[name], options)
            else:
                rsa[copy] = rsa[name].but(searchlight=False, draws=min(rsa[name].draws, KEPT_RESAMPLES))
    return config.model_copy(update={"decoding": decoding, "rsa": rsa})


def scores_each_subject(split: str) -> bool:
    return SCHEMES[split].tests_new_people or not SCHEMES[split].across_subjects


def _for_scores(options: DecodingOptions, contrast: ContrastOptions) -> DecodingOptions:
    changes: Facts = {"searchlight": False, "save": False, "features": None}
    changes["splits"] = tuple(split for split in options.splits if scores_each_subject(split))
    if contrast.between:  # Within people, the permutations tell how much variance people share.
        changes["permutations"] = 0
    return options.model_copy(update=changes)


class Matching:
    """Whether the sides of a contrast have unequal data, and which of their trials make them equal."""

    def __init__(self, analyses: Mapping[str, Analysis], names: Mapping[str, str], people: People, seed: int) -> None:
        """`names` are those of the analyses' copies. No file is read until it is asked for."""
        self.analyses, self.people, self.seed = analyses, people, seed
        self.copies = {name: self._copy(analysis, names[name]) for name, analysis in analyses.items()}

    def _copy(self, analysis: Analysis, name: str) -> Analysis:
        data = MatchedData(name, analysis, self)
        if isinstance(analysis, Decoding):
            return Decoding(analysis.setting, name, data)
        return ResponseComparison(analysis.setting, name, data, analysis.vision)

    @cached_property
    def _groups(self) -> dict[str, bool] | None:
        return self.people.groups().members if self.people.participants else None

    @cached_property
    def _trials(self) -> dict[str, dict[str, pd.DataFrame]]:
        return {
            subject: {name: _counted_trials(analysis, subject) for name, analysis in self.analyses.items()}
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
                sides.setdefault(" in ".join(parts + [f"“{analysis}”"] * (len(tables) > 1)), []).append(table)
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
                if isinstance(copy, Decoding):
                    copy.check(problems)
                else:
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
    return f"{round(amount.trials, 1):g} trials in {round(amount.runs, 1):g} run{'s' * (amount.runs > 1)}"


def _counted_trials(analysis: Analysis, subject: str) -> pd.DataFrame:
    """Return the trials that an analysis uses, by their row in the subject's data, with the kind that is counted."""
    if isinstance(analysis, Decoding):
        trials = analysis.design.trials(unit_of(subject))
        labels = "" if analysis.design.is_numeric else trials["label"]
        return trials.assign(kind=f"{analysis.options.target} " + labels).set_axis(trials["trial"].to_numpy() - 1)
    trials = analysis.data.trials(subject).reset_index(drop=True)
    trials = trials[matching(trials, analysis.options.only) & in_use(trials, analysis.options.exclude)]
    return trials[["run", "stimulus"]].assign(kind=trials["stimulus"].str.casefold())


class MatchedData(ResponseData):
    """A dataset less the trials that a matching drops from one of its analyses."""

    def __init__(self, copy: str, analysis: Analysis, matching: Matching) -> None:
        super().__init__(analysis.setting, analysis.data.name, analysis.data.source)
        self.whole, self.matching, self.analysis, self.copy = analysis.data, matching, analysis.name, copy

    def _dropped(self, subject: str) -> pd.Index:
        return self.matching.dropped(self.analysis, subject)

    @cache
    def outline(self, subject: str) -> Outline:
        whole = self.whole.outline(subject)
        trials = whole.trials.reset_index(drop=True).drop(index=self._dropped(subject))
        return replace(whole, trials=trials.reset_index(drop=True))

    @property
    def are_small(self) -> bool:
        return self.whole.are_small and self.matching.is_used

    def imported(self, subject: str) -> str:
        is_cut = len(self._dropped(subject))
        return self.setting.layout.matched(self.copy, subject) if is_cut else self.whole.imported(subject)

    @cache
    def match_trials(self, subject: str) -> Job:
        places = in_use(self.whole.trials(subject), self.unused).cumsum() - 1
        task = MatchTrials(
            dataset=self.whole.imported(subject),
            unused=self.unused,
            dropped=places[self._dropped(subject)].tolist(),
            matched=self.imported(subject),
        )
        size = self.whole.size(subject).megabytes
        return Job(f"match_trials/{self.copy}/sub-{subject}", task, Cost(2.5 * size, 0.01 * size))

    def jobs(self) -> Iterator[Job]:
        return (self.match_trials(subject) for subject in self.subjects if len(self._dropped(subject)))
