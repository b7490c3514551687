"""A model comparison within a study: its checks, jobs, costs and results."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import ceil, prod

import numpy as np
import pandas as pd

from voxlens import limits
from voxlens.caching import cached
from voxlens.datasets.conditions import matching, refuse_unmatched
from voxlens.datasets.reader import Reader
from voxlens.errors import InputError, Problems
from voxlens.files.matrices import RDM
from voxlens.files.names import Wanted, positions, refuse_repeats
from voxlens.models.model import Compared
from voxlens.results.analysis import Effects
from voxlens.results.maps import RegionFiles
from voxlens.results.units import GROUP, is_subject, subject_of
from voxlens.rsa.design import MIN_STIMULI, Design, refuse_too_many
from voxlens.rsa.options import KEPT_RESAMPLES
from voxlens.rsa.patterns import run_fractions, shared_stimuli
from voxlens.rsa.plan.costs import ComparisonCosts
from voxlens.rsa.plan.layout import ComparisonLayout
from voxlens.rsa.plan.options import ComparisonOptions, ComparisonPoint, SweptModel
from voxlens.rsa.result import ComparisonResult
from voxlens.rsa.result_files import ComparisonFiles, ModelFiles, RegionResultFiles, SearchlightFiles, SimilarityEffects
from voxlens.rsa.shuffles import shuffled_weights
from voxlens.rsa.steps.compare_regions import CompareRegions
from voxlens.rsa.steps.gather_regions import GatherRegions
from voxlens.rsa.steps.inputs import ModelSource
from voxlens.rsa.steps.model_rdm import ModelRDM
from voxlens.rsa.steps.partition_regions import GivenRDMs, PartitionRegions
from voxlens.study.analysis import ModelAnalysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, RDMData, note_unmatched
from voxlens.study.entries import Entries, check_places
from voxlens.study.job import Job, group_name
from voxlens.study.models import Vision
from voxlens.study.options import ContrastOptions
from voxlens.study.reach import group_notes, reach_note
from voxlens.study.setting import Setting
from voxlens.types import Array

DRAWN_STIMULI = 150
FEW_STIMULI = 40  # More always have enough distinct shuffles.


class Comparison(ModelAnalysis):
    """The models and the whole regions, which every comparison has."""

    section, meaning = "rsa", "Model comparisons, by name."
    measure = "a similarity"
    Options, Result = ComparisonOptions, ComparisonResult

    options: ComparisonPoint

    def __init__(self, setting: Setting, name: str, options: ComparisonPoint, data: Data, vision: Vision) -> None:
        super().__init__(setting, name, options, data, vision)
        self.layout = ComparisonLayout(setting.layout.root)
        self._floors: dict[str, list[float]] = defaultdict(list)  # Each subject's smallest p, by what is tested.

    @classmethod
    def spelt_out(cls, name: str, options: ComparisonOptions, entries: Entries) -> dict[str, ComparisonPoint]:
        """Return one analysis for each combination of its models' points."""
        source, subjects = entries.source_and_subjects(options)
        sweeps = entries.models(options.models, options.images)
        count = prod(map(len, sweeps.values()))
        limits.refuse_above(limits.SWEEP_POINTS, count, "the sweep of its models", "points", "List fewer values.")
        has_geometry = isinstance(source, Reader) and source.has_geometry
        searchlight = has_geometry if options.searchlight == "auto" else options.searchlight
        if not isinstance(source, Reader) and (options.region_images or options.only):
            raise InputError("an rdm dataset has no voxels for an `atlas` or `regions`, and no trials for `only`.")
        check_places(options, searchlight, source, subjects)

        expanded = {}
        for chosen in product(*sweeps.values()):
            sweep = {
                point: SweptModel(base=base, values=sweeps[base][point].values)
                for base, point in zip(sweeps, chosen)
                if point != base
            }
            spelt_out = {
                "subjects": subjects,
                "models": chosen,
                "family": name,
                "sweep": sweep,
                "searchlight": searchlight,
            }
            expanded["_".join([name, *sweep])] = ComparisonPoint.of(dict(options) | spelt_out)
        return expanded

    @property
    def family(self) -> str:
        return self.options.family

    @cached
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

    def subjects(self, unit: str) -> list[str]:
        return [subject_of(unit)] if is_subject(unit) else sorted(self.options.subjects)

    def datasets(self, unit: str) -> list[str]:
        return []

    def builds_from_trials(self, model: str) -> bool:
        return False

    @abstractmethod
    def region_files(self, unit: str) -> RegionFiles | GivenRDMs: ...

    def group(self, unit: str) -> str | None:
        return group_name("searchlight", self.data.name, subject_of(unit)) if is_subject(unit) else None

    # Which stimuli the models hold. Those never shown stay, where they can, so that a new subject changes no model.

    @cached_property
    def shown(self) -> Wanted:
        names = {name.casefold() for subject in self.options.subjects for name in self._trials(subject)["stimulus"]}
        return Wanted(self.options.exclude, sorted(names))

    @cached
    def read(self, model: str) -> tuple[RDM, Wanted]:
        """Read a model that needs neither images nor trials, without the stimuli never shown if those are at fault."""
        try:
            return self.given[model].read(wanted=self.options.wanted), self.options.wanted
        except InputError:
            return self.given[model].read(wanted=self.shown), self.shown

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
                elif not self.builds_from_trials(name):
                    self.setting.refuse_among_results(*model.files())
                    rdms[name] = self.read(name)[0]
        if images:
            known = {name.casefold() for name in self.images.names.values()}
        if subjects := self.data.readable(options.subjects):
            note_unmatched(
                problems, f"{where}.exclude", options.exclude, known.union(*map(self.data.stimuli, subjects))
            )
        for unit in self.brains:
            if tables := list(map(self._trials, self.data.readable(self.subjects(unit)))):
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
        runs = np.hstack([run_fractions(table, stimuli) for table in tables])
        for name, model in self.given.items():
            with problems.noting():
                rdm = model.read(pd.concat(tables), self.options.wanted) if self.builds_from_trials(name) else None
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

    @cached_property
    def model_sources(self) -> dict[str, ModelSource]:
        return {
            name: ModelSource(from_trials=self.given[name])
            if self.builds_from_trials(name)
            else ModelSource(rdm=self.layout.model("tsv", self.name, name))
            for name in self.models
        }

    def costs(self, unit: str, neighbours: int = 0) -> ComparisonCosts:
        size = self.data.size(*self.subjects(unit))
        if not self.data.is_simulated and (self.options.only or self.options.exclude):
            trials = self._trials(self.subjects(unit)[0])
            size = replace(size, stimuli=len(shared_stimuli([trials], self.options.exclude)))
        return ComparisonCosts(size, self.options, neighbours)

    def region_voxels(self, unit: str) -> list[int]:
        return [0] * self.region_count

    @property
    def region_count(self) -> int:
        return len(self.data.regions())

    def own_jobs(self) -> Iterator[Job]:
        yield from (ModelRDM.plan(self, model) for model in self.models)
        if self.region_units:
            yield from (PartitionRegions.plan(self, unit) for unit in self.region_units)
            yield from (GatherRegions.plan(self), CompareRegions.plan(self))

    # Contrasts.

    def effects(self) -> Effects:
        return SimilarityEffects(similarity=self.table("similarity"), resampled=self.layout.resampled(self.name))

    def cells(self) -> dict[str, list[str]]:
        self.refuse_without_regions(bool(self.region_units))
        return {"models": list(self.models), "measures": list(self.options.similarity)}

    def options_for(self, contrast: ContrastOptions) -> ComparisonPoint:
        return self.options.but(searchlight=False, draws=min(self.options.draws, KEPT_RESAMPLES))

    # Results.

    def files(self) -> ComparisonFiles:
        models = {
            name: ModelFiles(
                kind=model.kind,
                description=model.describe(),
                distance=model.distance if isinstance(model, Compared) else None,
                rdm=self.layout.model("tsv", self.name, name),
                facts=self.layout.facts(name, self.name, "models"),
                dictionary=self.vision.dictionary_file(model),
            )
            for name, model in self.models.items()
        }
        return ComparisonFiles(
            name=self.name,
            options=self.options,
            tables=self.tables(),
            models=models,
            maps=self._maps(),
            regions=self._region_results(),
        )

    def figure_words(self) -> Iterable[str]:
        swept = (word for point in self.options.sweep.values() for word in (point.base, *point.values))
        return [*super().figure_words(), *self.options.similarity, *swept]

    def _maps(self) -> SearchlightFiles | None:
        return None

    def _region_results(self) -> RegionResultFiles | None:
        if not self.region_units:
            return None
        facts = {unit: self.layout.facts("regions", self.name, unit) for unit in self.region_units}
        return RegionResultFiles(
            facts=facts | {GROUP: self.layout.facts("gathered", self.name, GROUP)},
            people={unit: self.layout.person(self.name, unit) for unit in self.subject_units},
            images=self._drawn_images(),
        )

    def _drawn_images(self) -> list[str]:
        """List the stimuli for the report's figures. Only an image model makes a fault in their folder matter."""
        if not self.options.images or self.options.sweep:
            return []
        files, wanted = [], self.options.wanted if self.data.is_simulated else self.shown
        with suppress(InputError):
            names = self.images.names
            files = [list(names)[place] for place in wanted.among(names.values())[: DRAWN_STIMULI + 1]]
        return files if len(files) <= DRAWN_STIMULI else []


class RDMComparison(Comparison):
    """A comparison of regions whose RDMs are given."""

    data: RDMData

    def region_files(self, unit: str) -> GivenRDMs:
        subject = subject_of(unit)
        return GivenRDMs(source=self.data.source.for_subject(subject), files=self.data.files(subject))
