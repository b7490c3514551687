"""Brain maps, as projections for the page and as volumes for its viewer."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import GREEN, new_figure
from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.rsa.map_tables import MapByName, thresholded
from voxlens.spaces.space import Space
from voxlens.spaces.views import projections, upright
from voxlens.stats.options import Criterion
from voxlens.types import Array, Facts

ABOVE_CHANCE = "above chance"


@dataclass(frozen=True, eq=False)
class Layer:
    key: str
    title: str
    colour: str
    values: Array  # (features,), NaN outside the analysed voxels.
    shown: Array  # The voxels that meet the criterion.
    measure: str = "partial"  # Or `r`, `variance`, or an accuracy's `above chance`.
    tests: tuple[str, ...] = ()  # Those that decide what is shown.


def read_layers(map_named: MapByName, colours: Mapping[str, str], criterion: Criterion) -> tuple[list[Layer], Space]:
    """Read the signed effect behind each test and, for several models, the gain."""
    layers, several = [], len(colours) > 1
    titles = {"unique": "unique to {}", "total": "all of {}"} if several else {"total": "{}"}
    for part, title in titles.items():
        for model, colour in colours.items():
            found = thresholded(map_named, model, part, criterion)
            key, shown = f"{model}_total" if several and part == "total" else model, found.clusters > 0
            layers.append(
                Layer(key, title.format(model), colour, found.effect, shown, TESTED_EFFECTS[part], (f"{model}_{part}",))
            )
    if several:
        # Nothing tests the gain itself. But where two models each have a part of their own, neither suffices alone.
        unique, gain = layers[: len(colours)], map_named("gain").values
        shown, tests = np.sum([layer.shown for layer in unique], axis=0) > 1, tuple(layer.tests[0] for layer in unique)
        layers.append(Layer("gain", "gain, where two unique parts pass", GREEN, gain, shown, "variance", tests))
    return layers, found.space


def _project(values: Array, inside: Array, space: Space, colours: Colormap, top: float, figure: Figure) -> AxesImage:
    """Draw the largest value along each line of sight, over the outline of the mask."""
    sides = projections(space, values, inside)
    panels = figure.subplots(1, len(sides), width_ratios=[side.millimetres for side in sides], squeeze=False)[0]
    for axes, side in zip(panels, sides):
        style: Facts = {"origin": "lower", "aspect": side.aspect, "interpolation": "none"}
        deepest = side.depth.max()
        axes.imshow(np.where(side.depth, side.depth, np.nan), "Greys", vmin=-2 * deepest, vmax=11 * deepest, **style)
        image = axes.imshow(side.values, colours, vmin=0, vmax=top, **style)
        axes.set_axis_off()
        for x, letter in zip((0.03, 0.97), side.ends):
            axes.text(x, 0, letter, transform=axes.transAxes, ha="center", color="0.4", fontsize=7)
    return image


def _top(values: Array) -> float:
    return float(np.fmax.reduce(values, None, initial=1e-6))


def layer_figure(layer: Layer, space: Space) -> Figure:
    figure, rgb = new_figure(1.55), np.array(to_rgb(layer.colour))
    ramp = LinearSegmentedColormap.from_list("", [0.55 + 0.45 * rgb, rgb, 0.45 * rgb])
    values, inside = np.where(layer.shown, layer.values, np.nan), np.isfinite(layer.values)
    image = _project(values, inside if inside.any() else ~inside, space, ramp, _top(values), figure)
    if layer.shown.any():
        style = PercentFormatter(1) if layer.measure in ("variance", ABOVE_CHANCE) else None
        figure.colorbar(image, ax=figure.axes, format=style, label=layer.measure, shrink=0.8, pad=0.02)
    else:
        figure.supxlabel("No voxel meets the criterion.", fontsize=8)
    return figure


def planted_figure(regions: Mapping[str, Array], inside: Array, space: Space) -> Figure:
    figure, colours = new_figure(1.75), ["#d7191c", "#2166ac", "#7b3294", "#666666"]
    values = np.full(space.size, np.nan)
    for number, voxels in enumerate(regions.values()):
        values[voxels] = number + 0.5
    _project(values, inside, space, ListedColormap(colours), len(colours), figure)
    patches = [Patch(color=colour, label=name) for name, colour in zip(regions, colours)]
    figure.legend(handles=patches, loc="outside lower center", ncols=4, handlelength=1, columnspacing=1, fontsize=7)
    return figure


def view(name: str, layers: Sequence[Layer], space: Space, allowance: int) -> Facts:
    """Pack layers for the viewer, a byte a voxel: 0 outside, then 1 to 127 for the value, plus 128 if it is shown.

    To fit an allowance of characters, it first drops the values that are not shown, then voxels.
    """
    tops, volumes = [_top(layer.values) for layer in layers], []
    for layer, top in zip(layers, tops):
        levels = np.nan_to_num(1 + np.floor(126 * (layer.values.clip(min=0) / top)))
        volume, grid = upright(space, (levels + 128 * layer.shown).astype(np.uint8))
        volumes.append(volume)
    codes, complete, stride = np.array(volumes), True, 1
    while True:
        kept = codes[:, ::stride, ::stride, ::stride]
        packed = base64.b64encode(zlib.compress(kept.tobytes())).decode()
        if len(packed) <= allowance or max(kept.shape[1:]) <= 8:
            break
        if complete:
            codes, complete = np.where(codes < 128, codes > 0, codes).astype(np.uint8), False
        else:
            stride += 1
    return {
        "name": name + (f" (1 voxel in {stride} a side)" if stride > 1 else ""),
        "shape": kept.shape[1:],
        "affine": (grid.affine * [stride, stride, stride, 1]).round(4).tolist(),
        "oriented": bool(grid.code),
        "complete": complete,
        "layers": [
            {"title": layer.title, "colour": layer.colour, "measure": layer.measure, "top": top}
            for layer, top in zip(layers, tops)
        ],
        "data": packed,
    }
