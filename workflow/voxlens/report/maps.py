"""Brain maps, as the page shows them."""

from dataclasses import dataclass

import numpy as np

from voxlens.report.pvalues import floor_clause, p_text
from voxlens.stats.options import Criterion
from voxlens.types import Array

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
    measure: str  # A key of LABELS, or a label itself.
    values: Array  # NaN outside the analysed voxels.
    clusters: Array  # Numbers the voxels that meet the criterion, with zero elsewhere.
    criterion: Criterion
    p: Array | None = None
    variance: Array | None = None
    base: float = 0  # The value of no effect.
    floor: float = 0
    withheld: str | None = None

    @property
    def label(self) -> str:
        return LABELS.get(self.measure, self.measure)

    @property
    def shown(self) -> Array:
        return self.clusters > 0

    @property
    def is_fraction(self) -> bool:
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
