"""Brain maps, as the page shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxlens.report.figures import GREEN
from voxlens.report.pvalues import floor_clause, p_text
from voxlens.rsa.map_tables import thresholded
from voxlens.spaces.maps import MapByName
from voxlens.spaces.space import Space
from voxlens.stats.options import Criterion
from voxlens.types import Array, Facts

Measure = Literal["partial", "r", "gain", "accuracy", "held-out", "unique"]
PEAK_PLACE = {f"peak_{axis}": f"{axis}|g" for axis in "xyz"}  # Columns of tables.
PEAK_PLACE |= {"structure": "Structure|s", "peak_vertex": "Vertex|.0f", "area": "mm²|,.0f"}
LABELS = {"partial": "Partial", "r": "Correlation r", "gain": "Gain in variance", "accuracy": "Balanced accuracy"}
LABELS |= {"held-out": "Held-out r", "unique": "Unique held-out r"}


@dataclass(frozen=True, eq=False)
class Layer:
    """One map. All arrays are (features,)."""

    key: str
    title: str
    colour: str
    measure: Measure
    values: Array  # NaN outside the analysed voxels.
    clusters: Array  # Numbers the voxels that meet the criterion, with zero elsewhere.
    criterion: Criterion
    p: Array | None = None
    variance: Array | None = None
    base: float = 0  # The value of no effect.
    floor: float = 0
    withheld: str | None = None

    @property
    def shown(self) -> Array:
        return self.clusters > 0

    @property
    def is_share(self) -> bool:
        return self.measure in ("gain", "accuracy")

    @property
    def top(self) -> float:
        """Return the end of the colour scale."""
        values = self.values[self.shown] if self.shown.any() else self.values
        return float(np.fmax.reduce(values, None, initial=self.base + 1e-3))

    @property
    def why_empty(self) -> str:
        if self.shown.any():
            return ""
        if self.withheld:
            return f"This map has no p-values: {self.withheld}."
        if self.floor > self.criterion.alpha:
            return f"No voxel can pass, as {floor_clause(self.floor, 'this sample allows', self.criterion.draws)}."
        if self.p is not None and np.isfinite(self.p).any():
            return f"No voxel passes. The smallest p is {p_text(np.nanmin(self.p))}."
        return "No voxel passes."


def read_layers(
    map_named: MapByName, colours: Mapping[str, str], criterion: Criterion, tests: Facts
) -> tuple[list[Layer], Space]:
    """Read the signed effect behind each test and, for several models, the gain. The unique parts come first."""
    layers, several = [], len(colours) > 1
    titles = {"unique": "unique to {}", "total": "all of {}"} if several else {"total": "{}"}
    for part, title in titles.items():
        for model, colour in colours.items():
            found, test = thresholded(map_named, model, part, criterion), f"{model}_{part}"
            layer = Layer(
                key=test if several and part == "total" else model,
                title=title.format(model),
                colour=colour,
                measure="partial" if part == "unique" else "r",
                values=found.effect,
                clusters=found.clusters,
                criterion=criterion,
                p=found.p,
                variance=found.at_peak["peak"],
                floor=tests.get("smallest_p", {}).get(test, 0),
                withheld=tests.get("withheld", {}).get(test),
            )
            layers.append(layer)
    if several:
        # Nothing tests the gain itself. But where two models each have a part of their own, neither suffices alone.
        unique, title = layers[: len(colours)], "gain, where two unique parts pass"
        clusters = found.space.clusters(np.sum([layer.shown for layer in unique], axis=0) > 1)
        floor = sorted(layer.floor for layer in unique)[1]
        withheld = next(filter(None, (layer.withheld for layer in unique)), None)
        gain = map_named("gain").values
        layers.append(Layer("gain", title, GREEN, "gain", gain, clusters, criterion, floor=floor, withheld=withheld))
    return layers, found.space
