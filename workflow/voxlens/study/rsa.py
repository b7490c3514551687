"""A model comparison within a study: its checks, jobs, costs and results."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens import limits
from voxlens.costs import FLOPS_A_MINUTE, Cost, Size
from voxlens.errors import InputError, Problems
from voxlens.files.matrices import RDM
from voxlens.files.names import Wanted, positions, refuse_repeats, stimulus_name
from voxlens.models.given import GivenModel
from voxlens.models.image_model import ImageModel
from voxlens.models.model import Compared
from voxlens.rsa.design import MIN_STIMULI, Design, refuse_too_many
from voxlens.rsa.map_names import GROUP_CEILINGS, GROUP_TEST_KINDS, TEST_KINDS, effect_names, inference_names
from voxlens.rsa.options import Fitting
from voxlens.rsa.patterns import choose_distance, run_shares, shared_stimuli
from voxlens.spaces.atlases import read_atlas
from voxlens.spaces.nifti import image_files
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Criterion, Testing
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, RDMData, ResponseData, note_unmatched
from voxlens.study.job import Job, group_name
from voxlens.study.layout import AVERAGE, GROUP, is_subject, subject_of, unit_of
from voxlens.study.models import Vision
from voxlens.study.setting import Setting
from voxlens.study.tasks.rsa import (
    FeaturesFile,
    GatherRegions,
    GivenRDMs,
    GroupEffects,
    GroupTests,
    MapEffects,
    MapFiles,
    MapTests,
    ModelRDM,
    ModelSource,
    PartitionRegions,
    TabulateMaps,
)
from voxlens.study.tasks.summary import ComparisonResults, MapResults, ModelResults, RegionResults
from voxlens.study.tasks.task import AtlasFiles
from voxlens.types import Array


class Comparison(ABC):
    """The models and the whole regions, which every comparison has."""

    def __init__(self, setting: Setting, name: str, data: Data, vision: Vision) -> None:
        self.setting, self.layout, self.name, self.data, self.vision = setting, setting.layout, name, data, vision
        self.options = setting.config.rsa[name]
        self.models = {model: setting.config.models[model] for model in self.options.models}
        self.given = {name: model for name, model in self.models.items() if isinstance(model, GivenModel)}
        self.seeing = {name: model for name, model in self.models.items() if isinstance(model, ImageModel)}
        self.features = {
            name: FeaturesFile(path=vision.ask(model, str(self.options.images), self._images), distance=model.distance)
            for name, model in self.seeing.items()
        }
        self.subject_units = [unit_of(subject) for subject in self.options.subjects]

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
    def _regions(self, unit: str) -> AtlasFiles | GivenRDMs: ...

    def _group(self, unit: str) -> str | None:
        return group_name("searchlight", self.data.name, subject_of(unit)) if is_subject(unit) else None

    # Which stimuli the models hold. Those never shown stay, where they can, so that a new subject changes no model.

    @cached_property
    def _shown(self) -> Wanted:
        names = {name.casefold() for subject in self.options.subjects for name in self.data.trials(subject)["stimulus"]}
        return Wanted(self.options.exclude, sorted(names))

    @cached_property
    def _image_names(self) -> dict[str, str]:
        return {file: stimulus_name(Path(file).name) for file in self.setting.images(str(self.options.images))}

    @cached_property
    def _wanted_images(self) -> Wanted:
        fit = len(self.options.wanted.among(self._image_names.values())) <= limits.RSA_STIMULI
        return self.options.wanted if fit else self._shown

    def _images(self) -> list[str]:
        files = list(self._image_names)
        return [files[place] for place in self._wanted_images.among(self._image_names.values())]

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
        images, known, rdms = self._check_images(problems), set(), {}
        for name, model in self.models.items():
            with problems.noting():
                if name in self.seeing:
                    self.vision.check(self.seeing[name], str(options.images), images, inspection)
                elif not self._builds_from_trials(name):
                    self.setting.refuse_among_results(*model.files())
                    rdms[name] = self._read(name)[0]
        if images:
            known = {name.casefold() for name in self._image_names.values()}
        if subjects := self.data.readable(options.subjects):
            note_unmatched(
                problems, f"{where}.exclude", options.exclude, known.union(*map(self.data.stimuli, subjects))
            )
        for unit in self.brains:
            if tables := list(self.data.readable(self._subjects(unit)).values()):
                self._check_brain(unit, tables, images, rdms, problems)

    def _check_images(self, problems: Problems) -> list[str]:
        """Return the images that are needed, or none if they cannot be listed."""
        images: list[str] = []
        with problems.noting():
            needed = self._images() if self.seeing else []
            limits.refuse_above(limits.RSA_STIMULI, len(needed), self.options.images, "images", "Analyse a subset.")
            images = needed
            refuse_repeats([self._image_names[file] for file in images], self.options.images)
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
                positions(stimuli, map(self._image_names.__getitem__, images), self.options.images, "image")
        runs = np.hstack([run_shares(table, stimuli) for table in tables])
        for name, model in self.given.items():
            with problems.noting():
                rdm = model.read(pd.concat(tables), self.options.wanted) if self._builds_from_trials(name) else None
                if rdm := rdm or rdms.get(name):
                    Design({name: rdm.pairs(stimuli)}, runs)
        if is_subject(unit):
            self._check_subject(unit, stimuli, runs, problems)

    def _check_subject(self, unit: str, stimuli: list[str], runs: Array, problems: Problems) -> None:
        """Check what depends on a subject's space and runs."""
        return

    # Jobs.

    @cache
    def model_rdm(self, model: str) -> Job:
        files, wanted, from_trials = self.models[model].files(), self.options.wanted, self._builds_from_trials(model)
        if model in self.seeing:
            files, wanted = [], self._wanted_images
        elif not from_trials and not any(map(self.setting.is_simulated, files)):
            wanted = self._read(model)[1]
        task = ModelRDM(
            name=model,
            features=self.features.get(model),
            model=self.given.get(model),
            files=files,
            datasets=[path for unit in self.subject_units for path in self._datasets(unit)] if from_trials else [],
            exclude=list(wanted.exclude),
            only=None if wanted.only is None else list(wanted.only),
            table=self.layout.model("tsv", self.name, model),
            hdf5=self.layout.model("h5", self.name, model),
            facts=self.layout.facts(model, self.name, "models"),
        )
        return Job(f"model_rdm/{self.name}/{model}", task, Cost(2000))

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
        memory = _searchlight_cost(self.data.size(*self._subjects(unit)), 4, task.draws).megabytes
        return Job(f"partition_regions/{self.name}/{unit}", task, Cost(memory, 10), self._group(unit))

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
        cost = _group_regions_cost(self.data.size(options.subjects[0]), len(people), 2 * len(self.models), task.draws)
        return Job(f"gather_regions/{self.name}", task, cost)

    def jobs(self) -> Iterator[Job]:
        yield from map(self.model_rdm, self.models)
        if self.region_units:
            yield from map(self.partition_regions, self.region_units)
            yield self.gather_regions()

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
        )


