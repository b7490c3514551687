"""What each model's maps show, by region and by cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.spaces.atlases import Regions
from voxlens.spaces.maps import MapByName
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded, cluster_rows, region_rows
from voxlens.types import Facts

_PEAK = ["peak", "peak_x", "peak_y", "peak_z", "peak_partial"]
_REGION_COLUMNS = [
    "subject",
    "region",
    "model",
    "size",
    "voxels",
    *_PEAK,
    "criterion",
    "claim",
    "withheld",
    "simulated",
    *ON_SURFACE,
]
_CLUSTER_COLUMNS = ["subject", "model", "voxels", *_PEAK, "p", "peak_p", "region", "criterion", "claim", "simulated"]
_CLUSTER_COLUMNS += [*ON_SURFACE, "area"]


@dataclass(frozen=True, eq=False)
class Mapped:
    """The maps of a subject, of the average or of the group."""

    subject: str
    map_named: MapByName
    tests: Facts
    regions: Regions


def thresholded(map_named: MapByName, model: str, part: str, criterion: Criterion) -> Thresholded:
    """Return the signed effect of a model's total or unique part, with the variance explained at its peaks."""
    effect, variance = map_named(f"{model}_{TESTED_EFFECTS[part]}"), map_named(f"{model}_{part}")
    p = map_named(f"{model}_{part}_{criterion.p_map}").values if criterion.p_map else None
    clusters = criterion.clusters(effect.space, effect.values, p)
    return Thresholded(
        effect.space, effect.values, p, clusters, {"peak": variance.values, "peak_partial": effect.values}
    )


def map_tables(
    brains: Iterable[Mapped], models: Sequence[str], criterion: Criterion
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tabulate each model's unique part, by region and by cluster."""
    regions, clusters = [], []
    for brain in brains:
        simulated = brain.map_named("combined").simulated
        for model in models:
            found = thresholded(brain.map_named, model, "unique", criterion)
            labels = {name: brain.tests.get(name, {}).get(f"{model}_unique") for name in ("claim", "withheld")}
            labels |= {"subject": brain.subject, "model": model, "criterion": criterion.wording, "simulated": simulated}
            uncounted = {"voxels": None} if labels["withheld"] else {}
            regions += [labels | row | uncounted for row in region_rows(found, brain.regions)]
            if criterion.draws:
                clusters += [labels | row for row in cluster_rows(found, brain.regions)]
    return pd.DataFrame(regions, columns=_REGION_COLUMNS), pd.DataFrame(clusters, columns=_CLUSTER_COLUMNS)
