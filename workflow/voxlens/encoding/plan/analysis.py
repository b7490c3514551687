"""An encoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.conditions import refuse_unmatched
from voxlens.datasets.reader import Reader
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.design import StimulusSplit, default_folds
from voxlens.encoding.names import map_names
from voxlens.encoding.options import Choosing, Fitting
from voxlens.encoding.plan.costs import IMAGE_FEATURES, EncodingCosts
from voxlens.encoding.plan.layout import EncodingLayout
from voxlens.encoding.plan.options import EncodingOptions, EncodingPoint
from voxlens.encoding.result import EncodingResult
from voxlens.encoding.result_files import EncodingFiles, Predictions, UnitFiles
from voxlens.encoding.steps.fit_encoding import FitEncoding
from voxlens.encoding.steps.group_encoding import GroupEncoding
from voxlens.encoding.steps.inputs import FeatureSource
from voxlens.encoding.steps.judge_encoding import JudgeEncoding
from voxlens.encoding.steps.save_encoding import SaveEncoding
from voxlens.encoding.steps.tabulate_encoding import TabulateEncoding
from voxlens.encoding.tables import CLUSTER_COLUMNS
from voxlens.errors import InputError, Problems, listing
from voxlens.files.names import Wanted, positions, refuse_repeats
from voxlens.models.table import FeatureTable
from voxlens.results.analysis import Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.units import GROUP, subject_of
from voxlens.stats.options import Testing
from voxlens.study.analysis import ModelAnalysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, ResponseData, note_unmatched
from voxlens.study.entries import Entries, check_places, refuse_without_geometry
from voxlens.study.job import Job, group_name
from voxlens.study.models import Vision
from voxlens.study.options import ContrastOptions
from voxlens.study.reach import group_notes
from voxlens.study.setting import Setting
from voxlens.study.step import Step
from voxlens.types import Facts


class EncodingAnalysis(ModelAnalysis):
    section, meaning = "encoding", "Encoding analyses, by name."
    measure = "a held-out r"
    Options, Result = EncodingOptions, EncodingResult

    options: EncodingPoint
    data: ResponseData

    def __init__(self, setting: Setting, name: str, options: EncodingPoint, data: Data, vision: Vision) -> None:
        super().__init__(setting, name, options, data, vision)
        self.layout, self.lineup = EncodingLayout(setting.layout.root), Lineup(options.families)
        self.seed = setting.seed(name, "encoding")
        self.units = [GROUP, *self.subject_units] if len(self.subject_units) > 1 else self.subject_units

    @classmethod
    def spelt_out(cls, name: str, options: EncodingOptions, entries: Entries) -> dict[str, EncodingPoint]:
        source, subjects = entries.source_and_subjects(options)
        if not isinstance(source, Reader):
            raise InputError("an encoding model needs voxels, and an rdm dataset has none.")
        if options.correction != "max":
            refuse_without_geometry(f"`correction: {options.correction}`", source, " Use `max`.")
        check_places(options, False, source, subjects)
        families = {
            point: base for base, points in entries.models(options.models, options.images).items() for point in points
        }
        Lineup(families).check(options)
        joined = {"subjects": subjects, "models": list(families), "families": families}
        return {name: EncodingPoint.of(dict(options) | joined)}

    @cached
    def _design(self, subject: str) -> StimulusSplit:
        return StimulusSplit.of(self.data.trials(subject), self.options, self.seed, f"The trials of subject {subject}")

    @cached_property
    def shown(self) -> Wanted:
        return Wanted(only={name.casefold() for each in self.options.subjects for name in self._design(each).stimuli})

    @cached
    def _table(self, model: str, subject: str | None) -> FeatureTable:
        """Read a model's features: from a subject's trials, or once for all."""
        trials = self.data.trials(subject).iloc[self._design(subject).rows] if subject else None
        return self.given[model].features(trials, self.shown)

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

    @cached
    def costs(self, subject: str) -> EncodingCosts:
        size, widths = self.data.size(subject), dict.fromkeys(self.models, IMAGE_FEATURES)
        if self.data.is_simulated:
            folds = 1 if self.options.test else self.options.folds or default_folds(size.stimuli)
            return EncodingCosts(size, self.options, widths, folds, len(self.regions.voxels(subject)))
        design = self._design(subject)
        widths |= {name: self._features(name, subject).width for name in self.given}
        size = replace(size, trials=len(design.rows), stimuli=len(design.stimuli))
        return EncodingCosts(size, self.options, widths, len(design.held), self.regions.count)

    def problem(self, unit: str) -> Facts:
        sources = {
            name: FeatureSource(family=family, features=self.features[name])
            if name in self.seeing
            else FeatureSource(family=family, model=self.given[name].first_stage(), files=self.given[name].files())
            for name, family in self.options.families.items()
        }
        parts = {"choosing": self.options.part(Choosing), "fitting": self.options.part(Fitting)}
        return {"dataset": self.data.imported(subject_of(unit)), "models": sources, **parts}

    def subject_job(self, rule: str, step: Step, unit: str, cost: Cost) -> Job:
        subject = subject_of(unit)
        group = group_name("searchlight", self.data.name, subject) if cost.seconds < 600 else None
        return Job(f"{rule}/{self.name}/{unit}", step, cost, group, self.data.size(subject).megabytes)

    def maps(self, unit: str = "{unit}") -> dict[str, str]:
        if unit == GROUP and not self.data.source.shares_space:
            return {}
        names, suffix = map_names(self.lineup, bool(self.options.draws), unit == GROUP), self.data.map_suffix
        return {name: self.layout.encoding(f"{unit}/{name}{suffix}", self.name) for name in names}

    def facts(self, unit: str) -> str:
        return self.layout.encoded("json", self.name, unit)

    def judging(self, unit: str) -> Facts:
        testing = self.options.part(Testing)
        return {"testing": testing, "seed": self.seed, "maps": self.maps(unit), "facts": self.facts(unit)}

    def own_jobs(self) -> Iterator[Job]:
        for unit in self.subject_units:
            yield from (FitEncoding.plan(self, unit), JudgeEncoding.plan(self, unit))
            if self.options.save:
                yield SaveEncoding.plan(self, unit)
        if GROUP in self.units:
            yield GroupEncoding.plan(self)
        yield TabulateEncoding.plan(self)

    # Results.

    def _unit_files(self, unit: str) -> UnitFiles:
        surface = self.data.surface(self.options.subjects if unit == GROUP else [subject_of(unit)])
        return UnitFiles(
            unit=unit, maps=self.maps(unit), surface=surface, families=self.options.families, facts=self.facts(unit)
        )

    @property
    def map_tables(self) -> Mapping[str, Sequence[str]]:
        return {"clusters": CLUSTER_COLUMNS} if self.data.source.has_geometry else {}

    def tested_maps(self) -> Sequence[TestedMaps]:
        return [files for files in map(self._unit_files, self.units) if files.maps]

    def files(self) -> EncodingFiles:
        return EncodingFiles(
            name=self.name,
            options=self.options,
            tables=self.tables(),
            kinds={name: model.kind for name, model in self.models.items()},
            descriptions={name: model.describe_features() for name, model in self.models.items()},
            units={unit: self._unit_files(unit) for unit in self.units},
        )

    # Contrasts.

    def effects(self) -> Effects:
        return Predictions(scores=self.table("scores"), group=self.table("group"))

    def cells(self) -> dict[str, list[str]]:
        return {"models": list(self.lineup.models)}

    def options_for(self, contrast: ContrastOptions) -> EncodingPoint:
        return self.options.but(save=False, correction="max")
