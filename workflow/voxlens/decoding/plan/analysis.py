"""A decoding analysis within a study: its checks, jobs, costs and results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import ceil
from typing import ClassVar

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.reader import Reader
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.plan.design import DecodingDesign
from voxlens.decoding.plan.maps import DecodingMaps
from voxlens.decoding.plan.options import DecodingOptions
from voxlens.decoding.plan.reach import reach_notes
from voxlens.decoding.result import DecodingResult
from voxlens.decoding.result_files import CLUSTER_COLUMNS, Accuracies, DecodedFile, DecodingFiles
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.steps.decode import Decode
from voxlens.decoding.steps.decode_confounds import DecodeConfounds
from voxlens.decoding.steps.gather_pairs import GatherPairs
from voxlens.decoding.steps.leave_two_out import LeaveTwoOut
from voxlens.decoding.steps.save_decoder import SaveDecoder
from voxlens.decoding.steps.score_decoders import ScoreDecoders
from voxlens.decoding.steps.train_folds import TrainFolds
from voxlens.errors import InputError, Problems, listing
from voxlens.results.analysis import Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.units import ALL, subject_of, unit_of
from voxlens.stats.options import Criterion
from voxlens.study.analysis import Analysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, ResponseData
from voxlens.study.entries import Catalogue, Entries, Sweeps, check_places, known, refuse_without_geometry
from voxlens.study.job import Job
from voxlens.study.models import Vision
from voxlens.study.options import ContrastOptions
from voxlens.study.setting import Setting
from voxlens.study.sweeps import expand
from voxlens.types import Facts


class Decoding(Analysis):
    section, meaning = "decoding", "Decoding analyses, by name."
    measure = "an accuracy"
    Options, Result = DecodingOptions, DecodingResult
    catalogues: ClassVar = {
        "decoders": Catalogue(DECODERS, "Decoders, by name. A list in place of one value is a sweep.")
    }

    options: DecodingOptions
    data: ResponseData

    def __init__(self, setting: Setting, name: str, options: DecodingOptions, data: Data, vision: Vision) -> None:
        super().__init__(setting, name, options, data, vision)
        self.design = DecodingDesign(setting, name, options, self.data)
        self.layout = self.design.layout
        self.maps = DecodingMaps(self.design) if options.searchlight else None
        self.has_scores = self.regions.are_named or not self.maps

    @classmethod
    def spelt_out(cls, name: str, options: DecodingOptions, entries: Entries) -> dict[str, DecodingOptions]:
        source, subjects = entries.source_and_subjects(options)
        if not isinstance(source, Reader):
            raise InputError("decoding needs voxels, and an rdm dataset has none.")
        decoders = entries.catalogues["decoders"]
        for kind in set(options.decoders) & set(DECODERS):
            decoders.setdefault(kind, expand(DECODERS, kind, {"kind": kind}, kind))
        named: Sweeps = {kind: {} for kind in DECODERS} | decoders
        points = {label: point for base in options.decoders for label, point in known(base, "decoders", named).items()}
        check_places(options, options.searchlight, source, subjects)
        for label, decoder in ((label, point.options) for label, point in points.items()):
            if decoder.needs_geometry and source.is_surface:
                raise InputError(
                    f"{label} is a network, which needs a grid of voxels, and these data lie on the surface. "
                    "Use a linear decoder, or the data's volumes."
                )
            if decoder.needs_geometry:
                refuse_without_geometry(label, source, " Use a linear decoder.")
            if options.searchlight and (not decoder.can_refit or decoder.aligns):
                raise InputError(
                    f"a searchlight takes no network and no alignment. Give {label} an analysis without one."
                )
        if across := [split for split in options.splits if SCHEMES[split].across_subjects]:
            if len(subjects) < 2:
                raise InputError(f"the {across[0]} split needs two subjects or more.")
            unaligned = [label for label, point in points.items() if not point.options.aligns]
            if unaligned and not source.shares_space:
                raise InputError(
                    f"the {across[0]} split compares voxels across subjects. Declare the dataset's `space`, "
                    f"or use decoders with `align: true` in place of {listing(unaligned)}."
                )
        return {name: options.but(subjects=subjects, decoders=list(points))}

    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        self.design.check(problems)
        self.regions.check(problems, for_all=any(SCHEMES[split].across_subjects for split in self.options.splits))
        if self.maps:
            self.maps.check(problems)

    def notes(self) -> Iterator[str]:
        yield from reach_notes(self.design, self.has_scores)
        if self.maps:
            yield from self.maps.notes()

    def crossvalidating(self, decoder: str, split: str, unit: str) -> Facts:
        return {
            "folds": self.design.folds(split, unit),
            "regions": {subject: self.regions.files(subject) for subject in self.design.subjects(unit)},
            "decoder": self.design.decoders[decoder],
            "seed": self.setting.seed(self.name, split, unit, decoder),
        }

    def cost(self, decoder: str, unit: str, folds: int, on_gpu: bool) -> Cost:
        design, chosen, subjects = self.design, self.design.decoders[decoder], self.design.subjects(unit)
        size, read = design.size(unit), self.data.size(*subjects).megabytes
        refits = 0 if self.options.train else chosen.refits(self.options.permutations, size.trials, size.subjects)
        cost = Cost()
        for region in (replace(size, voxels=voxels) for voxels in self.regions.voxels(subjects[0])):
            faster = chosen.gpu_cost(region, folds) if on_gpu else None
            cost = cost.then(faster or chosen.cost(region, folds, refits, design.is_unequal(unit)))
        return cost.plus(3 * read if self.regions.are_named else read / 2, 0.005 * read)

    @cached
    def parts(self, decoder: str, split: str, unit: str) -> int:
        """Count the jobs that share a network's folds. It goes by CPU time, so that every host finds the same."""
        if self.design.decoders[decoder].can_refit:
            return 1
        folds = self.design.fold_count(split, unit)
        hours, each_way = (
            self.cost(decoder, unit, folds, on_gpu=False).seconds / 3600,
            folds // len(self.options.directions),
        )
        folds_a_job = max(int(each_way * self.setting.config.job_hours / max(hours, 1e-9)), 1)
        return max(ceil(each_way / folds_a_job), 1)

    def megabytes_held(self, decoder: str, unit: str) -> float:
        """A decoder that trains in steps holds a batch at a time, however many subjects there are."""
        size = self.design.size(unit)
        return size.megabytes / size.subjects if self.design.decoders[decoder].training_steps else size.megabytes

    def trainings(self, decoder: str, split: str, unit: str) -> list[Job]:
        parts = self.parts(decoder, split, unit)
        return [TrainFolds.plan(self, decoder, split, unit, str(part + 1)) for part in range(parts if parts > 1 else 0)]

    def own_jobs(self) -> Iterator[Job]:
        subjects = self.options.subjects
        if self.has_scores:
            for names in self.design.cross_validations():
                yield from (*self.trainings(*names), Decode.plan(self, *names))
            yield ScoreDecoders.plan(self)
        if self.maps:
            yield from self.maps.jobs()
        if self.options.save:
            yield from (SaveDecoder.plan(self, *names) for names in product(subjects, self.design.decoders))
        if self.options.features:
            yield from (LeaveTwoOut.plan(self, subject) for subject in subjects)
            yield GatherPairs.plan(self)
        if self.data.has_confounds:
            yield DecodeConfounds.plan(self.design)

    @property
    def trains_networks(self) -> bool:
        return any(self.setting.config.section("decoders")[name].family == "network" for name in self.options.decoders)

    def decoded_files(self) -> list[DecodedFile]:
        paths = {names: Decode.plan(self, *names).outputs[0] for names in self.design.cross_validations()}
        return [
            DecodedFile(decoder=decoder, split=split, subject=subject_of(unit), path=path)
            for (decoder, split, unit), path in paths.items()
        ]

    def files(self) -> DecodingFiles:
        scored = self.design.decoders if self.has_scores else {}
        runs = list(self.design.cross_validations()) if self.has_scores else []
        first = next(iter(self.design.decoders.values()))
        return DecodingFiles(
            name=self.name,
            options=self.options,
            tables=self.tables(),
            decoders={name: decoder.describe_variants() for name, decoder in scored.items()},
            splits=list(self.design.splits),
            numeric=self.design.is_numeric,
            planted=self.data.is_simulated and self.data.name == "nouns",
            max_steps=self.setting.config.max_steps,
            facts=self.layout.scored(self.name) if self.has_scores else None,
            maps=self.maps.result_files() if self.maps else None,
            target=self.design.target,
            datasets=self.design.sample(ALL).datasets,
            first_decoder=first.model_dump(mode="json", exclude={"estimator", "names"}),
            decoded=self.decoded_files() if self.has_scores else [],
            trained=[job.outputs[0] for names in runs for job in self.trainings(*names)[:1]],
        )

    def published_tables(self) -> dict[str, str]:
        return {name: path for name, path in self.tables().items() if name in ("scores", "leave_two_out")}

    def figure_words(self) -> Iterable[str]:
        directions = filter(None, self.options.directions)
        return [*self.subject_units, *self.options.decoders, *self.design.splits, *directions]

    @property
    def map_tables(self) -> Mapping[str, Sequence[str]]:
        return {"clusters": CLUSTER_COLUMNS} if self.maps else {}

    def tested_maps(self) -> Sequence[TestedMaps]:
        return self.maps.mapped if self.maps else []

    @property
    def criterion(self) -> Criterion:
        return self.options.criterion

    # Contrasts.

    def effects(self) -> Effects:
        return Accuracies(scores=self.table("scores"), group=self.table("group"))

    def cells(self) -> dict[str, list[str]]:
        self.refuse_without_regions(self.has_scores)
        if not (splits := list(filter(_scores_each_subject, self.design.splits))):
            raise InputError(f"{self.name} pools its subjects, so none has a score of their own. Add another split.")
        return {"decoders": list(self.design.decoders), "splits": splits}

    def measured(self) -> str:
        return "a correlation" if self.design.is_numeric else self.measure

    def options_for(self, contrast: ContrastOptions) -> DecodingOptions:
        changes: Facts = {"searchlight": False, "save": False, "features": None}
        changes["splits"] = tuple(filter(_scores_each_subject, self.options.splits))
        if contrast.between:  # Within people, the permutations tell how much variance people share.
            changes["permutations"] = 0
        return self.options.model_copy(update=changes)

    def counted_trials(self, subject: str) -> pd.DataFrame:
        trials = self.design.trials(unit_of(subject))
        labels = "" if self.design.is_numeric else trials["label"]
        return trials.assign(kind=f"{self.options.target} " + labels).set_axis(trials["trial"].to_numpy() - 1)


def _scores_each_subject(split: str) -> bool:
    return SCHEMES[split].tests_new_people or not SCHEMES[split].across_subjects
