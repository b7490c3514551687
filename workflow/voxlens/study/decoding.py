"""A decoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterator
from functools import cache, cached_property

import pandas as pd

from voxlens.costs import Cost
from voxlens.decoding.balance import are_unequal
from voxlens.decoding.sample import labelled_trials
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.tables import COLUMNS
from voxlens.decoding.word_design import word_features
from voxlens.errors import Problems
from voxlens.files.matrix_formats import matrix_files
from voxlens.study.datasets import ResponseData
from voxlens.study.job import Job, group_name
from voxlens.study.layout import ALL, subject_of, unit_of
from voxlens.study.setting import Setting
from voxlens.study.tasks.decoding import (
    Decode,
    DecodedFile,
    GatherPairs,
    LeaveTwoOut,
    SampleFiles,
    SaveDecoder,
    ScoreDecoders,
)
from voxlens.study.tasks.summary import DecodingResults

DEFAULT_SPLITS = ("runs", "stimuli")
TABLES = tuple(COLUMNS)


class Decoding:
    def __init__(self, setting: Setting, name: str, data: ResponseData) -> None:
        self.setting, self.layout, self.name, self.data = setting, setting.layout, name, data
        self.options = setting.config.decoding[name]
        self.decoders = {decoder: setting.config.decoders[decoder] for decoder in self.options.decoders}
        self.tables = {table: self.layout.decoding(f"{table}.tsv", name) for table in TABLES}
        self.pairs = self.layout.decoding("leave_two_out.tsv", name) if self.options.features else None

    @cached_property
    def splits(self) -> list[tuple[str, str]]:
        """List every split with the unit that it is run on: a subject, or all."""
        found, is_default = [], not self.options.splits and not self.data.is_simulated
        for split in self.options.splits or DEFAULT_SPLITS:
            scheme = SCHEMES[split]
            units = [ALL] if scheme.across_subjects else map(unit_of, self.options.subjects)
            found += [(split, unit) for unit in units if not is_default or scheme.suits(self._trials(unit))]
        return found

    def _subjects(self, unit: str) -> list[str]:
        return sorted(self.options.subjects) if unit == ALL else [subject_of(unit)]

    @cache
    def _trials(self, unit: str) -> pd.DataFrame:
        tables = {subject: self.data.trials(subject) for subject in self._subjects(unit)}
        return labelled_trials(tables, self.options.target, self.options.classes)

    @cache
    def _is_unequal(self, unit: str) -> bool:
        return not self.data.is_simulated and are_unequal(self._trials(unit)["label"].to_numpy(str))

    def _split_seed(self, split: str, unit: str) -> int:
        return self.setting.seed(self.name, split, unit)  # Without the decoder, so that all share their folds.

    def check(self, problems: Problems) -> None:
        with problems.noting(f"decoding.{self.name}"):
            for subject in self.options.subjects:
                if self.data.readable([subject]):
                    trials = self._trials(unit_of(subject))
                    if self.options.features:
                        word_features(trials, self.options.features)
            for split, unit in self.splits if self.data.readable(self.options.subjects) else []:
                with problems.noting(f"decoding.{self.name}, {unit}"):
                    self._check_split(split, unit)

    def _check_split(self, split: str, unit: str) -> None:
        trials, seed = self._trials(unit), self._split_seed(split, unit)
        calibrations = {decoder.calibration for decoder in self.decoders.values()}
        folds = {runs: make_split(split, trials, seed, self.options.repeats, runs).folds for runs in calibrations}
        for decoder in self.decoders.values():
            decoder.check(trials, folds[decoder.calibration])

    def _sample(self, subjects: list[str]) -> SampleFiles:
        datasets = {subject: self.data.imported(subject) for subject in subjects}
        return SampleFiles(datasets=datasets, target=self.options.target, classes=sorted(self.options.classes))

    def _group(self, subject: str) -> str:
        return group_name("linear", self.data.name, subject)

    @cache
    def decode(self, decoder: str, split: str, unit: str) -> Job:
        chosen, scheme, subjects = self.decoders[decoder], SCHEMES[split], self._subjects(unit)
        task = Decode(
            sample=self._sample(subjects),
            decoder=chosen,
            split=split,
            repeats=self.options.repeats if scheme.is_repeated else 0,
            refits=self.options.permutations if chosen.can_refit else 0,
            split_seed=self._split_seed(split, unit),
            seed=self.setting.seed(self.name, split, unit, decoder),
            decoded=self.layout.decoded(self.name, decoder, split, unit),
        )
        size = self.data.size(*subjects)
        refits = chosen.refits(task.refits, size.trials, size.subjects)
        cost = chosen.cost(size, scheme.fold_count(size, task.repeats), refits, self._is_unequal(unit))
        # A decoder that trains in steps holds a batch at a time, however many subjects there are.
        held = size.megabytes / size.subjects if chosen.training_steps else size.megabytes
        group = None if unit == ALL else self._group(subjects[0])
        return Job(f"decode_{chosen.family}/{self.name}/{decoder}/{split}/{unit}", task, cost, group, held)

    @cache
    def save_decoder(self, subject: str, decoder: str) -> Job:
        chosen, names = self.decoders[decoder], (self.name, subject, decoder)
        task = SaveDecoder(
            sample=self._sample([subject]),
            decoder=chosen,
            seed=self.setting.seed(*names),
            saved=self.layout.saved(".npz", *names),
            companion=chosen.companion and self.layout.saved(chosen.companion, *names),
            map=self.layout.saved("_map.nii.gz", *names),
        )
        cost = chosen.cost(self.data.size(subject), folds=1, refits=0, unequal=False)
        return Job(f"save_{chosen.family}/{self.name}/{decoder}/sub-{subject}", task, cost, self._group(subject))

    @cache
    def leave_two_out(self, subject: str) -> Job:
        features, *names = matrix_files(str(self.options.features))
        task = LeaveTwoOut(
            sample=self._sample([subject]),
            features=features,
            names=names,
            permutations=self.options.permutations,
            seed=self.setting.seed(self.name, subject),
            matching=self.layout.pairs(self.name, subject),
        )
        size = self.data.size(subject)
        cost = Cost(1000 + 8 * size.megabytes + 3e-6 * size.stimuli**4, 5 + size.stimuli**2 * size.voxels / 3e7)
        return Job(f"leave_two_out/{self.name}/sub-{subject}", task, cost, self._group(subject))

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
            for split, unit in self.splits
            for decoder in self.decoders
        ]
        seed = self.setting.seed(self.name)
        task = ScoreDecoders(decoded=decoded, permutations=self.options.permutations, seed=seed, tables=self.tables)
        return Job(f"score_decoders/{self.name}", task, Cost(1000 + len(decoded) / 2))

    def jobs(self) -> Iterator[Job]:
        for split, unit in self.splits:
            yield from (self.decode(decoder, split, unit) for decoder in self.decoders)
        yield self.score_decoders()
        if self.options.save:
            for subject in self.options.subjects:
                yield from (self.save_decoder(subject, decoder) for decoder in self.decoders)
        if self.pairs:
            yield from map(self.leave_two_out, self.options.subjects)
            yield self.gather_pairs()

    def results(self) -> DecodingResults:
        return DecodingResults(
            options=self.options,
            decoders={name: decoder.describe() for name, decoder in self.decoders.items()},
            planted=self.data.is_simulated and self.data.name == "nouns",
            tables=self.tables,
            pairs=self.pairs,
        )

    def version_files(self) -> list[str]:
        """List one file from each decoder, to tell which libraries it ran with."""
        return [self.layout.decoded(self.name, decoder, *self.splits[0]) for decoder in self.decoders]
