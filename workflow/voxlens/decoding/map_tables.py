"""Where a decoding searchlight's map is above chance."""

from voxlens.spaces.maps import MapByName
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded

CLUSTER_COLUMNS = ["subject", "split", "direction", "decoder", "voxels", "peak", "peak_x", "peak_y", "peak_z", "p"]
CLUSTER_COLUMNS += ["peak_p", "criterion", "simulated", *ON_SURFACE, "area"]


def above_chance(map_named: MapByName, chance: float, criterion: Criterion) -> Thresholded:
    """Return the score less chance, with the score itself at its peaks."""
    score = map_named("score")
    effect, p = score.values - chance, map_named(criterion.p_map).values if criterion.p_map else None
    return Thresholded(score.space, effect, p, criterion.clusters(score.space, effect, p), {"peak": score.values})
