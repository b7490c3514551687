"""A decoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce

from voxlens.costs import Cost
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.tables import COLUMNS
from voxlens.errors import Problems
from voxlens.files.matrix_formats import matrix_files
from voxlens.study.datasets import ResponseData
from voxlens.study.decoding_design import DecodingDesign
from voxlens.study.decoding_maps import DecodingMaps
from voxlens.study.job import Job
from voxlens.study.layout import ALL, subject_of
from voxlens.study.regions import RegionPlan
from voxlens.study.setting import Setting
from voxlens.study.sharing import SharedJob, shared
from voxlens.study.tasks.decoding import Decode, DecodedFile, GatherPairs, LeaveTwoOut, SaveDecoder, ScoreDecoders
from voxlens.study.tasks.summary import DecodingResults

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

    @cache
    def decode(self, decoder: str, split: str, unit: str) -> Job:
        design, chosen, subjects = self.design, self.design.decoders[decoder], self.design.subjects(unit)
        task = Decode(
            folds=design.folds(split, unit),
            regions={subject: self.regions.files(subject) for subject in subjects},
            decoder=chosen,
            refits=self.options.permutations if chosen.can_refit else 0,
            seed=self.setting.seed(self.name, split, unit, decoder),
            decoded=self.layout.decoded(self.name, decoder, split, unit),
        )
        size, folds, unequal = design.size(unit), design.fold_count(split, unit), design.is_unequal(unit)
        refits = 0 if self.options.train else chosen.refits(task.refits, size.trials, size.subjects)
        each = (
            chosen.cost(replace(size, voxels=voxels), folds, refits, unequal)
            for voxels in self.regions.voxels(subjects[0])
        )
        read = self.data.size(*subjects).megabytes
        cost = reduce(Cost.then, each, Cost()).plus(3 * read if self.regions.are_named else read / 2, 0.005 * read)
        # A decoder that trains in steps holds a batch at a time, however many subjects there are.
        held = size.megabytes / size.subjects if chosen.training_steps else size.megabytes
        return Job(f"decode_{chosen.family}/{self.name}/{decoder}/{split}/{unit}", task, cost, design.group(unit), held)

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
            map=self.layout.saved(f"_map{self.data.source.map_suffix}", *names),
        )
        cost = chosen.cost(self.design.size(unit), folds=1, refits=0, unequal=False)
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
                path=self.layout.decoded(self.name, decoder, split, unit),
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
            yield from (self.decode(*names) for names in self.design.cross_validations())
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
        return [
            self.layout.decoded(self.name, name, split, units[0]) for name in self.design.decoders if self.has_scores
        ]
