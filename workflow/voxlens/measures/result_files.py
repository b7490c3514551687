"""The files of such an analysis's results."""

from collections.abc import Iterator

import pandas as pd

from voxlens.files.storage import load_table
from voxlens.measures.measure import MeasureOptions
from voxlens.results.analysis import AnalysisFiles, Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.records import Input
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded
from voxlens.types import Facts

TESTS = ("p", "pfwe")
GROUP_TESTS = (*TESTS, "p_people", "pfwe_people", "p_stimuli")
CLUSTER_COLUMNS = ["subject", "voxels", "peak", "peak_x", "peak_y", "peak_z", "p", "peak_p", "region", "criterion"]
CLUSTER_COLUMNS += ["simulated", *ON_SURFACE, "area"]


class EffectMaps(TestedMaps):
    def effect(self, criterion: Criterion) -> Thresholded:
        effect, p = self.load("effect"), self.load(criterion.p_map).values if criterion.p_map else None
        clusters = criterion.clusters(effect.space, effect.values, p)
        return Thresholded(effect.space, effect.values, p, clusters, {"peak": effect.values})

    def thresholded(self, criterion: Criterion) -> Iterator[tuple[Facts, Thresholded]]:
        yield {"simulated": self.load("effect").simulated}, self.effect(criterion)


class MeasureFiles(AnalysisFiles):
    options: MeasureOptions
    label: str
    description: str
    units: dict[str, EffectMaps]  # Any group first.


class MeasuredEffects(Effects):
    scores: Input
    group: Input

    def load(self) -> pd.DataFrame:
        shared = load_table(self.group).set_index("region")["shared_sd"] ** 2
        return load_table(self.scores).join(shared.rename("shared"), on="region")
