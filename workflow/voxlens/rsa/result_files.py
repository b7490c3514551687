"""The files of a model comparison's results."""

from collections.abc import Iterator

import pandas as pd

from voxlens.files.storage import load_arrays, load_json, load_table
from voxlens.results.analysis import AnalysisFiles, Effects
from voxlens.results.maps import RegionFiles, TestedMaps
from voxlens.results.records import Given, Input, Record
from voxlens.rsa.map_tables import thresholded
from voxlens.rsa.plan.options import ComparisonPoint
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import Thresholded
from voxlens.types import Facts


class MapFiles(TestedMaps):
    models: list[str]
    effects: Input
    tests: Input | None

    def thresholded(self, criterion: Criterion) -> Iterator[tuple[Facts, Thresholded]]:
        """Tables list each model's unique variance."""
        tests, simulated = load_json(self.tests) if self.tests else {}, self.load("combined").simulated
        for model in self.models:
            names = {name: tests.get(name, {}).get(f"{model}_unique") for name in ("claim", "withheld")}
            yield names | {"model": model, "simulated": simulated}, thresholded(self.load, model, "unique", criterion)


class ModelFiles(Record):
    kind: str
    description: str
    distance: str | None
    rdm: Input
    facts: Input
    dictionary: Input | None


class SearchlightFiles(Record):
    units: dict[str, MapFiles]
    planted: RegionFiles | None  # The demo's truth.


class RegionResultFiles(Record):
    facts: dict[str, Input]  # By unit, the group among them.
    people: dict[str, Input]  # Each subject's RDMs, by unit.
    images: list[Given]  # The stimuli, if they are few enough to be drawn.


class ComparisonFiles(AnalysisFiles):
    options: ComparisonPoint
    models: dict[str, ModelFiles]
    maps: SearchlightFiles | None
    regions: RegionResultFiles | None


class SimilarityEffects(Effects):
    similarity: Input
    resampled: Input

    def load(self) -> pd.DataFrame:
        rows, resampled = load_table(self.similarity), load_arrays(self.resampled)[1]["similarities"]
        return rows.assign(effect=rows["similarity"], shared=0.0, resampled=list(resampled))
