"""An encoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import pandas as pd

from voxlens.costs import Cost
from voxlens.datasets.conditions import refuse_unmatched
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.design import Design, default_folds
from voxlens.encoding.names import map_names
from voxlens.encoding.options import Choosing, Fitting
from voxlens.errors import Problems, listing
from voxlens.files.names import Wanted, positions, refuse_repeats
from voxlens.models.given import GivenModel
from voxlens.models.image_model import ImageModel
from voxlens.models.table import FeatureTable
from voxlens.stats.options import Criterion, Testing
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import ResponseData, note_unmatched
from voxlens.study.division import divided
from voxlens.study.encoding_costs import IMAGE_FEATURES, EncodingCosts
from voxlens.study.job import Job, group_name
from voxlens.study.layout import GROUP, subject_of, unit_of
from voxlens.study.models import Vision
from voxlens.study.reach import group_notes
from voxlens.study.regions import RegionPlan
from voxlens.study.setting import Setting
from voxlens.study.stimuli import StimulusImages
from voxlens.study.tasks.encoding import (
    FeatureSource,
    FitEncoding,
    GroupEncoding,
    JudgeEncoding,
    SaveEncoding,
    TabulateEncoding,
    UnitFiles,
)
from voxlens.study.tasks.summary import EncodingResults
from voxlens.types import Facts


class EncodingAnalysis:
    def __init__(self, setting: Setting, name: str, data: ResponseData, vision: Vision) -> None:
        self.setting, self.layout, self.name, self.data, self.vision = setting, setting.layout, name, data, vision
        self.options = options = setting.config.encoding[name]
        self.lineup, self.regions = Lineup(options.families), RegionPlan(options, data, options.subjects)
        self.models = {model: setting.config.models[model] for model in options.models}
        self.given = {name: model for name, model in self.models.items() if isinstance(model, GivenModel)}
        self.seeing = {name: model for name, model in self.models.items() if isinstance(model, ImageModel)}
        self.images = StimulusImages(setting, options.images, options.wanted, lambda: self._shown)
        self.features = {
            name: vision.ask(each, self.images.folder, self.images.needed) for name, each in self.seeing.items()
        }
        self.units, self.seed = list(map(unit_of, options.subjects)), setting.seed(name, "encoding")
        tables = ["scores", "group", "models", *["clusters"] * data.source.has_geometry]
        self.tables = {table: self.layout.encoding(f"{table}.tsv", name) for table in tables}

    @cache
    def _design(self, subject: str) -> Design:
        return Design.of(self.data.trials(subject), self.options, self.seed, f"The trials of subject {subject}")

    @cached_property
    def _shown(self) -> Wanted:
        return Wanted(only={name.casefold() for each in self.options.subjects for name in self._design(each).stimuli})

    @cache
    def _table(self, model: str, subject: str | None) -> FeatureTable:
        """Read a model's features: from a subject's trials, or once for all."""
        trials = self.data.trials(subject).iloc[self._design(subject).rows] if subject else None
        return self.given[model].features(trials, self._shown)

    def _features(self, model: str, subject: str) -> FeatureTable:
        return self._table(model, subject if self.given[model].from_trials else None)

    # Checks.

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        options, where, count = self.options, f"encoding.{self.name}", len(problems.messages)
        tables = self.data.readable(options.subjects)
        with problems.noting(where):
            for conditions in (options.only, options.test, options.train):
                refuse_unmatched(tables.values(), conditions)
            for subject in tables:
                self._design(subject)
        self.regions.check(problems)
        if len(problems.messages) > count or not tables:
            return
        known = set().union(*map(self.data.stimuli, tables))
        with problems.noting():
            known |= self._check_images(inspection) if self.seeing else set()
        note_unmatched(problems, f"{where}.exclude", options.exclude, known)
        for name, model in self.given.items():
            with problems.noting(where):
                self.setting.refuse_among_results(*model.files())
            for subject in tables:
                with problems.noting(f"{where}, subject {subject}" if model.from_trials else where):
                    design = self._design(subject)
                    design.refuse_useless(self._features(name, subject).of(design.stimuli))

    def _check_images(self, inspection: ImageInspection) -> set[str]:
        """Return all of the folder's stimuli."""
        images = self.images.needed()
        refuse_repeats(names := [self.images.names[file] for file in images], self.images.folder)
        for subject in self.options.subjects:
            positions(self._design(subject).stimuli, names, self.images.folder, "image")
        for model in self.seeing.values():
            self.vision.check(model, self.images.folder, images, inspection)
        return {name.casefold() for name in self.images.names.values()}

    def notes(self) -> Iterator[str]:
        options, where = self.options, f"encoding.{self.name}"
        if general := list(group_notes(where, len(options.subjects), options)):
            yield from general
        elif self.regions.are_named and not self.regions.are_simulated and not self.data.is_simulated:
            sizes = pd.DataFrame(map(self.regions.sizes, options.subjects))
            for people, regions in (counts := (sizes > 0).sum()).groupby(counts):
                yield from group_notes(
                    where, int(str(people)), options, f"the group's results in {listing(regions.index)}"
                )

    # Jobs.

    @cache
    def _costs(self, subject: str) -> EncodingCosts:
        size, widths = self.data.size(subject), dict.fromkeys(self.models, IMAGE_FEATURES)
        if self.data.is_simulated:
            folds = 1 if self.options.test else self.options.folds or default_folds(size.stimuli)
            return EncodingCosts(size, self.options, widths, folds, len(self.regions.voxels(subject)))
        design = self._design(subject)
        widths |= {name: self._features(name, subject).width for name in self.given}
        size = replace(size, trials=len(design.rows), stimuli=len(design.stimuli))
        return EncodingCosts(size, self.options, widths, len(design.held), self.regions.count)

    def _problem(self, unit: str) -> Facts:
        sources = {
            name: FeatureSource(family=family, features=self.features[name])
            if name in self.seeing
            else FeatureSource(family=family, model=self.given[name].first_stage(), files=self.given[name].files())
            for name, family in self.options.families.items()
        }
        parts = {"choosing": self.options.part(Choosing), "fitting": self.options.part(Fitting)}
        return {"dataset": self.data.imported(subject_of(unit)), "models": sources, **parts}

    def _job(self, task: FitEncoding | SaveEncoding | JudgeEncoding, unit: str, cost: Cost) -> Job:
        subject = subject_of(unit)
        group = group_name("searchlight", self.data.name, subject) if cost.seconds < 600 else None
        return Job(f"{task.script}/{self.name}/{unit}", task, cost, group, self.data.size(subject).megabytes)

    @cache
    def fit(self, unit: str) -> Job:
        regions, gains = self.regions.files(subject_of(unit)), self.layout.encoded("npz", self.name, unit)
        task, costs = (
            FitEncoding(**self._problem(unit), regions=regions, seed=self.seed, gains=gains),
            self._costs(subject_of(unit)),
        )
        job = self._job(task, unit, costs.fit(1))
        return divided(self.setting, job, costs.fit, costs.passes * costs.size.voxels, multiple=costs.passes)

    @cache
    def save(self, unit: str) -> Job:
        dictionaries = {name: self.vision.dictionary_file(model) for name, model in self.seeing.items()}
        task = SaveEncoding(
            **self._problem(unit),
            settings_of=self.models,
            dictionaries={name: path for name, path in dictionaries.items() if path},
            saved=self.layout.encoding(f"{unit}/model.npz", self.name),
        )
        return self._job(task, unit, self._costs(subject_of(unit)).save())

    def maps(self, unit: str = "{unit}") -> dict[str, str]:
        if unit == GROUP and not self.data.source.shares_space:
            return {}
        names, suffix = map_names(self.lineup, bool(self.options.draws), unit == GROUP), self.data.map_suffix
        return {name: self.layout.encoding(f"{unit}/{name}{suffix}", self.name) for name in names}

    def _judging(self, unit: str) -> Facts:
        facts = self.layout.encoded("json", self.name, unit)
        return {"testing": self.options.part(Testing), "seed": self.seed, "maps": self.maps(unit), "facts": facts}

    @cache
    def judge(self, unit: str) -> Job:
        gains, drawn = self.layout.encoded("npz", self.name, unit), self.layout.region_draws(self.name, unit)
        task = JudgeEncoding(gains=gains, drawn=drawn, **self._judging(unit))
        return self._job(task, unit, self._costs(subject_of(unit)).judge(1))

    @cache
    def judge_group(self) -> Job:
        costs, units = self._costs(self.options.subjects[0]), sorted(self.units)
        gains = [self.layout.encoded("npz", self.name, unit) for unit in units]
        drawn = [self.layout.region_draws(self.name, unit) for unit in units]
        task = GroupEncoding(gains=gains, drawn=drawn, **self._judging(GROUP))
        return Job(f"group_encoding/{self.name}", task, costs.judge(len(units)), data=costs.size.megabytes)

    def _files(self, unit: str) -> UnitFiles:
        surface = self.data.surface(self.options.subjects if unit == GROUP else [subject_of(unit)])
        return UnitFiles(maps=self.maps(unit), surface=surface, facts=self.layout.encoded("json", self.name, unit))

    @cache
    def tabulate(self) -> Job:
        task = TabulateEncoding(
            people={subject_of(unit): self._files(unit) for unit in self.units},
            group=self._files(GROUP) if len(self.units) > 1 else None,
            families=self.options.families,
            criterion=self.options.part(Criterion),
            tables=self.tables,
        )
        return Job(f"tabulate_encoding/{self.name}", task, Cost(50, 0.01 * len(task.inputs())))

    def jobs(self) -> Iterator[Job]:
        for unit in self.units:
            yield from (self.fit(unit), self.judge(unit), *([self.save(unit)] if self.options.save else []))
        if len(self.units) > 1:
            yield self.judge_group()
        yield self.tabulate()

    def results(self) -> EncodingResults:
        return EncodingResults(
            options=self.options,
            kinds={name: model.kind for name, model in self.models.items()},
            descriptions={name: model.describe_features() for name, model in self.models.items()},
            units={unit: self._files(unit) for unit in [*[GROUP] * (len(self.units) > 1), *self.units]},
            tables=self.tables,
        )
