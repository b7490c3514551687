"""Pack maps for the page's viewer, within an allowance of characters.

A layer is four 16-bit codes for each feature: its value, its cluster, its p and its variance. Values are kept to the
digits that the tables show, so both read alike. 0 stands for none. Any voxels come first, then a surface's vertices.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
from nibabel.affines import from_matvec

from voxlens.errors import in_prose
from voxlens.report.backdrops import Backdrop, finest_zoom
from voxlens.report.content import Viewer, unit_name
from voxlens.report.data import DataReport
from voxlens.report.maps import Layer
from voxlens.report.nouns import worded
from voxlens.report.packing import PackedCortex, packed
from voxlens.report.pvalues import at_floor, p_text
from voxlens.report.sheets import Sheet
from voxlens.report.tables import table
from voxlens.results.units import is_subject, subject_of
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import STRUCTURES
from voxlens.spaces.space import Noun, Space
from voxlens.spaces.views import upright, voxels_of
from voxlens.stats.options import Criterion
from voxlens.types import Array, Facts

VIEWER_CHARACTERS = 15_000_000  # For all of a page's viewers together.
JOINT_SHARES = 4  # A group's maps get so many times a subject's allowance.
ZERO = 1152  # The code of 0. Most values lie within 128 of it, and so share their upper byte.
# Ever smaller forms: whether insignificant voxels keep their values, and the step in thousandths away from peaks.
_FORMS = ((True, 1), (False, 1), (False, 10), (False, 50))


def weight_of(unit: str) -> int:
    return 1 if is_subject(unit) else JOINT_SHARES


class Views:
    """Gathers one viewer's units. `allowance` is the characters of one share."""

    def __init__(self, allowance: int, simulated: bool = False) -> None:
        self.allowance, self.label = allowance, " (simulated)" if simulated else ""
        self.views: dict[str, Facts] = {}
        self.backdrops: list[Facts] = []
        self.cortices: dict[str, PackedCortex] = {}
        self.too_large: list[str] = []

    def add(self, unit: str, layers: Sequence[Layer], space: Space, dataset: DataReport) -> None:
        if not self.allowance:
            return
        backdrop, sheet = dataset.backdrop(unit), dataset.sheets.of(space)
        view: Facts = {"name": unit_name(unit) + self.label, "noun": space.noun, "shape": None, "cortex": None}
        room, order = weight_of(unit) * self.allowance, np.empty(0, int)
        volume, columns = voxels_of(space)
        if volume.size:
            slices, in_order, taken = self._slices(volume, backdrop, room)
            view, order, room = view | slices, columns[in_order], room - taken
        first_vertex, picture = len(order), self._cortex(sheet, room // 2) if sheet else None
        if sheet and sheet.millimetres is None:
            order = np.append(order, sheet.features)
        ready = [_Coded(layer, order, space.noun) for layer in layers]
        if picture:
            peaks = [peak - first_vertex for coded in ready for peak in [*coded.peaks, coded.peak]]
            view |= {"cortex": picture.sheet.key, "standIns": picture.stand_ins(peaks)}
            room -= picture.characters if self._is_further(picture.sheet) else 0
        for complete, step in _FORMS:
            codes = np.array([coded.codes(complete, step) for coded in ready], "<u2")
            if len(data := packed(np.array([codes & 255, codes >> 8], np.uint8))) <= room:
                about = {"complete": complete, "step": step, "data": data, "layers": [coded.about for coded in ready]}
                self.views[subject_of(unit)] = view | about | {"count": len(order), "firstVertex": first_vertex}
                self.cortices |= {picture.sheet.key: picture} if picture else {}
                return
        self.too_large.append(unit_name(unit))

    def _slices(self, volume: Space, backdrop: Backdrop | None, room: int) -> tuple[Facts, Array, int]:
        """Return what slices need, the order of the voxels, and the characters that they add."""
        columns, grid = upright(volume, np.arange(1, volume.size + 1, dtype=np.int32))
        backdrop = backdrop if grid.code else None
        if not (backdrop and backdrop.is_template):
            columns, grid = _cropped(columns, grid)
        mask = packed((columns > 0).astype(np.uint8))
        place, taken = self._backdrop(backdrop, grid, columns > 0, (room - len(mask)) // 3) if backdrop else (None, 0)
        slices = {
            "shape": grid.shape,
            "affine": grid.affine.tolist(),
            "inverse": np.linalg.inv(grid.affine).tolist(),
            "oriented": bool(grid.code),
            "mask": mask,
            "backdrop": place,
        }
        return slices, columns[columns > 0] - 1, len(mask) + taken

    def _is_further(self, sheet: Sheet) -> bool:
        """A viewer's first picture of the cortex serves most studies' every unit, and is charged to none."""
        return sheet.key != next(iter(self.cortices), sheet.key)

    def _cortex(self, sheet: Sheet, room: int) -> PackedCortex:
        picture = self.cortices.get(sheet.key) or PackedCortex(sheet)
        return PackedCortex(sheet, stride=2) if self._is_further(sheet) and picture.characters > room else picture

    def _backdrop(self, backdrop: Backdrop, grid: Grid, mask: Array, room: int) -> tuple[int | None, int]:
        """Return its place in the list, and the characters that it adds."""
        key = [grid.shape, grid.affine.round(3).tolist()] if backdrop.is_template else None
        for place, known in enumerate(self.backdrops):
            if key and known["key"] == key:
                return place, 0
        for zoom in range(finest_zoom(grid), 0, -1):
            if len(data := packed(backdrop.levels(grid, mask, zoom))) <= room:
                self.backdrops.append({"key": key, "name": backdrop.name, "zoom": zoom, "data": data})
                return len(self.backdrops) - 1, len(data)
        return None, 0

    def viewer(self, peaks: pd.DataFrame, columns: Mapping[str, str], criterion: Criterion) -> Viewer:
        """List these columns of the clusters, whose rows also have their `subject`, their layer's `key` and a place."""
        cortices = {key: picture.facts for key, picture in self.cortices.items()}
        viewer = Viewer(list(self.views.values()), self.backdrops, cortices)
        if len(peaks):
            clusters = table(peaks, columns, f"Clusters at {criterion.wording}.", in_order=True)
            targets = list(map(self._target, peaks.head(len(clusters.rows)).to_dict("records")))
            viewer = replace(viewer, clusters=clusters, targets=targets)
        note = f"The maps of {in_prose(self.too_large, 6)} are too large for this page. Open their files."
        return replace(viewer, note=note) if self.too_large else viewer

    def _target(self, row: Facts) -> Facts | None:
        if not (view := self.views.get(row["subject"])):
            return None
        title = next(layer["title"] for layer in view["layers"] if layer["key"] == row["key"])
        target = {"unit": view["name"], "layer": title}
        if row.get("structure") in STRUCTURES:
            first = self.cortices[view["cortex"]].sheet.left * STRUCTURES.index(row["structure"])
            return target | {"vertex": first + int(row["peak_vertex"]), "place": None}
        return target | {"vertex": None, "place": [row[f"peak_{axis}"] for axis in "xyz"]}


class _Coded:
    """A layer's numbers in the viewer's order of voxels."""

    def __init__(self, layer: Layer, order: Array, noun: Noun) -> None:
        self.values, self.variance = (_thousandths(part, order) for part in (layer.values, layer.variance))
        numbers, self.clusters = np.unique(np.append(0, layer.clusters[order]), return_inverse=True)
        self.clusters, self.p, texts, clusters = self.clusters[1:], np.zeros(len(order), int), [""], []
        if layer.p is not None:
            levels, which = np.unique(np.nan_to_num(layer.p[order]), return_inverse=True)
            spelt = [_p_with_floor(level, layer.floor) if level else "" for level in levels]
            codes, texts = pd.factorize(np.array(["", *spelt]))
            self.p = codes[1:][which]
        place_of, members = np.argsort(order), scipy.ndimage.value_indices(layer.clusters, ignore_value=0)
        for (features,) in (members[number] for number in numbers[1:]):
            best = place_of[features[layer.values[features].argmax()]]
            smallest = place_of[features[layer.p[features].argmin()]] if layer.p is not None else best
            clusters.append([len(features), int(best), int(self.p[smallest])])
        self.peaks = [peak for _, peak, _ in clusters]
        leading = np.where(layer.shown | ~layer.shown.any(), np.nan_to_num(layer.values, nan=-np.inf), -np.inf)
        self.peak = int(place_of[leading.argmax()])
        self.about = {
            "key": layer.key,
            "title": layer.title,
            "colour": layer.colour,
            "label": layer.label,
            "isShare": layer.is_fraction,
            "range": [layer.base, layer.top],
            "threshold": layer.criterion.wording,
            "test": {"pfwe": "corrected p", "p": "uncorrected p", None: ""}[layer.criterion.p_map],
            "empty": worded(layer.why_empty, noun),
            "p": list(texts),
            "clusters": clusters,
            "peak": self.peak,
        }

    def codes(self, complete: bool, step: int) -> Array:
        shown, exact = self.clusters > 0, np.zeros(len(self.values), bool)
        exact[self.peaks] = True
        exact |= shown & (step == 1)
        rounded = ZERO + step * np.rint((self.values - ZERO) / step)
        values = np.select([exact | complete, shown], [self.values, rounded], 1) * (self.values > 0)
        return np.array([values, self.clusters, self.p * (exact | complete), self.variance * exact])


def _thousandths(values: Array | None, order: Array) -> Array:
    if values is None:
        return np.zeros(len(order), int)
    return np.nan_to_num(ZERO + np.rint(1000 * values[order].astype(float).clip(-1, 1))).astype(int)


def _p_with_floor(p: float, floor: float) -> str:
    return p_text(p) + (" (its floor)" if at_floor(p, floor) and floor < 1 else "")


def _cropped(columns: Array, grid: Grid) -> tuple[Array, Grid]:
    """Cut a volume to its features, with a margin of two voxels."""
    box = tuple(slice(max(along.min() - 2, 0), along.max() + 3) for along in np.nonzero(columns))
    shift = from_matvec(np.eye(3), [part.start for part in box])
    return columns[box], Grid(columns[box].shape, grid.affine @ shift, grid.code)
