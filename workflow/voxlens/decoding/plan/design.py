"""What a decoding analysis predicts and how it cuts its trials, in regions and searchlights alike."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Size
from voxlens.datasets.conditions import refuse_unmatched
from voxlens.decoding.balance import are_unequal
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.plan.layout import DecodingLayout
from voxlens.decoding.plan.options import DecodingOptions
from voxlens.decoding.regression import penalty_of
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.steps.inputs import Folds, SampleFiles
from voxlens.decoding.target import Target
from voxlens.decoding.word_design import word_features
from voxlens.errors import InputError, Problems
from voxlens.results.units import ALL, subject_of, unit_of
from voxlens.seeds import derive_seed
from voxlens.study.datasets import ResponseData
from voxlens.study.job import group_name
from voxlens.study.setting import Setting


class DecodingDesign:
    def __init__(self, setting: Setting, name: str, options: DecodingOptions, data: ResponseData) -> None:
        self.setting, self.name, self.options, self.data = setting, name, options, data
        self.layout, config = DecodingLayout(setting.layout.root), setting.config
        self._named = {name: config.section("decoders")[name].cut_to(config.max_steps) for name in options.decoders}

    @cached_property
    def target(self) -> Target:
        """Return the target with `predict` resolved."""
        options = self.options
        kind = options.stated_kind or ("classes" if self.data.is_simulated else None)
        kind = kind or options.kind_in(pd.concat(self._readable().values()))
        if not kind and any(decoder.for_ridge_work().ridge_penalty for decoder in self._named.values()):
            raise InputError(
                f"Column '{options.target}' holds whole numbers, which may name classes or measure an amount. "
                "Set `predict: classes` or `predict: numbers`."
            )
        return options.part(Target).but(predict=kind or "classes", classes=sorted(options.classes))

    def _readable(self) -> dict[str, pd.DataFrame]:
        return {
            subject: self.data.trials(subject) for subject in self.options.subjects if self.data.readable([subject])
        }

    @property
    def is_numeric(self) -> bool:
        return self.target.predict == "numbers"

    @cached_property
    def decoders(self) -> dict[str, StudyDecoder]:
        return {name: each.for_ridge_work() if self.is_numeric else each for name, each in self._named.items()}

    @cached_property
    def splits(self) -> dict[str, list[str]]:
        """List, for each split, the units that it is run on: subjects, or all."""
        options, found = self.options, {}
        is_default = not options.splits and not self.data.is_simulated
        for split in options.splits or (["runs"] if options.train else ["runs", "stimuli"]):
            scheme = SCHEMES[split]
            units = [ALL] if scheme.across_subjects else map(unit_of, options.subjects)
            if suited := [unit for unit in units if not is_default or scheme.suits(self.trials(unit))]:
                found[split] = suited
        return found

    def cross_validations(self) -> Iterator[tuple[str, str, str]]:
        """Yield each decoder, split and unit."""
        for split, units in self.splits.items():
            yield from ((decoder, split, unit) for unit, decoder in product(units, self.decoders))

    def subjects(self, unit: str) -> list[str]:
        return sorted(self.options.subjects) if unit == ALL else [subject_of(unit)]

    def group(self, unit: str) -> str | None:
        return None if unit == ALL else group_name("linear", self.data.name, subject_of(unit))

    @cached
    def trials(self, unit: str) -> pd.DataFrame:
        return self.target.trials({subject: self.data.trials(subject) for subject in self.subjects(unit)})

    @cached
    def is_unequal(self, unit: str) -> bool:
        return not (self.data.is_simulated or self.is_numeric) and are_unequal(self.trials(unit)["label"].to_numpy(str))

    def sample(self, unit: str) -> SampleFiles:
        datasets = {subject: self.data.imported(subject) for subject in self.subjects(unit)}
        return SampleFiles(datasets=datasets, target=self.target)

    @cached
    def folds(self, split: str, unit: str) -> Folds:
        """All decoders and places share their folds, and where stimuli are held out, all people.

        Everybody's permutations have one seed, so that people with the same stimuli, classes or order draw the same.
        """
        scheme = SCHEMES[split]
        seed = self.setting.seed(self.name, split, *([] if scheme.holds_out_stimuli else [unit]))
        repeats = self.options.repeats if scheme.is_repeated else 0
        null_seed = derive_seed(self.setting.seed(self.name, split), "null")
        return Folds(sample=self.sample(unit), split=split, repeats=repeats, seed=seed, null_seed=null_seed)

    @cached
    def size(self, unit: str) -> Size:
        size = self.data.size(*self.subjects(unit))
        if self.data.is_simulated:
            return size
        labels = self.trials(unit)["label"]
        return replace(size, trials=len(labels), classes=1 if self.is_numeric else labels.nunique())

    def fold_count(self, split: str, unit: str) -> int:
        size = self.size(unit)
        return len(self.options.directions) * SCHEMES[split].fold_count(size, self.options.repeats)

    def check(self, problems: Problems) -> None:
        options = self.options
        if not (readable := self._readable()):
            return
        with problems.noting(f"decoding.{self.name}"):
            for conditions in (options.only, options.train, options.test):
                refuse_unmatched(readable.values(), conditions)
            for trials in (self.trials(unit_of(subject)) for subject in readable):
                if options.features:
                    word_features(trials, options.features)
            if self.is_numeric:
                self._check_regression()
            for split, units in self.splits.items() if len(readable) == len(options.subjects) else []:
                for unit in units:
                    with problems.noting(f"decoding.{self.name}, {unit}"):
                        self._check_split(split, unit)

    def _check_regression(self) -> None:
        for option in ("train", "save", "classes"):
            if getattr(self.options, option):
                raise InputError(
                    f"`{option}` needs classes, and '{self.options.target}' holds numbers. Remove it, or set "
                    "`predict: classes`."
                )
        for decoder in self.decoders.values():
            penalty_of(decoder)

    def _check_split(self, split: str, unit: str) -> None:
        trials, plan = self.trials(unit), self.folds(split, unit)
        calibrations = {decoder.calibration for decoder in self.decoders.values()}
        for runs, side in product(calibrations, self.options.directions.values()):
            folds = make_split(split, trials, plan.seed, plan.repeats, runs, side).folds
            for decoder in self.decoders.values():
                if decoder.calibration == runs:
                    decoder.check(trials, folds)
