"""What each model's maps show, by region and by cluster."""

from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.spaces.maps import MapByName
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded

_PEAK = ["peak", "peak_x", "peak_y", "peak_z", "peak_partial"]
REGION_COLUMNS = ["subject", "region", "model", "size", "voxels", *_PEAK, "criterion", "claim", "withheld"]
REGION_COLUMNS += ["simulated", *ON_SURFACE]
CLUSTER_COLUMNS = ["subject", "model", "voxels", *_PEAK, "p", "peak_p", "region", "criterion", "claim", "simulated"]
CLUSTER_COLUMNS += [*ON_SURFACE, "area"]


def thresholded(map_named: MapByName, model: str, part: str, criterion: Criterion) -> Thresholded:
    """Return the signed effect of a model's total or unique part, with the variance explained at its peaks."""
    effect, variance = map_named(f"{model}_{TESTED_EFFECTS[part]}"), map_named(f"{model}_{part}")
    p = map_named(f"{model}_{part}_{criterion.p_map}").values if criterion.p_map else None
    clusters = criterion.clusters(effect.space, effect.values, p)
    return Thresholded(
        effect.space, effect.values, p, clusters, {"peak": variance.values, "peak_partial": effect.values}
    )
