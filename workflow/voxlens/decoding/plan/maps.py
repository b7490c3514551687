"""A decoding analysis's searchlights within a study: their checks, jobs, costs and results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from voxlens import limits
from voxlens.costs import FLOP, Cost, duration
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.plan.design import DecodingDesign
from voxlens.decoding.result_files import AccuracyMap, SearchlightFiles
from voxlens.decoding.steps.group_accuracy import GroupAccuracy
from voxlens.decoding.steps.search_accuracy import SearchAccuracy
from voxlens.errors import Problems
from voxlens.results.units import ALL, GROUP, subject_of
from voxlens.spaces.hemispheres import map_files
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Correcting
from voxlens.study.job import Job


class DecodingMaps:
    def __init__(self, design: DecodingDesign) -> None:
        self.design, self.name, self.data, self.options = design, design.name, design.data, design.options
        self.setting, self.layout, self.correcting = design.setting, design.layout, design.options.part(Correcting)

    @cached_property
    def decoders(self) -> dict[str, StudyDecoder]:
        return {name: decoder.for_ridge_work() for name, decoder in self.design.decoders.items()}

    def _has_group(self, split: str) -> bool:
        return len(self.design.splits[split]) > 1 and self.data.source.shares_space

    def check(self, problems: Problems) -> None:
        for subject in self.data.readable(self.options.subjects):
            with problems.noting(f"decoding.{self.name}"):
                space = self.data.outline(subject).space
                self.options.part(Neighbourhood).check(space, min_voxels=1)
                size, fix = (
                    space.size * self.options.permutations,
                    "Give the dataset a `mask`, or lower `permutations`.",
                )
                limits.refuse_above(limits.DRAW_WEIGHTS, size, "The searchlight", "voxels × permutations", fix)

    def notes(self) -> Iterator[str]:
        for name, decoder in self.decoders.items():
            if not decoder.ridge_penalty:
                runs = (names for names in self.design.cross_validations() if names[0] == name)
                seconds = sum(self.seconds(*names) for names in runs)
                yield (
                    f"decoding.{self.name}: {name} is fitted anew in every searchlight, fold and permutation, which "
                    f"takes about {duration(seconds)} of core time. `ridge` takes seconds to minutes."
                )

    def seconds(self, decoder: str, split: str, unit: str) -> float:
        size, chosen, near = self.design.size(unit), self.decoders[decoder], self.neighbours(unit)
        folds, draws, ways = (
            self.design.fold_count(split, unit),
            1 + self.options.permutations,
            len(self.options.directions),
        )
        if not chosen.ridge_penalty:
            return (
                size.voxels
                * chosen.cost(replace(size, voxels=near), folds, draws - 1, self.design.is_unequal(unit)).seconds
            )
        solving = folds * (8e-6 + 2 * FLOP * near * size.trials * min(near, size.trials))
        scoring = size.trials**2 / ways * (2e-9 + 6e-11 * draws + 3e-11 * near)
        return size.voxels * (solving + scoring)

    def neighbours(self, unit: str) -> int:
        return self.data.neighbours(self.design.subjects(unit)[0], self.options)

    def correction_cost(self, voxels: int) -> Cost:
        """Allow for each direction's draws, a copy to save, and a correction that keeps them all."""
        values, is_spatial = voxels * (1 + self.options.permutations), self.options.correction != "max"
        ways = len(self.options.directions)
        return Cost(4e-6 * values * (1.5 * ways**2 + is_spatial), ways * values * (1.3e-7 if is_spatial else 2e-8))

    def files(
        self, decoder: str = "{decoder}", split: str = "{split}", unit: str = "{unit}"
    ) -> dict[str, dict[str, str]]:
        """Return each direction's maps, by what they hold."""
        measure = "r" if self.design.is_numeric else "accuracy"
        endings = {"score": ""} | ({"p": "_p", "pfwe": "_pfwe"} if self.options.permutations else {})
        stems = {way: "_".join(filter(None, [decoder, split, way, measure])) for way in self.options.directions}
        endings = {kind: end + self.data.map_suffix for kind, end in endings.items()}
        return {
            way: {kind: self.layout.decoding(f"{unit}/{stem}{end}", self.name) for kind, end in endings.items()}
            for way, stem in stems.items()
        }

    def paths(self, unit: str = "{unit}") -> list[str]:
        return map_files(*(path for maps in self.files(unit=unit).values() for path in maps.values()))

    @cached_property
    def mapped(self) -> list[AccuracyMap]:
        return [
            AccuracyMap(
                unit=unit,
                decoder=decoder,
                split=split,
                direction=direction,
                maps=maps,
                surface=self.data.surface(self.options.subjects if unit in (ALL, GROUP) else [subject_of(unit)]),
                facts=self.layout.searched("json", self.name, decoder, split, unit),
            )
            for (split, units), decoder in product(self.design.splits.items(), self.decoders)
            for unit in ([GROUP, *units] if self._has_group(split) else units)
            for direction, maps in self.files(decoder, split, unit).items()
        ]

    def jobs(self) -> Iterator[Job]:
        yield from (SearchAccuracy.plan(self, *names) for names in self.design.cross_validations())
        for split in filter(self._has_group, self.design.splits):
            yield from (GroupAccuracy.plan(self, decoder, split) for decoder in self.decoders)

    def result_files(self) -> SearchlightFiles:
        phrases = {name: decoder.describe_variants() for name, decoder in self.decoders.items()}
        return SearchlightFiles(decoders=phrases, mapped=self.mapped)
