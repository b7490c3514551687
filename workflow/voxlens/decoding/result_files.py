"""The files of a decoding analysis's results."""

from collections.abc import Iterator

import pandas as pd

from voxlens.decoding.plan.options import DecodingOptions
from voxlens.decoding.target import Target
from voxlens.files.storage import load_json, load_table
from voxlens.results.analysis import AnalysisFiles, Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.records import Input, Record
from voxlens.results.units import ALL
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded
from voxlens.types import Facts

CLUSTER_COLUMNS = ["subject", "split", "direction", "decoder", "voxels", "peak", "peak_x", "peak_y", "peak_z", "p"]
CLUSTER_COLUMNS += ["peak_p", "criterion", "simulated", *ON_SURFACE, "area"]

Phrases = dict[str, str]  # A decoder's words in the methods text, for each form that it may take.

CONFOUND_PERMUTATIONS = 200  # In the test of whether the confounds alone decode the labels.


class AccuracyMap(TestedMaps):
    decoder: str
    split: str
    direction: str
    facts: Input

    def about(self) -> Facts:
        return load_json(self.facts)[self.direction]

    def above_chance(self, criterion: Criterion) -> Thresholded:
        """Return the score less chance, with the score itself at its peaks."""
        score = self.load("score")
        effect = score.values - self.about()["chance"]
        p = self.load(criterion.p_map).values if criterion.p_map else None
        return Thresholded(score.space, effect, p, criterion.clusters(score.space, effect, p), {"peak": score.values})

    def thresholded(self, criterion: Criterion) -> Iterator[tuple[Facts, Thresholded]]:
        names = {"split": self.split, "direction": self.direction or None, "decoder": self.decoder}
        yield names | {"simulated": self.about()["simulated"]}, self.above_chance(criterion)


class DecodedFile(Record):
    decoder: str
    split: str
    subject: str
    path: Input


class SearchlightFiles(Record):
    decoders: dict[str, Phrases]
    mapped: list[AccuracyMap]


class DecodingFiles(AnalysisFiles):
    options: DecodingOptions
    decoders: dict[str, Phrases]
    splits: list[str]
    numeric: bool
    planted: bool  # Did the demo simulate the data?
    max_steps: int | None
    facts: Input | None  # Of the scores by region, if there are any.
    maps: SearchlightFiles | None
    target: Target
    datasets: dict[str, Input]  # By subject.
    first_decoder: Facts
    decoded: list[DecodedFile]
    trained: list[Input]  # Of trainings that were split, to tell which libraries they ran with.


class Accuracies(Effects):
    scores: Input
    group: Input

    def load(self) -> pd.DataFrame:
        rows, cell = load_table(self.scores), ["region", "split", "direction", "decoder"]
        rows = rows[rows["subject"] != ALL].merge(load_table(self.group)[[*cell, "shared_sd"]], "left", on=cell)
        return rows.assign(effect=rows["balanced"].fillna(rows["r"]) - rows["chance"], shared=rows["shared_sd"] ** 2)
