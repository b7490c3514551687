"""A model comparison within a study: its checks, jobs, costs and results."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from math import ceil

import numpy as np
import pandas as pd

from voxlens import limits
from voxlens.costs import Cost
from voxlens.datasets.conditions import matching, refuse_unmatched
from voxlens.errors import InputError, Problems
from voxlens.files.matrices import RDM
from voxlens.files.names import Wanted, positions, refuse_repeats
from voxlens.models.given import GivenModel
from voxlens.models.image_model import ImageModel
from voxlens.models.model import Compared
from voxlens.rsa.design import MIN_STIMULI, Design, refuse_too_many
from voxlens.rsa.options import Fitting
from voxlens.rsa.patterns import run_shares, shared_stimuli
from voxlens.rsa.shuffles import shuffled_weights
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, RDMData, note_unmatched
from voxlens.study.job import Job, group_name
from voxlens.study.layout import GROUP, is_subject, subject_of, unit_of
from voxlens.study.models import Vision
from voxlens.study.reach import group_notes, reach_note
from voxlens.study.rsa_costs import ComparisonCosts
from voxlens.study.setting import Setting
from voxlens.study.sharing import SharedJob, shared
from voxlens.study.stimuli import StimulusImages
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.rsa import (
    CompareRegions,
    FeaturesFile,
    GatherRegions,
    GivenRDMs,
    ModelRDM,
    ModelSource,
    PartitionRegions,
)
from voxlens.study.tasks.summary import ComparisonResults, MapResults, ModelResults, RegionResults
from voxlens.types import Array

SIMILARITY_TABLES = ("similarity", "similarity_group", "model_comparisons")
DRAWN_STIMULI = 150
FEW_STIMULI = 40  # More always have enough distinct shuffles.


class Comparison(ABC):
    """The models and the whole regions, which every comparison has."""

    def __init__(self, setting: Setting, name: str, data: Data, vision: Vision) -> None:
        self.setting, self.layout, self.name, self.data, self.vision = setting, setting.layout, name, data, vision
        self.options = setting.config.rsa[name]
        self.models = {model: setting.config.models[model] for model in self.options.models}
        self.given = {name: model for name, model in self.models.items() if isinstance(model, GivenModel)}
        self.seeing = {name: model for name, model in self.models.items() if isinstance(model, ImageModel)}
        self.images = StimulusImages(setting, self.options.images, self.options.wanted, lambda: self._shown)
        self.features = {
            name: FeaturesFile(path=vision.ask(model, self.images.folder, self.images.needed), distance=model.distance)
            for name, model in self.seeing.items()
        }
        self.subject_units = [unit_of(subject) for subject in self.options.subjects]
        self._floors: dict[str, list[float]] = defaultdict(list)  # Each subject's smallest p, by what is tested.
        self.similarity_tables = {table: self.layout.rsa(f"{table}.tsv", name) for table in SIMILARITY_TABLES}

    @cache
    def _trials(self, subject: str) -> pd.DataFrame:
        trials = self.data.trials(subject)
        return trials[matching(trials, self.options.only, f"The trials of subject {subject}")]

    @property
    def brains(self) -> list[str]:
        """List the units that are each compared with the models as one brain."""
        return self.subject_units

    @property
    def region_units(self) -> list[str]:
        return self.brains

    def _subjects(self, unit: str) -> list[str]:
        return [subject_of(unit)] if is_subject(unit) else sorted(self.options.subjects)

    def _datasets(self, unit: str) -> list[str]:
        return []

    def _builds_from_trials(self, model: str) -> bool:
        return False

    @abstractmethod
    def _regions(self, unit: str) -> RegionFiles | GivenRDMs: ...

    def _group(self, unit: str) -> str | None:
        return group_name("searchlight", self.data.name, subject_of(unit)) if is_subject(unit) else None

    # Which stimuli the models hold. Those never shown stay, where they can, so that a new subject changes no model.

    @cached_property
    def _shown(self) -> Wanted:
        names = {name.casefold() for subject in self.options.subjects for name in self._trials(subject)["stimulus"]}
        return Wanted(self.options.exclude, sorted(names))

    @cache
    def _read(self, model: str) -> tuple[RDM, Wanted]:
        """Read a model that needs neither images nor trials, without the stimuli never shown if those are at fault."""
        try:
            return self.given[model].read(wanted=self.options.wanted), self.options.wanted
        except InputError:
            return self.given[model].read(wanted=self._shown), self._shown

    # Checks.

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        options, where = self.options, f"rsa.{self.options.family}"
        count = len(problems.messages)
        with problems.noting(where):
            refuse_unmatched(self.data.readable(options.subjects).values(), options.only)
            for subject in filter(lambda subject: self.data.readable([subject]), options.subjects):
                self._trials(subject)
        if len(problems.messages) > count:
            return
        images, known, rdms = self._check_images(problems), set(), {}
        for name, model in self.models.items():
            with problems.noting():
                if name in self.seeing:
                    self.vision.check(self.seeing[name], str(options.images), images, inspection)
                elif not self._builds_from_trials(name):
                    self.setting.refuse_among_results(*model.files())
                    rdms[name] = self._read(name)[0]
        if images:
            known = {name.casefold() for name in self.images.names.values()}
        if subjects := self.data.readable(options.subjects):
            note_unmatched(
                problems, f"{where}.exclude", options.exclude, known.union(*map(self.data.stimuli, subjects))
            )
        for unit in self.brains:
            if tables := list(map(self._trials, self.data.readable(self._subjects(unit)))):
                self._check_brain(unit, tables, images, rdms, problems)

    def _check_images(self, problems: Problems) -> list[str]:
        """Return the images that are needed, or none if they cannot be listed."""
        images: list[str] = []
        with problems.noting():
            needed = self.images.needed() if self.seeing else []
            limits.refuse_above(limits.RSA_STIMULI, len(needed), self.options.images, "images", "Analyse a subset.")
            images = needed
            refuse_repeats([self.images.names[file] for file in images], self.options.images)
        return images

    def _check_brain(
        self, unit: str, tables: list[pd.DataFrame], images: list[str], rdms: dict[str, RDM], problems: Problems
    ) -> None:
        stimuli = shared_stimuli(tables, self.options.exclude)
        with problems.noting(f"rsa.{self.options.family}"):
            refuse_too_many(len(stimuli), self.options.draws, unit)
            if len(stimuli) < MIN_STIMULI:
                raise InputError(f"{unit} has {len(stimuli)} stimuli, and comparing RDMs needs four or more.")
        if not MIN_STIMULI <= len(stimuli) <= limits.RSA_STIMULI:
            return
        with problems.noting():
            if images:
                positions(stimuli, map(self.images.names.__getitem__, images), self.options.images, "image")
        runs = np.hstack([run_shares(table, stimuli) for table in tables])
        for name, model in self.given.items():
            with problems.noting():
                rdm = model.read(pd.concat(tables), self.options.wanted) if self._builds_from_trials(name) else None
                if rdm := rdm or rdms.get(name):
                    self._note_floor(unit, name, Design({name: rdm.pairs(stimuli)}, runs))
        if len(self.models) > 1 and is_subject(unit):
            self._floors["a unique part"].append(2.0 ** (2 - min(len(stimuli), 100)))
        if is_subject(unit):
            self._check_subject(unit, stimuli, runs, problems)

    def _check_subject(self, unit: str, stimuli: list[str], runs: Array, problems: Problems) -> None:
        """Check what depends on a subject's space and runs."""
        return

    def _note_floor(self, unit: str, model: str, design: Design) -> None:
        if is_subject(unit) and design.can_shuffle and design.stimuli <= FEW_STIMULI:
            enough = ceil(1 / self.options.alpha)
            self._floors[f"the fit of {model}"].append(
                1 / len(shuffled_weights(design, model, enough, np.random.default_rng(0)))
            )

    def notes(self) -> Iterator[str]:
        """Call this after `check`."""
        options, where = self.options, f"rsa.{self.options.family}"
        yield from group_notes(where, len(options.subjects), options)
        remedy = "The group is tested for these stimuli." if len(options.subjects) > 1 else "It needs more stimuli."
        for what, floors in self._floors.items() if options.draws else ():
            if min(floors) > options.alpha:
                yield reach_note(where, f"in one subject, {what}", "these stimuli", min(floors), remedy)

    # Jobs.

    @cache
    def model_rdm(self, model: str) -> Job:
        files, wanted, from_trials = self.models[model].files(), self.options.wanted, self._builds_from_trials(model)
        if model in self.seeing:
            files, wanted = [], self.images.wanted
        elif not from_trials and not any(map(self.setting.is_simulated, files)):
            wanted = self._read(model)[1]
        task = ModelRDM(
            name=model,
            features=self.features.get(model),
            model=self.given.get(model),
            files=files,
            datasets=[path for unit in self.subject_units for path in self._datasets(unit)] if from_trials else [],
            conditions=self.options.only if from_trials else {},
            exclude=list(wanted.exclude),
            only=None if wanted.only is None else list(wanted.only),
            table=self.layout.model("tsv", self.name, model),
            hdf5=self.layout.model("h5", self.name, model),
            facts=self.layout.facts(model, self.name, "models"),
        )
        return Job(f"model_rdm/{self.name}/{model}", task, Cost(100, 0.2))

    @cached_property
    def _model_sources(self) -> dict[str, ModelSource]:
        return {
            name: ModelSource(from_trials=self.given[name])
            if self._builds_from_trials(name)
            else ModelSource(rdm=self.layout.model("tsv", self.name, name))
            for name in self.models
        }

    @cache
    def partition_regions(self, unit: str) -> Job:
        task = PartitionRegions(
            conditions=self.options.only,
            datasets=self._datasets(unit),
            models=self._model_sources,
            measuring=self.options.measuring,
            regions=self._regions(unit),
            fitting=self.options.part(Fitting),
            draws=self.options.draws,
            seed=self.setting.seed(self.name, unit),
            rdms=self.layout.region_rdms(self.name, unit),
            person=self.layout.person(self.name, unit),
            facts=self.layout.facts("regions", self.name, unit),
        )
        cost = self._costs(unit).partition_regions(self._region_voxels(unit))
        return Job(f"partition_regions/{self.name}/{unit}", task, cost, self._group(unit))

    def shared_jobs(self) -> Iterator[SharedJob]:
        units = filter(is_subject, self.region_units if self.data.are_small else [])
        return shared(list(map(self.partition_regions, units)))

    @cache
    def gather_regions(self) -> Job:
        options, layout = self.options, self.layout
        people = options.subjects if options.draws and len(options.subjects) > 1 else ()
        task = GatherRegions(
            partitions={subject_of(unit): layout.facts("regions", self.name, unit) for unit in self.region_units},
            people={subject: layout.person(self.name, unit_of(subject)) for subject in people},
            draws=options.draws,
            seed=self.setting.seed(self.name, GROUP),
            subjects=layout.rsa("partition.tsv", self.name),
            group=layout.rsa("partition_group.tsv", self.name),
            facts=layout.facts("gathered", self.name, GROUP),
        )
        cost = self._costs(GROUP).gather_regions(self._region_count)
        return Job(f"gather_regions/{self.name}", task, cost)

    @cache
    def compare_regions(self) -> Job:
        options, layout, units = self.options, self.layout, sorted(self.subject_units)
        tested = ("gathered", self.name, GROUP) if len(units) > 1 else ("regions", self.name, units[0])
        task = CompareRegions(
            partitions={subject_of(unit): layout.facts("regions", self.name, unit) for unit in units},
            people={subject_of(unit): layout.person(self.name, unit) for unit in units},
            tests=layout.facts(*tested),
            measures=list(options.similarity),
            draws=options.draws,
            seed=self.setting.seed("bootstrap"),  # Two analyses of the same stimuli then resample them alike.
            tables=self.similarity_tables,
            resampled=layout.resampled(self.name),
        )
        return Job(f"compare_regions/{self.name}", task, self._costs(GROUP).compare_regions(self._region_count))

    def _costs(self, unit: str, neighbours: int = 0) -> ComparisonCosts:
        size = self.data.size(*self._subjects(unit))
        if not self.data.is_simulated and (self.options.only or self.options.exclude):
            trials = self._trials(self._subjects(unit)[0])
            size = replace(size, stimuli=len(shared_stimuli([trials], self.options.exclude)))
        return ComparisonCosts(size, self.options, neighbours)

    def _region_voxels(self, unit: str) -> list[int]:
        return [0] * self._region_count

    @property
    def _region_count(self) -> int:
        return len(self.data.regions())

    def jobs(self) -> Iterator[Job]:
        yield from map(self.model_rdm, self.models)
        if self.region_units:
            yield from map(self.partition_regions, self.region_units)
            yield from (self.gather_regions(), self.compare_regions())

    # Results.

    def results(self) -> ComparisonResults:
        models = {
            name: ModelResults(
                kind=model.kind,
                description=model.describe(),
                distance=model.distance if isinstance(model, Compared) else None,
                rdm=self.layout.model("tsv", self.name, name),
                facts=self.layout.facts(name, self.name, "models"),
                dictionary=self.vision.dictionary_file(model),
            )
            for name, model in self.models.items()
        }
        return ComparisonResults(options=self.options, models=models, maps=self._maps(), regions=self._region_results())

    def _maps(self) -> MapResults | None:
        return None

    def _region_results(self) -> RegionResults | None:
        if not self.region_units:
            return None
        facts = {unit: self.layout.facts("regions", self.name, unit) for unit in self.region_units}
        return RegionResults(
            subjects=self.layout.rsa("partition.tsv", self.name),
            group=self.layout.rsa("partition_group.tsv", self.name),
            facts=facts | {GROUP: self.layout.facts("gathered", self.name, GROUP)},
            similarity=self.similarity_tables,
            people={unit: self.layout.person(self.name, unit) for unit in self.subject_units},
            images=self._drawn_images(),
        )

    def _drawn_images(self) -> list[str]:
        """List the stimuli for the report's figures. Only an image model makes a fault in their folder matter."""
        if not self.options.images or self.options.sweep:
            return []
        files, wanted = [], self.options.wanted if self.data.is_simulated else self._shown
        with suppress(InputError):
            names = self.images.names
            files = [list(names)[place] for place in wanted.among(names.values())[: DRAWN_STIMULI + 1]]
        return files if len(files) <= DRAWN_STIMULI else []


class RDMComparison(Comparison):
    """A comparison of regions whose RDMs are given."""

    data: RDMData

    def _regions(self, unit: str) -> GivenRDMs:
        subject = subject_of(unit)
        return GivenRDMs(source=self.data.source.for_subject(subject), files=self.data.files(subject))
