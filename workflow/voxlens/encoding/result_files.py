"""The files of an encoding analysis's results."""

from collections.abc import Iterator
from itertools import product

import pandas as pd
from scipy.special import stdtrit

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.plan.options import EncodingPoint
from voxlens.encoding.tables import drawn_parts, thresholded
from voxlens.files.storage import load_json, load_table
from voxlens.results.analysis import AnalysisFiles, Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.records import Input
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import Thresholded
from voxlens.types import Facts


class UnitFiles(TestedMaps):
    families: dict[str, str]
    facts: Input

    def about(self) -> Facts:
        return load_json(self.facts)

    def thresholded(self, criterion: Criterion) -> Iterator[tuple[Facts, Thresholded]]:
        lineup, simulated = Lineup(self.families), self.about()["simulated"]
        for model, part in product(lineup.models, drawn_parts(lineup)):
            names = {"model": model, "effect": part, "simulated": simulated}
            yield names, thresholded(self.load, f"{model}_{part}", criterion)


class EncodingFiles(AnalysisFiles):
    options: EncodingPoint
    kinds: dict[str, str]  # By model.
    descriptions: dict[str, str]
    units: dict[str, UnitFiles]  # Any group first.


class Predictions(Effects):
    """Each model's held-out r, alone."""

    scores: Input
    group: Input

    def load(self) -> pd.DataFrame:
        rows, cell = load_table(self.scores), ["region", "model"]
        group = load_table(self.group).query("effect == 'total'").set_index(cell)
        # The group's interval holds the variance over stimuli, and the people's spread does not.
        whole = ((group["r_ci_high"] - group["r"]) / stdtrit(group["n"] - 1, 0.975)) ** 2
        shared = (whole - rows.groupby(cell)["total_r"].sem() ** 2).clip(lower=0)
        return rows.join(shared.rename("shared"), on=cell).assign(effect=rows["total_r"])
