"""A model comparison of responses within a study: its searchlights, and its regions."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from math import inf

import pandas as pd

from voxlens.costs import Cost
from voxlens.errors import InputError, Problems
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.map_names import GROUP_CEILINGS, GROUP_TEST_KINDS, TEST_KINDS, effect_names, inference_names
from voxlens.rsa.options import Fitting
from voxlens.rsa.patterns import choose_distance, shared_stimuli
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Criterion, Testing
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import ResponseData
from voxlens.study.division import divided
from voxlens.study.job import Job
from voxlens.study.layout import AVERAGE, GROUP, is_subject, subject_of, unit_of
from voxlens.study.regions import RegionPlan
from voxlens.study.rsa import Comparison
from voxlens.study.rsa_costs import ComparisonCosts
from voxlens.study.tasks.maps import StoredMaps
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.rsa import (
    GroupEffects,
    GroupTests,
    MapEffects,
    MapFiles,
    MapTests,
    TabulateMaps,
)
from voxlens.study.tasks.summary import MapResults
from voxlens.study.tasks.task import Divided
from voxlens.types import Array


class ResponseComparison(Comparison):
    """A comparison of responses: in searchlights, in regions, or in both."""

    data: ResponseData

    @cached_property
    def regions(self) -> RegionPlan:
        return RegionPlan(self.options, self.data, self.options.subjects)

    @property
    def _region_count(self) -> int:
        return self.regions.count

    def _region_voxels(self, unit: str) -> list[int]:
        return self.regions.voxels(self._subjects(unit)[0])

    def _map_costs(self, unit: str) -> ComparisonCosts:
        return self._costs(unit, self.data.neighbours(self._subjects(unit)[0], self.options))

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        super().check(problems, inspection)
        self.regions.check(problems)

    @property
    def has_group(self) -> bool:
        return len(self.options.subjects) > 1 and self.data.source.shares_space

    @cached_property
    def _can_average(self) -> bool:
        """Do the subjects share enough stimuli, and agree on the labels that a category model reads?"""
        if self.data.is_simulated:
            return True
        try:
            tables = [self._trials(subject) for subject in self.options.subjects]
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
        if not self.options.searchlight:
            return []
        return [*self.brains, GROUP] if self.has_group else self.brains

    @property
    def region_units(self) -> list[str]:
        return list(filter(self._has_regions, self.brains))

    def _datasets(self, unit: str) -> list[str]:
        return [self.data.imported(subject) for subject in self._subjects(unit)]

    def _builds_from_trials(self, model: str) -> bool:
        return model in self.given and self.given[model].from_trials

    def _has_regions(self, unit: str) -> bool:
        return (self.regions.are_named or not self.options.searchlight) and (
            is_subject(unit) or self.regions.are_shared
        )

    def _regions(self, unit: str) -> RegionFiles:
        return self.regions.files(subject_of(unit))

    def _check_subject(self, unit: str, stimuli: list[str], runs: Array, problems: Problems) -> None:
        space, where = self.data.outline(subject_of(unit)).space, f"rsa.{self.options.family}"
        with problems.noting(f"{where}, {unit}"):
            choose_distance(self.options.measuring.distance, stimuli, runs > 0)
        with problems.noting(where):
            if self.options.searchlight:
                self.options.check(space, self.options.min_voxels)

    def effect_maps(self, unit: str = "{unit}") -> dict[str, str]:
        names = effect_names(self.models)
        if unit == GROUP:
            names.append("coverage")
        if self.options.noise_ceiling:
            names += GROUP_CEILINGS if unit == GROUP else ["noise_ceiling"]
        return self.layout.maps(names, self.data.map_suffix, self.name, unit)

    def inference_maps(self, unit: str = "{unit}") -> dict[str, str]:
        names = inference_names(self.models, GROUP_TEST_KINDS if unit == GROUP else TEST_KINDS)
        return self.layout.maps(names, self.data.map_suffix, self.name, unit)

    @cache
    def map_effects(self, unit: str) -> Job:
        task = MapEffects(
            conditions=self.options.only,
            datasets=self._datasets(unit),
            models=self._model_sources,
            measuring=self.options.measuring,
            neighbourhood=self.options.part(Neighbourhood),
            fitting=self.options.part(Fitting),
            noise_ceiling=self.options.noise_ceiling,
            maps=self.effect_maps(unit),
            facts=self.layout.facts("effects", self.name, unit),
        )
        return self._map_job(task, unit, ComparisonCosts.map_effects)

    def _map_job(self, task: Divided, unit: str, cost: Callable[[ComparisonCosts, float], Cost]) -> Job:
        costs, name = self._map_costs(unit), f"{task.script}/{self.name}" + f"/{unit}" * (unit != GROUP)
        job = Job(name, task, cost(costs, 1), self._group(unit), inf if unit == GROUP else costs.size.megabytes)
        return divided(self.setting, job, partial(cost, costs), costs.size.voxels)

    def _tests(self, kind: type[MapTests], unit: str) -> MapTests:
        return kind(
            conditions=self.options.only,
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
        return self._map_job(self._tests(MapTests, unit), unit, ComparisonCosts.map_tests)

    @cache
    def group_effects(self) -> Job:
        subjects = self._subjects(GROUP)
        theirs = [(self.effect_maps(unit_of(subject)), self.data.surface([subject])) for subject in subjects]
        names = effect_names(self.models)
        task = GroupEffects(
            conditions=self.options.only,
            datasets=self._datasets(GROUP),
            effects=[StoredMaps(maps={name: maps[name] for name in names}, surface=on) for maps, on in theirs],
            measuring=self.options.measuring,
            neighbourhood=self.options.part(Neighbourhood),
            noise_ceiling=self.options.noise_ceiling,
            maps=self.effect_maps(GROUP),
            facts=self.layout.facts("effects", self.name, GROUP),
        )
        return self._map_job(task, GROUP, ComparisonCosts.group_effects)

    @cache
    def group_tests(self) -> Job:
        return self._map_job(self._tests(GroupTests, GROUP), GROUP, ComparisonCosts.group_tests)

    def _map_files(self, unit: str) -> MapFiles:
        tested = bool(self.options.draws)
        return MapFiles(
            maps=self.effect_maps(unit) | (self.inference_maps(unit) if tested else {}),
            surface=self.data.surface(self._subjects(unit)),
            effects=self.layout.facts("effects", self.name, unit),
            tests=self.layout.facts("tests", self.name, unit) if tested else None,
        )

    @cache
    def tabulate_maps(self) -> Job:
        task = TabulateMaps(
            mapped={subject_of(unit): self._map_files(unit) for unit in self.map_units},
            atlases={subject_of(unit): self._regions(unit) for unit in filter(self._has_regions, self.map_units)},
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
        if self.map_units:
            yield self.tabulate_maps()

    def _maps(self) -> MapResults | None:
        if not self.map_units:
            return None
        return MapResults(
            units={unit: self._map_files(unit) for unit in self.map_units},
            regions=self.layout.rsa("regions.tsv", self.name),
            clusters=self.layout.rsa("clusters.tsv", self.name),
            planted=self._regions(self.brains[0]) if self.setting.is_simulated(self.options.atlas) else None,
        )
