"""Such an analysis within a study."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from voxlens.datasets.reader import Reader
from voxlens.errors import InputError, Problems
from voxlens.measures.measure import Measure, MeasureOptions
from voxlens.measures.result import MeasureResult
from voxlens.measures.result_files import CLUSTER_COLUMNS, GROUP_TESTS, TESTS, EffectMaps, MeasuredEffects, MeasureFiles
from voxlens.measures.steps import MeasureSubject, SecondLevel
from voxlens.results.analysis import Effects
from voxlens.results.units import GROUP, subject_of
from voxlens.spaces.options import Neighbourhood
from voxlens.study.analysis import Analysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import ResponseData
from voxlens.study.entries import Entries, check_places
from voxlens.study.job import Job
from voxlens.study.options import ContrastOptions
from voxlens.study.reach import group_notes


class MeasureAnalysis(Analysis):
    """A subclass gives its `section`, its `meaning`, and `Options` that join `MeasureOptions` with a `Measure`."""

    Result = MeasureResult

    options: MeasureOptions
    data: ResponseData

    @classmethod
    def spelt_out(cls, name: str, options: MeasureOptions, entries: Entries) -> dict[str, MeasureOptions]:
        source, subjects = entries.source_and_subjects(options)
        if not isinstance(source, Reader):
            raise InputError("it needs voxels, and an rdm dataset has none.")
        check_places(options, options.searchlight, source, subjects)
        return {name: options.but(subjects=subjects)}

    @cached_property
    def own_options(self) -> Measure:
        """Return just the measure, so that a further subject or region redoes no other's job."""
        (kind,) = (base for base in type(self.options).__bases__ if issubclass(base, Measure))
        return self.options.part(kind)

    def measured(self) -> str:
        return f"“{self.own_options.label}”"

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        for subject, trials in self.data.readable(self.options.subjects).items():
            with problems.noting(f"{self.section}.{self.name}, sub-{subject}"):
                self.own_options.check(trials)
                if self.options.searchlight:
                    self.options.part(Neighbourhood).check(self.data.outline(subject).space, min_voxels=1)
        self.regions.check(problems)

    def notes(self) -> Iterator[str]:
        return group_notes(f"{self.section}.{self.name}", len(self.subject_units), self.criterion)

    @property
    def has_regions(self) -> bool:
        return self.regions.are_named or not self.options.searchlight

    @property
    def map_units(self) -> list[str]:
        if not self.options.searchlight:
            return []
        return [GROUP, *self.subject_units] if self.has_group_maps else self.subject_units

    def drawn(self, unit: str, is_map: bool) -> str:
        places = "searchlights" if is_map else "regions"
        return self.setting.layout.intermediate(f"{self.section}/{self.name}/{unit}/{places}.npz")

    def maps(self, unit: str) -> dict[str, str]:
        tests = (GROUP_TESTS if unit == GROUP else TESTS) if self.options.draws else ()
        stems = {"effect": "effect"} | {test: f"effect_{test}" for test in tests}
        result, suffix = self.setting.layout.result, self.data.map_suffix
        return {name: result(self.section, self.name, f"{unit}/{stem}{suffix}") for name, stem in stems.items()}

    def own_jobs(self) -> Iterator[Job]:
        if self.has_regions:
            yield from (MeasureSubject.plan(self, unit) for unit in self.subject_units)
            yield SecondLevel.plan(self)
        for unit in reversed(self.map_units):
            yield SecondLevel.plan(self, is_map=True) if unit == GROUP else MeasureSubject.plan(self, unit, is_map=True)

    @property
    def map_tables(self) -> Mapping[str, Sequence[str]]:
        return {"clusters": CLUSTER_COLUMNS} if self.options.searchlight else {}

    def tested_maps(self) -> list[EffectMaps]:
        def of(unit: str) -> EffectMaps:
            subjects = self.options.subjects if unit == GROUP else [subject_of(unit)]
            has_names = self.regions.are_named and (unit != GROUP or self.regions.are_shared)
            regions = self.regions.files(subjects[0]) if has_names else None
            return EffectMaps(unit=unit, maps=self.maps(unit), surface=self.data.surface(subjects), regions=regions)

        return list(map(of, self.map_units))

    def files(self) -> MeasureFiles:
        return MeasureFiles(
            name=self.name,
            options=self.options.part(MeasureOptions),
            tables=self.tables(),
            label=self.own_options.label,
            description=self.own_options.describe(),
            units={maps.unit: maps for maps in self.tested_maps()},
        )

    def effects(self) -> Effects:
        return MeasuredEffects(scores=self.table("scores"), group=self.table("group"))

    def cells(self) -> dict[str, list[str]]:
        self.refuse_without_regions(self.has_regions)
        return {}

    def options_for(self, contrast: ContrastOptions) -> MeasureOptions:
        return self.options.but(searchlight=False)
