"""A decoding analysis's searchlights within a study: their checks, jobs, costs and results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

from voxlens import limits
from voxlens.costs import FLOP, Cost, duration
from voxlens.decoding.decoder import StudyDecoder
from voxlens.errors import Problems
from voxlens.spaces.hemispheres import map_files
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Correcting, Criterion
from voxlens.study.decoding_design import DecodingDesign
from voxlens.study.division import divided
from voxlens.study.job import Job, group_name
from voxlens.study.layout import ALL, GROUP, subject_of
from voxlens.study.tasks.decoding import AccuracyMap, GroupAccuracy, SearchAccuracy, TabulateAccuracy
from voxlens.study.tasks.summary import AccuracyResults

CENTRES_AT_ONCE = 1024  # By each of a searchlight's threads.


class DecodingMaps:
    def __init__(self, design: DecodingDesign) -> None:
        self.design, self.name, self.data, self.options = design, design.name, design.data, design.options
        self.setting, self.layout = design.setting, design.setting.layout
        self.correcting, permutations = self.options.part(Correcting), self.options.permutations
        # The data count as a draw. The criterion only words the count, so one fewer at the limit changes no result.
        draws = min(permutations + 1, limits.DRAWS) if permutations else 0
        self.criterion = Criterion(draws=draws, **dict(self.correcting))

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
                seconds = sum(self._seconds(*names) for names in runs)
                yield (
                    f"decoding.{self.name}: {name} is fitted anew in every searchlight, fold and permutation, which "
                    f"takes about {duration(seconds)} of core time. `ridge` takes seconds to minutes."
                )

    def _seconds(self, decoder: str, split: str, unit: str) -> float:
        size, chosen, near = self.design.size(unit), self.decoders[decoder], self._neighbours(unit)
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

    def _neighbours(self, unit: str) -> int:
        return self.data.neighbours(self.design.subjects(unit)[0], self.options)

    def _correcting(self, voxels: int) -> Cost:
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

    @cache
    def search(self, decoder: str, split: str, unit: str) -> Job:
        names = (self.name, decoder, split, unit)
        task = SearchAccuracy(
            folds=self.design.folds(split, unit),
            decoder=self.decoders[decoder],
            neighbourhood=self.options.part(Neighbourhood),
            permutations=self.options.permutations,
            correcting=self.correcting,
            keeps_scores=unit != ALL and self.data.source.shares_space,
            maps=self.files(decoder, split, unit),
            facts=self.layout.searched("json", *names),
            scores=self.layout.searched("npz", *names),
        )
        size, correcting = self.design.size(unit), self._correcting(self.design.size(unit).voxels)
        finding = size.searchlights(self._neighbours(unit))
        folds, draws = self.design.fold_count(split, unit), 1 + self.options.permutations
        labellings = 1e-6 * draws * size.trials * (60 + 4 * folds)  # Each fold keeps them sorted by class.
        data = 4 * size.megabytes + finding.megabytes + labellings
        seconds = self._seconds(decoder, split, unit)
        per_thread = 5e-4 * size.trials**2 / folds + 8e-6 * draws * min(size.voxels, CENTRES_AT_ONCE)

        def cost(share: float) -> Cost:
            return correcting.plus(50 + data, 0.5 + finding.seconds + share * seconds)._replace(per_thread=per_thread)

        group = None if unit == ALL else group_name("searchlight", self.data.name, subject_of(unit))
        job = Job(f"search_accuracy/{'/'.join(names)}", task, cost(1), group, size.megabytes + correcting.megabytes)
        return divided(self.setting, job, cost, size.voxels)

    @cache
    def group(self, decoder: str, split: str) -> Job:
        units = sorted(self.design.splits[split])
        task = GroupAccuracy(
            scores=[self.layout.searched("npz", self.name, decoder, split, unit) for unit in units],
            correcting=self.correcting,
            seed=self.setting.seed(self.name, split, GROUP),
            maps=self.files(decoder, split, GROUP),
            facts=self.layout.searched("json", self.name, decoder, split, GROUP),
        )
        one = self._correcting(self.data.size(subject_of(units[0])).voxels)
        cost = one.plus(2 * one.megabytes, 0.005 * len(units) * one.megabytes)
        return Job(f"group_accuracy/{self.name}/{decoder}/{split}", task, cost)

    @cached_property
    def _maps(self) -> list[AccuracyMap]:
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

    @cache
    def tabulate(self) -> Job:
        clusters = self.layout.decoding("clusters.tsv", self.name)
        task = TabulateAccuracy(mapped=self._maps, criterion=self.criterion, clusters=clusters)
        return Job(f"tabulate_accuracy/{self.name}", task)

    def jobs(self) -> Iterator[Job]:
        yield from (self.search(*names) for names in self.design.cross_validations())
        for split in filter(self._has_group, self.design.splits):
            yield from (self.group(decoder, split) for decoder in self.decoders)
        yield self.tabulate()

    def results(self) -> AccuracyResults:
        return AccuracyResults(
            decoders={name: decoder.describe_variants() for name, decoder in self.decoders.items()},
            criterion=self.criterion,
            mapped=self._maps,
            clusters=self.layout.decoding("clusters.tsv", self.name),
        )
