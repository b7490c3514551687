"""A decoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import ceil

from voxlens.costs import Cost
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.tables import COLUMNS
from voxlens.errors import Problems
from voxlens.files.matrix_formats import matrix_files
from voxlens.study.datasets import ResponseData
from voxlens.study.decoding_design import DecodingDesign
from voxlens.study.decoding_maps import DecodingMaps
from voxlens.study.decoding_reach import reach_notes
from voxlens.study.job import Job
from voxlens.study.layout import ALL, subject_of
from voxlens.study.regions import RegionPlan
from voxlens.study.setting import Setting
from voxlens.study.sharing import SharedJob, shared
from voxlens.study.tasks.decoding import (
    Decode,
    DecodedFile,
    GatherPairs,
    LeaveTwoOut,
    SaveDecoder,
    ScoreDecoders,
    TrainFolds,
)
from voxlens.study.tasks.summary import DecodingResults
from voxlens.types import Facts

TABLES = tuple(COLUMNS)


class Decoding:
    def __init__(self, setting: Setting, name: str, data: ResponseData) -> None:
        self.setting, self.layout, self.name, self.data = setting, setting.layout, name, data
        self.design = DecodingDesign(setting, name, data)
        self.options = options = self.design.options
        self.regions = RegionPlan(options, data, options.subjects)
        self.maps = DecodingMaps(self.design) if options.searchlight else None
        self.has_scores = self.regions.are_named or not self.maps
        self.tables = {table: self.layout.decoding(f"{table}.tsv", name) for table in TABLES if self.has_scores}
        self.pairs = self.layout.decoding("leave_two_out.tsv", name) if options.features else None

    def check(self, problems: Problems) -> None:
        self.design.check(problems)
        self.regions.check(problems, for_all=any(SCHEMES[split].across_subjects for split in self.options.splits))
        if self.maps:
            self.maps.check(problems)

    def notes(self) -> Iterator[str]:
        yield from reach_notes(self.design, self.has_scores)
        if self.maps:
            yield from self.maps.notes()

    def _crossvalidating(self, decoder: str, split: str, unit: str) -> Facts:
        return {
            "folds": self.design.folds(split, unit),
            "regions": {subject: self.regions.files(subject) for subject in self.design.subjects(unit)},
            "decoder": self.design.decoders[decoder],
            "seed": self.setting.seed(self.name, split, unit, decoder),
        }

    def _cost(self, decoder: str, unit: str, folds: int, on_gpu: bool) -> Cost:
        design, chosen, subjects = self.design, self.design.decoders[decoder], self.design.subjects(unit)
        size, read = design.size(unit), self.data.size(*subjects).megabytes
        refits = 0 if self.options.train else chosen.refits(self.options.permutations, size.trials, size.subjects)
        cost = Cost()
        for region in (replace(size, voxels=voxels) for voxels in self.regions.voxels(subjects[0])):
            faster = chosen.gpu_cost(region, folds) if on_gpu else None
            cost = cost.then(faster or chosen.cost(region, folds, refits, design.is_unequal(unit)))
        return cost.plus(3 * read if self.regions.are_named else read / 2, 0.005 * read)

    @cache
    def _parts(self, decoder: str, split: str, unit: str) -> int:
        """Count the jobs that share a network's folds. It goes by CPU time, so that every host finds the same."""
        if self.design.decoders[decoder].can_refit:
            return 1
        folds = self.design.fold_count(split, unit)
        hours, each_way = (
            self._cost(decoder, unit, folds, on_gpu=False).seconds / 3600,
            folds // len(self.options.directions),
        )
        folds_a_job = max(int(each_way * self.setting.config.job_hours / max(hours, 1e-9)), 1)
        return max(ceil(each_way / folds_a_job), 1)

    def _data(self, decoder: str, unit: str) -> float:
        """A decoder that trains in steps holds a batch at a time, however many subjects there are."""
        size = self.design.size(unit)
        return size.megabytes / size.subjects if self.design.decoders[decoder].training_steps else size.megabytes

    @cache
    def decode(self, decoder: str, split: str, unit: str) -> Job:
        chosen, names, trainings = (
            self.design.decoders[decoder],
            (self.name, decoder, split, unit),
            self._trainings(decoder, split, unit),
        )
        task = Decode(
            **self._crossvalidating(decoder, split, unit),
            trained=[path for job in trainings for path in job.outputs],
            refits=self.options.permutations if chosen.can_refit else 0,
            decoded=self.layout.trained("all", *names) if trainings else self.layout.decoded(*names),
        )
        if trainings:
            read = self.data.size(*self.design.subjects(unit)).megabytes
            return Job(f"gather_folds/{'/'.join(names)}", task, Cost(4 * read, 0.01 * read))
        cost = self._cost(decoder, unit, self.design.fold_count(split, unit), self.setting.gpu.is_held)
        return Job(
            f"decode_{chosen.family}/{'/'.join(names)}", task, cost, self.design.group(unit), self._data(decoder, unit)
        )

    def _trainings(self, decoder: str, split: str, unit: str) -> list[Job]:
        parts = self._parts(decoder, split, unit)
        return [self.train_folds(decoder, split, unit, str(part + 1)) for part in range(parts if parts > 1 else 0)]

    @cache
    def train_folds(self, decoder: str, split: str, unit: str, part: str) -> Job:
        names, parts = (self.name, decoder, split, unit), self._parts(decoder, split, unit)
        trained = self.layout.trained(f"part-{part}", *names)
        task = TrainFolds(
            **self._crossvalidating(decoder, split, unit), part=int(part) - 1, parts=parts, trained=trained
        )
        cost = self._cost(decoder, unit, ceil(self.design.fold_count(split, unit) / parts), self.setting.gpu.is_held)
        return Job(f"train_folds/{'/'.join(names)}/part-{part}", task, cost, data=self._data(decoder, unit))

    def shared_jobs(self) -> Iterator[SharedJob]:
        if not (self.has_scores and self.data.are_small):
            return
        for decoder in (name for name, chosen in self.design.decoders.items() if chosen.family == "linear"):
            for split, units in self.design.splits.items():
                yield from shared([self.decode(decoder, split, unit) for unit in units if unit != ALL])

    @cache
    def save_decoder(self, subject: str, decoder: str) -> Job:
        chosen, names, unit = self.design.decoders[decoder], (self.name, subject, decoder), f"sub-{subject}"
        task = SaveDecoder(
            sample=self.design.sample(unit),
            decoder=chosen,
            seed=self.setting.seed(*names),
            saved=self.layout.saved(".npz", *names),
            companion=chosen.companion and self.layout.saved(chosen.companion, *names),
            map=self.layout.saved(f"_map{self.data.map_suffix}", *names),
        )
        faster = chosen.gpu_cost(self.design.size(unit), folds=1) if self.setting.gpu.is_held else None
        cost = faster or chosen.cost(self.design.size(unit), folds=1, refits=0, unequal=False)
        return Job(f"save_{chosen.family}/{self.name}/{decoder}/{unit}", task, cost, self.design.group(unit))

    @cache
    def leave_two_out(self, subject: str) -> Job:
        (features, *names), unit = matrix_files(str(self.options.features)), f"sub-{subject}"
        task = LeaveTwoOut(
            sample=self.design.sample(unit),
            features=features,
            names=names,
            permutations=self.options.permutations,
            seed=self.setting.seed(self.name, subject),
            matching=self.layout.pairs(self.name, subject),
        )
        size = self.data.size(subject)
        cost = Cost(
            8 * size.megabytes + 2e-6 * size.stimuli**4,
            1 + size.pairs * (1e-7 * size.voxels + 1e-9 * task.permutations * size.stimuli**2),
        )
        return Job(f"leave_two_out/{self.name}/{unit}", task, cost, self.design.group(unit))

    @cache
    def gather_pairs(self) -> Job:
        matchings = {subject: self.layout.pairs(self.name, subject) for subject in self.options.subjects}
        return Job(f"gather_pairs/{self.name}", GatherPairs(matchings=matchings, table=str(self.pairs)))

    @cache
    def score_decoders(self) -> Job:
        decoded = [
            DecodedFile(
                decoder=decoder,
                split=split,
                subject=subject_of(unit),
                path=self.decode(decoder, split, unit).outputs[0],
            )
            for decoder, split, unit in self.design.cross_validations()
        ]
        seed, permutations = self.setting.seed(self.name), self.options.permutations
        task = ScoreDecoders(
            decoded=decoded,
            permutations=permutations,
            seed=seed,
            tables=self.tables,
            facts=self.layout.scored(self.name),
        )
        scores = len(self.design.splits) * len(self.design.decoders) * len(self.options.subjects) * self.regions.count
        trials = self.data.size(self.options.subjects[0]).trials
        memory = scores * (trials / 1000 + permutations / 20_000) + 5e-5 * trials * permutations
        seconds = scores * (0.015 + trials * (5e-5 + 5e-8 * permutations))
        return Job(f"score_decoders/{self.name}", task, Cost(memory, seconds))

    def jobs(self) -> Iterator[Job]:
        if self.has_scores:
            for names in self.design.cross_validations():
                yield from (*self._trainings(*names), self.decode(*names))
            yield self.score_decoders()
        if self.maps:
            yield from self.maps.jobs()
        if self.options.save:
            for subject in self.options.subjects:
                yield from (self.save_decoder(subject, decoder) for decoder in self.design.decoders)
        if self.pairs:
            yield from map(self.leave_two_out, self.options.subjects)
            yield self.gather_pairs()

    def results(self) -> DecodingResults:
        return DecodingResults(
            options=self.options,
            decoders={name: each.describe_variants() for name, each in self.design.decoders.items() if self.has_scores},
            splits=list(self.design.splits),
            numeric=self.design.is_numeric,
            planted=self.data.is_simulated and self.data.name == "nouns",
            tables=self.tables,
            facts=self.layout.scored(self.name) if self.has_scores else None,
            maps=self.maps.results() if self.maps else None,
            pairs=self.pairs,
        )

    def version_files(self) -> list[str]:
        """List one file from each decoder, to tell which libraries it ran with."""
        split, units = next(iter(self.design.splits.items()))
        names = [(decoder, split, units[0]) for decoder in self.design.decoders if self.has_scores]
        return [[*self._trainings(*each), self.decode(*each)][0].outputs[0] for each in names]