class RDMComparison(Comparison):
    """A comparison of regions whose RDMs are given."""

    data: RDMData

    def _regions(self, unit: str) -> GivenRDMs:
        subject = subject_of(unit)
        return GivenRDMs(source=self.data.source.for_subject(subject), files=self.data.files(subject))


class MapComparison(Comparison):
    """A comparison of responses: in every searchlight, and in the regions of any atlas."""

    data: ResponseData

    @property
    def has_group(self) -> bool:
        return len(self.options.subjects) > 1 and self.data.source.shares_space

    @cached_property
    def _can_average(self) -> bool:
        """Do the subjects share enough stimuli, and agree on the labels that a category model reads?"""
        if self.data.is_simulated:
            return True
        try:
            tables = [self.data.trials(subject) for subject in self.options.subjects]
            for name in filter(self._builds_from_trials, self.given):
                self.given[name].read(pd.concat(tables), self.options.wanted)
        except InputError:  # Any fault of a single subject is reported by the check of inputs.
            return False
        return len(shared_stimuli(tables, self.options.exclude)) >= MIN_STIMULI

    @property
    def brains(self) -> list[str]:
        return [*self.subject_units, AVERAGE] if self.has_group and self._can_average else self.subject_units

    @property
    def map_units(self) -> list[str]:
        return [*self.brains, GROUP] if self.has_group else self.brains

    @property
    def region_units(self) -> list[str]:
        return list(filter(self._has_atlas, self.brains))

    def _datasets(self, unit: str) -> list[str]:
        return [self.data.imported(subject) for subject in self._subjects(unit)]

    def _builds_from_trials(self, model: str) -> bool:
        return model in self.given and self.given[model].from_trials

    def _has_atlas(self, unit: str) -> bool:
        return bool(self.options.atlas) and (is_subject(unit) or "{subject}" not in str(self.options.atlas))

    def _regions(self, unit: str) -> AtlasFiles:
        paths = (self.options.atlas, self.options.atlas_labels)
        atlas, labels = (str(path).replace("{subject}", subject_of(unit)) for path in paths)
        image, *companions = image_files(atlas)
        return AtlasFiles(image=image, labels=labels, companions=companions)

    def _check_subject(self, unit: str, stimuli: list[str], runs: Array, problems: Problems) -> None:
        space, where = self.data.outline(subject_of(unit)).space, f"rsa.{self.options.family}"
        with problems.noting(f"{where}, {unit}"):
            choose_distance(self.options.measuring.distance, stimuli, runs > 0)
        with problems.noting(where):
            self.options.check(space, self.options.min_voxels)
        if self._has_atlas(unit) and not self.setting.is_simulated(self.options.atlas):
            with problems.noting():
                atlas = self._regions(unit)
                self.setting.refuse_among_results(atlas.image, atlas.labels, *atlas.companions)
                read_atlas(atlas.image, atlas.labels, space)

    def effect_maps(self, unit: str = "{unit}") -> dict[str, str]:
        names = effect_names(self.models)
        if unit == GROUP:
            names.append("coverage")
        if self.options.noise_ceiling:
            names += GROUP_CEILINGS if unit == GROUP else ["noise_ceiling"]
        return self.layout.maps(names, self.name, unit)

    def inference_maps(self, unit: str = "{unit}") -> dict[str, str]:
        names = inference_names(self.models, GROUP_TEST_KINDS if unit == GROUP else TEST_KINDS)
        return self.layout.maps(names, self.name, unit)

    @cache
    def map_effects(self, unit: str) -> Job:
        task = MapEffects(
            datasets=self._datasets(unit),
            models=self._model_sources,
            measuring=self.options.measuring,
            neighbourhood=self.options.part(Neighbourhood),
            fitting=self.options.part(Fitting),
            noise_ceiling=self.options.noise_ceiling,
            maps=self.effect_maps(unit),
            facts=self.layout.facts("effects", self.name, unit),
        )
        size = self.data.size(*self._subjects(unit))
        return Job(f"map_effects/{self.name}/{unit}", task, _searchlight_cost(size), self._group(unit), size.megabytes)

    def _tests(self, kind: type[MapTests], unit: str) -> MapTests:
        return kind(
            datasets=self._datasets(unit),
            models=self._model_sources,
            measuring=self.options.measuring,
            neighbourhood=self.options.part(Neighbourhood),
            testing=self.options.part(Testing),
            seed=self.setting.seed(self.name, unit),
            maps=self.inference_maps(unit),
            facts=self.layout.facts("tests", self.name, unit),
        )

    @cache
    def map_tests(self, unit: str) -> Job:
        size = self.data.size(*self._subjects(unit))
        cost = _searchlight_cost(size, 2 * len(self.models), self.options.draws, self.options.correction != "max")
        return Job(
            f"map_tests/{self.name}/{unit}", self._tests(MapTests, unit), cost, self._group(unit), size.megabytes
        )

    @cache
    def group_effects(self) -> Job:
        subjects = self._subjects(GROUP)
        theirs = [self.effect_maps(unit_of(subject)) for subject in subjects]
        task = GroupEffects(
            datasets=self._datasets(GROUP),
            effects={name: [maps[name] for maps in theirs] for name in effect_names(self.models)},
            measuring=self.options.measuring,
            neighbourhood=self.options.part(Neighbourhood),
            noise_ceiling=self.options.noise_ceiling,
            maps=self.effect_maps(GROUP),
            facts=self.layout.facts("effects", self.name, GROUP),
        )
        return Job(f"group_effects/{self.name}", task, _searchlight_cost(self.data.size(*subjects), len(subjects), 200))

    @cache
    def group_tests(self) -> Job:
        size, is_spatial = self.data.size(*self._subjects(GROUP)), self.options.correction != "max"
        cost = _group_tests_cost(size, 2 * len(self.models), self.options.draws, is_spatial)
        return Job(f"group_tests/{self.name}", self._tests(GroupTests, GROUP), cost)

    def _map_files(self, unit: str) -> MapFiles:
        tested = bool(self.options.draws)
        return MapFiles(
            maps=self.effect_maps(unit) | (self.inference_maps(unit) if tested else {}),
            effects=self.layout.facts("effects", self.name, unit),
            tests=self.layout.facts("tests", self.name, unit) if tested else None,
        )

    @cache
    def tabulate_maps(self) -> Job:
        task = TabulateMaps(
            mapped={subject_of(unit): self._map_files(unit) for unit in self.map_units},
            atlases={subject_of(unit): self._regions(unit) for unit in filter(self._has_atlas, self.map_units)},
            models=list(self.models),
            criterion=self.options.part(Criterion),
            regions=self.layout.rsa("regions.tsv", self.name),
            clusters=self.layout.rsa("clusters.tsv", self.name),
        )
        return Job(f"tabulate_maps/{self.name}", task)

    def jobs(self) -> Iterator[Job]:
        yield from super().jobs()
        for unit in self.map_units:
            yield self.group_effects() if unit == GROUP else self.map_effects(unit)
            if self.options.draws:
                yield self.group_tests() if unit == GROUP else self.map_tests(unit)
        yield self.tabulate_maps()

    def _maps(self) -> MapResults:
        return MapResults(
            units={unit: self._map_files(unit) for unit in self.map_units},
            regions=self.layout.rsa("regions.tsv", self.name),
            clusters=self.layout.rsa("clusters.tsv", self.name),
            planted=self._regions(self.brains[0]) if self.setting.is_simulated(self.options.atlas) else None,
        )


