"""A group's result in each region, for decoders or for models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import new_figure
from voxlens.spaces.places import WHOLE

MOST_REGIONS, MOST_SERIES, MOST_LISTED = 16, 6, 40
ALPHA = 0.05
CAPTION = (
    "Each small dot is a subject, and each large one the mean with its 95% interval. A star marks p ≤ .05, corrected "
    f"over regions. At most the {MOST_REGIONS} best regions are drawn, each with its {MOST_SERIES} best."
)
_CEILING = "0.85"


def group_figure(
    group: pd.DataFrame,
    people: pd.DataFrame,
    series: str,
    colours: Mapping[str, str],
    label: str,
    percent: bool = False,
) -> Figure:
    """Draw each `region` and series: the group's `mean`, interval and `pfwe`, and the people's `value`.

    A group with a `chance` gets a line there, and one with `ceiling_lower` and `ceiling_upper` a band.
    """
    regions = _best(group, "region", MOST_REGIONS)
    is_listed = regions == [WHOLE]  # The series then take the place of the regions.
    names = _best(group, series, MOST_LISTED if is_listed else MOST_SERIES)
    legend = 0 if is_listed else 0.14 * ((len(names) + 2) // 3)
    figure = new_figure(1.05 + legend + len(regions) * (0.1 + 0.17 * len(names)))
    axes, step = figure.subplots(), 0.8 / len(names)
    values = {key: rows["value"].to_numpy(float) for key, rows in people.groupby(["region", series])}
    for row in group[group["region"].isin(regions) & group[series].isin(names)].to_dict("records"):
        height = regions.index(row["region"]) + step * (names.index(row[series]) + 0.5) - 0.4
        _draw(axes, row, values.get((row["region"], row[series]), np.empty(0)), height, step, colours[row[series]])
    handles: list[Artist] = [
        Line2D([], [], marker="o", color=colours[name], label=name) for name in names if not is_listed
    ]
    if "ceiling_lower" in group and group["ceiling_lower"].notna().any():
        bounds = group.groupby("region")[["ceiling_lower", "ceiling_upper"]].first().loc[regions].to_numpy(float).T
        axes.barh(range(len(regions)), bounds[1] - bounds[0], 0.9, bounds[0], color=_CEILING, zorder=0)
        axes.use_sticky_edges = False
        handles.append(Patch(color=_CEILING, label="noise ceiling"))
    for level in group["chance"].round(3).unique() if "chance" in group else [0]:
        axes.axvline(level, color="0.4", linestyle="--", linewidth=0.8)
    if is_listed:
        axes.set_yticks(step * (np.arange(len(names)) + 0.5) - 0.4, names)
    else:
        axes.set_yticks(range(len(regions)), [name if len(name) <= 26 else f"{name[:25]}…" for name in regions])
    axes.set(ylim=(len(regions) - 0.5, -0.5), xlabel=label)
    if percent:
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if handles:
        figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def _best(group: pd.DataFrame, column: str, most: int) -> list[str]:
    """Keep the table's order among those with the highest means."""
    best = group.groupby(column)["mean"].max().nlargest(most).index
    return [name for name in group[column].unique() if name in best]


def _draw(axes: Axes, row: dict, values: np.ndarray, height: float, step: float, colour: str) -> None:
    spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1] * step
    axes.plot(values, height + spread, "o", color=colour, alpha=0.35, markersize=2.8, markeredgewidth=0, clip_on=False)
    axes.hlines(height, row["ci_low"], row["ci_high"], color=colour, linewidth=1.5)
    axes.plot(row["mean"], height, "o", color=colour, markersize=6, markeredgecolor="white", clip_on=False)
    if row["pfwe"] <= ALPHA:
        axes.plot(1.04, height, "*", color=colour, markersize=6, transform=axes.get_yaxis_transform(), clip_on=False)
