"""Brain maps, and their projections for the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import fill
from typing import Literal

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import GREEN, new_figure
from voxlens.report.pvalues import floor_clause, p_text
from voxlens.rsa.map_tables import MapByName, thresholded
from voxlens.spaces.space import Space
from voxlens.spaces.views import projections
from voxlens.stats.options import Criterion
from voxlens.types import Array, Facts

Measure = Literal["partial", "r", "gain", "accuracy", "r2", "unique"]
PROJECTED = "Maps show the largest value along each line of sight."
LABELS = {"partial": "Partial", "r": "Correlation r", "gain": "Gain in variance", "accuracy": "Balanced accuracy"}
LABELS |= {"r2": "Held-out R²", "unique": "Unique R²"}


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


def _project(
    values: Array, inside: Array, space: Space, colours: Colormap, limits: tuple[float, float], figure: Figure
) -> AxesImage:
    """Draw the largest value along each line of sight, over the outline of the mask."""
    sides = projections(space, values, inside)
    panels = figure.subplots(1, len(sides), width_ratios=[side.millimetres for side in sides], squeeze=False)[0]
    for axes, side in zip(panels, sides):
        style: Facts = {"origin": "lower", "aspect": side.aspect, "interpolation": "none"}
        deepest = side.depth.max()
        axes.imshow(np.where(side.depth, side.depth, np.nan), "Greys", vmin=-2 * deepest, vmax=11 * deepest, **style)
        image = axes.imshow(side.values, colours, vmin=limits[0], vmax=limits[1], **style)
        axes.set_axis_off()
        for x, letter in zip((0.03, 0.97), side.ends):
            axes.text(x, 0, letter, transform=axes.transAxes, ha="center", color="0.4", fontsize=7)
    return image


def layer_figure(layer: Layer, space: Space) -> Figure:
    figure, rgb = new_figure(1.75), np.array(to_rgb(layer.colour))
    ramp = LinearSegmentedColormap.from_list("", [0.55 + 0.45 * rgb, rgb, 0.45 * rgb])
    values, inside = np.where(layer.shown, layer.values, np.nan), np.isfinite(layer.values)
    image = _project(values, inside if inside.any() else ~inside, space, ramp, (layer.base, layer.top), figure)
    if layer.shown.any():
        style = PercentFormatter(1) if layer.is_share else None
        figure.colorbar(image, ax=figure.axes, format=style, label=LABELS[layer.measure], shrink=0.9, pad=0.02)
    figure.supxlabel(fill(f"Threshold: {layer.criterion.wording}. {layer.why_empty}", 72), fontsize=7)
    return figure


def planted_figure(regions: Mapping[str, Array], inside: Array, space: Space) -> Figure:
    figure, colours = new_figure(1.75), ["#d7191c", "#2166ac", "#7b3294", "#666666"]
    values = np.full(space.size, np.nan)
    for number, voxels in enumerate(regions.values()):
        values[voxels] = number + 0.5
    _project(values, inside, space, ListedColormap(colours), (0, len(colours)), figure)
    patches = [Patch(color=colour, label=name) for name, colour in zip(regions, colours)]
    figure.legend(handles=patches, loc="outside lower center", ncols=4, handlelength=1, columnspacing=1, fontsize=7)
    return figure


def winners_figure(best: Array, strength: Array, inside: Array, space: Space, colours: Mapping[str, str]) -> Figure:
    """Colour each line of sight by the model, numbered from 1 in `best`, of its strongest feature."""
    figure, shown = new_figure(1.75 + 0.14 * (len(colours) // 3)), np.flatnonzero(np.isfinite(strength))
    ranked, ranks = shown[strength[shown].argsort()], np.full(space.size, np.nan)
    ranks[ranked] = np.arange(len(ranked)) + 0.5
    by_rank = ListedColormap(np.array(list(map(to_rgb, colours.values())))[best[ranked] - 1])
    _project(ranks, inside, space, by_rank, (0, len(ranked)), figure)
    patches = [Patch(color=colour, label=name) for name, colour in colours.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=3, handlelength=1, columnspacing=1, fontsize=7)
    return figure