def _searchlight_cost(size: Size, tests: int = 0, draws: int = 0, is_spatial: bool = False) -> Cost:
    kept_maps = size.voxels if is_spatial else 0
    one_test = 4e-6 * draws * (size.pairs + kept_maps)
    data = min(5 * size.megabytes, 1500 + 2 * size.megabytes)  # Working copies are made of one subject at a time.
    memory = 1500 + data + max(one_test, min(tests * one_test, 1100)) + min(size.pairs / 40, 3000)
    flops = size.voxels * size.pairs * (1000 + 250 * size.runs + 2 * tests * draws) + 2000 * tests * draws * kept_maps
    return Cost(memory, 5 + flops / FLOPS_A_MINUTE)


def _group_tests_cost(size: Size, tests: int, draws: int, is_spatial: bool) -> Cost:
    """Every subject's searchlight is measured again, and stays in memory."""
    summed = _searchlight_cost(size, tests, 2 * draws if is_spatial else draws, is_spatial)
    each_person = _searchlight_cost(size, tests, 100).minutes - 5
    return Cost(summed.megabytes + size.megabytes, summed.minutes + size.subjects * each_person)


def _group_regions_cost(size: Size, people: int, tests: int, draws: int) -> Cost:
    """Allow for 400 regions, as the atlas is not read to plan a job."""
    if not people:
        return Cost()
    weights = 4e-6 * draws * size.pairs
    memory = 1000 + max(2 * weights, min(tests * weights, 1100)) + 8e-6 * 400 * size.pairs * people
    return Cost(memory, 5 + tests * (draws + 1000) * 4 * size.stimuli**3 / FLOPS_A_MINUTE)
