"""Figures of maps: a volume as its projections, and the cortex as inflated hemispheres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from voxlens.report.content import Gallery, Picture, unit_name
from voxlens.report.data import DataReport
from voxlens.report.figures import Canvas, Figures, new_figure
from voxlens.report.maps import Layer
from voxlens.report.nouns import worded
from voxlens.report.sheets import Sheet
from voxlens.spaces.space import Space
from voxlens.spaces.views import projections, voxels_of
from voxlens.types import Array, Facts

MOST_ON_TEMPLATE = 4
_SHADES = 12  # Of light. More would make the files much larger.
_PROJECTED = "Maps show the largest value along each line of sight."
_INFLATED = "Maps lie on the inflated cortex, whose sulci are darker and whose parts that were not analysed are paler."
_BENEATH = " The subcortex below it shows the largest value along each line of sight."
_ON_TEMPLATE = (
    "The same maps on fsaverage5's inflated cortex, whose sulci are darker. Each vertex shows the voxel that it lies "
    "in, so results below the cortex do not appear."
)


@dataclass(frozen=True, eq=False)
class _Scene:
    """What one figure shows of a space."""

    space: Space
    sheet: Sheet | None
    with_voxels: bool
    canvas: Canvas = new_figure

    def figure(self, values: Array, inside: Array, colours: ScalarMappable, more: float = 0) -> Figure:
        """Draw (features,) values, with NaN for none, over the features that are `inside`. `more` adds height."""
        volume, columns = voxels_of(self.space)
        with_voxels = self.with_voxels and (inside[columns].any() or not self.sheet)
        heights = ([1.65] if self.sheet else []) + ([0.75 if self.sheet else 1.25] if with_voxels else [])
        figure = self.canvas(0.5 + sum(heights) + more)
        rows = figure.add_gridspec(len(heights), 1, height_ratios=heights)
        if self.sheet:
            _hemispheres(figure.add_subplot(rows[0]), self.sheet, values, inside, colours)
        if with_voxels:
            _project(figure, rows[-1], volume, values[columns], inside[columns], colours)
        return figure


def _hemispheres(axes: Axes, sheet: Sheet, values: Array, inside: Array, colours: ScalarMappable) -> None:
    cortex, shown = sheet.cortex, sheet.pixels(values)
    grey = np.where(cortex.in_sulcus, 0.62, 0.86)[..., None]
    painted = np.where(np.isnan(shown)[..., None], grey, colours.to_rgba(np.nan_to_num(shown))[..., :3])
    painted *= 0.6 + 0.4 * np.rint(_SHADES * cortex.light)[..., None] / _SHADES
    opacity = np.select([sheet.pixels(inside) == 1, cortex.vertex >= 0], [1, 0.35])[..., None]
    axes.imshow(np.rint(255 * (1 + opacity * (painted - 1))).astype(np.uint8), interpolation="none")
    for text, x, y in cortex.labels:
        axes.text(x, y, text, ha="center", va="center", color="0.4", fontsize=7 if len(text) == 1 else 5.5)
    axes.set_axis_off()


def _project(
    figure: Figure, row: SubplotSpec, space: Space, values: Array, inside: Array, colours: ScalarMappable
) -> None:
    """Draw the largest value along each line of sight, over the outline of the mask."""
    sides = projections(space, values, inside)
    panels = row.subgridspec(1, len(sides), width_ratios=[side.millimetres for side in sides])
    for number, side in enumerate(sides):
        style: Facts = {"origin": "lower", "aspect": side.aspect, "interpolation": "none"}
        axes, deepest = figure.add_subplot(panels[number]), side.depth.max()
        axes.imshow(np.where(side.depth, side.depth, np.nan), "Greys", vmin=-2 * deepest, vmax=11 * deepest, **style)
        axes.imshow(side.values, colours.cmap, **style).set_clim(colours.get_clim())
        axes.set_axis_off()
        for x, letter in zip((0.03, 0.97), side.ends):
            axes.text(x, 0, letter, transform=axes.transAxes, ha="center", color="0.4", fontsize=7)


class MapFigures:
    """The figures of one analysis's maps. Their names begin with `stem`."""

    def __init__(self, stem: str, data: DataReport, figures: Figures) -> None:
        self.stem, self.data, self.figures = stem, data, figures
        self.caption = _PROJECTED if not data.is_surface else _INFLATED + _BENEATH * data.has_subcortex

    def _scene(self, space: Space) -> _Scene:
        return _Scene(space, self.data.sheets.of(space) if self.data.is_surface else None, with_voxels=True)

    def _add(self, figure: Figure, name: str, title: str) -> Picture:
        return self.figures.add(figure, f"{self.stem}_{name}", title, self.data.simulated)

    def drawn(self, layer: Layer, space: Space, canvas: Canvas = new_figure) -> Figure:
        return _layer_figure(layer, replace(self._scene(space), canvas=canvas))

    def layer(self, unit: str, layer: Layer, space: Space) -> Picture:
        return self._add(self.drawn(layer, space), f"{unit}_{layer.key}", f"{unit_name(unit)}: {layer.title}")

    def on_template(self, unit: str, layers: Sequence[Layer], space: Space) -> list[Gallery]:
        """Draw maps of MNI space on the cortex too, if they show anything there."""
        if self.data.is_surface or not (sheet := self.data.sheets.of(space)):
            return []
        showing = [layer for layer in layers if layer.shown[sheet.features[sheet.features >= 0]].any()]
        pictures = [
            self._add(
                _layer_figure(layer, _Scene(space, sheet, with_voxels=False)),
                f"{unit}_{layer.key}_surface",
                f"{unit_name(unit)}: {layer.title}, on the cortex",
            )
            for layer in showing[:MOST_ON_TEMPLATE]
        ]
        return [Gallery(pictures, _ON_TEMPLATE)] if pictures else []

    def planted(self, regions: Mapping[str, Array], inside: Array, space: Space) -> Picture:
        colours, values = ["#d7191c", "#2166ac", "#7b3294", "#666666"], np.full(space.size, np.nan)
        for number, voxels in enumerate(regions.values()):
            values[voxels] = number + 0.5
        scale = ScalarMappable(Normalize(0, len(colours)), ListedColormap(colours))
        figure = self._scene(space).figure(values, inside, scale)
        _legend(figure, dict(zip(regions, colours)), columns=4)
        return self._add(figure, "planted", "Planted truth")

    def winners(
        self, unit: str, best: Array, strength: Array, inside: Array, space: Space, colours: Mapping[str, str]
    ) -> Picture:
        """Colour by the model, numbered from 1 in `best`. A line of sight takes that of its strongest feature."""
        shown = np.flatnonzero(np.isfinite(strength))
        ranked, ranks = shown[strength[shown].argsort()], np.full(space.size, np.nan)
        ranks[ranked] = np.arange(len(ranked)) + 0.5
        by_rank = ListedColormap(np.array(list(map(to_rgb, colours.values())))[best[ranked] - 1])
        scale = ScalarMappable(Normalize(0, len(ranked)), by_rank)
        figure = self._scene(space).figure(ranks, inside, scale, more=0.14 * (len(colours) // 3))
        _legend(figure, colours, columns=3)
        return self._add(figure, f"{unit}_best", f"{unit_name(unit)}: the best model")


def _layer_figure(layer: Layer, scene: _Scene) -> Figure:
    rgb = np.array(to_rgb(layer.colour))
    ramp = LinearSegmentedColormap.from_list("", [0.55 + 0.45 * rgb, rgb, 0.45 * rgb])
    values, inside = np.where(layer.shown, layer.values, np.nan), np.isfinite(layer.values)
    scale = ScalarMappable(Normalize(layer.base, layer.top), ramp)
    figure = scene.figure(values, inside if inside.any() else ~inside, scale)
    if layer.shown.any():
        style = PercentFormatter(1) if layer.is_fraction else None
        beside = figure.axes[:1] if scene.sheet else figure.axes
        figure.colorbar(scale, ax=beside, format=style, label=layer.label, shrink=0.9, pad=0.02)
    note = worded(f"Threshold: {layer.criterion.wording}. {layer.why_empty}", scene.space.noun)
    figure.supxlabel(fill(note, 72), fontsize=7)
    return figure


def _legend(figure: Figure, colours: Mapping[str, str], columns: int) -> None:
    patches = [Patch(color=colour, label=name) for name, colour in colours.items()]
    style: Facts = {"ncols": columns, "handlelength": 1, "columnspacing": 1, "fontsize": 7}
    figure.legend(handles=patches, loc="outside lower center", **style)
