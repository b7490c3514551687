"""A model comparison of responses within a study: its searchlights, and its regions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

import pandas as pd

from voxlens.costs import Cost
from voxlens.errors import InputError, Problems
from voxlens.results.maps import RegionFiles, TestedMaps
from voxlens.results.units import AVERAGE, GROUP, is_subject, subject_of
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.map_names import GROUP_CEILINGS, GROUP_TEST_KINDS, TEST_KINDS, effect_names, inference_names
from voxlens.rsa.map_tables import CLUSTER_COLUMNS, REGION_COLUMNS
from voxlens.rsa.patterns import choose_distance, shared_stimuli
from voxlens.rsa.plan.analysis import Comparison, RDMComparison
from voxlens.rsa.plan.costs import ComparisonCosts
from voxlens.rsa.result_files import MapFiles, SearchlightFiles
from voxlens.rsa.steps.group_effects import GroupEffects
from voxlens.rsa.steps.map_effects import MapEffects
from voxlens.rsa.steps.map_tests import MapTests
from voxlens.study.analysis import Analysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.chunks import in_chunks
from voxlens.study.datasets import Data, ResponseData
from voxlens.study.job import Job
from voxlens.study.step import Chunked
from voxlens.types import Array


class ResponseComparison(Comparison):
    """A comparison of responses: in searchlights, in regions, or in both."""

    data: ResponseData

    @classmethod
    def kind_for(cls, data: Data) -> type[Analysis]:
        return cls if isinstance(data, ResponseData) else RDMComparison

    @property
    def region_count(self) -> int:
        return self.regions.count

    def region_voxels(self, unit: str) -> list[int]:
        return self.regions.voxels(self.subjects(unit)[0])

    def _map_costs(self, unit: str) -> ComparisonCosts:
        return self.costs(unit, self.data.neighbours(self.subjects(unit)[0], self.options))

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        super().check(problems, inspection)
        self.regions.check(problems)

    @cached_property
    def _can_average(self) -> bool:
        """Do the subjects share enough stimuli, and agree on the labels that a category model reads?"""
        if self.data.is_simulated:
            return True
        try:
            tables = [self._trials(subject) for subject in self.options.subjects]
            for name in filter(self.builds_from_trials, self.given):
                self.given[name].read(pd.concat(tables), self.options.wanted)
        except InputError:  # Any fault of a single subject is reported by the check of inputs.
            return False
        return len(shared_stimuli(tables, self.options.exclude)) >= MIN_STIMULI

    @property
    def brains(self) -> list[str]:
        return [*self.subject_units, AVERAGE] if self.has_group_maps and self._can_average else self.subject_units

    @property
    def map_units(self) -> list[str]:
        if not self.options.searchlight:
            return []
        return [*self.brains, GROUP] if self.has_group_maps else self.brains

    @property
    def region_units(self) -> list[str]:
        return list(filter(self._has_regions, self.brains))

    def datasets(self, unit: str) -> list[str]:
        return [self.data.imported(subject) for subject in self.subjects(unit)]

    def builds_from_trials(self, model: str) -> bool:
        return model in self.given and self.given[model].from_trials

    def _has_regions(self, unit: str) -> bool:
        return (self.regions.are_named or not self.options.searchlight) and (
            is_subject(unit) or self.regions.are_shared
        )

    def region_files(self, unit: str) -> RegionFiles:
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

    def map_job(self, rule: str, step: Chunked, unit: str, cost: Callable[[ComparisonCosts, float], Cost]) -> Job:
        costs = self._map_costs(unit)
        if unit == GROUP:
            job = Job(f"{rule}/{self.name}", step, cost(costs, 1))
        else:
            job = Job(f"{rule}/{self.name}/{unit}", step, cost(costs, 1), self.group(unit), costs.size.megabytes)
        return in_chunks(self.setting, job, partial(cost, costs), costs.size.voxels)

    def _map_files(self, unit: str) -> MapFiles:
        tested = bool(self.options.draws)
        return MapFiles(
            unit=unit,
            models=list(self.models),
            regions=self.region_files(unit) if self._has_regions(unit) else None,
            maps=self.effect_maps(unit) | (self.inference_maps(unit) if tested else {}),
            surface=self.data.surface(self.subjects(unit)),
            effects=self.layout.facts("effects", self.name, unit),
            tests=self.layout.facts("tests", self.name, unit) if tested else None,
        )

    def own_jobs(self) -> Iterator[Job]:
        yield from super().own_jobs()
        for unit in self.map_units:
            yield GroupEffects.plan(self) if unit == GROUP else MapEffects.plan(self, unit)
            if self.options.draws:
                yield MapTests.plan(self, unit)

    @property
    def map_tables(self) -> Mapping[str, Sequence[str]]:
        return {"regions": REGION_COLUMNS, "clusters": CLUSTER_COLUMNS} if self.options.searchlight else {}

    def tested_maps(self) -> Sequence[TestedMaps]:
        return list(map(self._map_files, self.map_units))

    def _maps(self) -> SearchlightFiles | None:
        if not self.map_units:
            return None
        return SearchlightFiles(
            units={unit: self._map_files(unit) for unit in self.map_units},
            planted=self.region_files(self.brains[0]) if self.setting.is_simulated(self.options.atlas) else None,
        )
