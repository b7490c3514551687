"""Tables of what a map shows, by region and by cluster."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from voxlens.spaces.places import WHOLE
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts

ON_SURFACE = ["structure", "peak_vertex"]  # Volumes leave these columns empty, and a cluster's `area`.


@dataclass(frozen=True, eq=False)
class Thresholded:
    """A map, and the clusters in which it meets a criterion. All arrays are (features,)."""

    space: Space
    effect: Array  # Its largest value is a peak. NaN where nothing was analysed.
    p: Array | None
    clusters: Array
    at_peak: Mapping[str, Array]  # What a table reports of a peak besides its place, by column.

    def peak(self, features: Array) -> tuple[int, Facts]:
        """Find and describe the largest effect among some features."""
        best = int(features[self.effect[features].argmax()])
        x, y, z = self.space.coordinates(best).round(1)
        values = {column: values[best] for column, values in self.at_peak.items()}
        return best, values | {"peak_x": x, "peak_y": y, "peak_z": z} | self.space.locate(best)


def region_rows(found: Thresholded, regions: Mapping[str, Array]) -> list[Facts]:
    """Count each region's analysed and significant features, and find the peak among the latter."""
    rows = []
    for name, features in {WHOLE: np.arange(found.space.size), **regions}.items():
        counted = features[found.clusters[features] > 0]
        row = {"region": name, "size": int(np.isfinite(found.effect[features]).sum()), "voxels": len(counted)}
        rows.append(row | found.peak(counted)[1] if len(counted) else row)
    return rows


def cluster_rows(found: Thresholded, regions: Mapping[str, Array]) -> list[Facts]:
    """Describe each cluster, the largest first."""
    region_of = np.full(found.space.size, None, object)
    for name, features in regions.items():
        region_of[features] = name
    rows = []
    for (features,) in scipy.ndimage.value_indices(found.clusters, ignore_value=0).values():
        best, peak = found.peak(features)
        tests = {} if found.p is None else {"p": found.p[features].min(), "peak_p": found.p[best]}
        rows.append(
            {"voxels": len(features), "area": found.space.area(features), **peak, **tests, "region": region_of[best]}
        )
    return sorted(rows, key=lambda row: -row["voxels"])
