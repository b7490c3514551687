"""A group's result in each region, for decoders or for models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import Canvas, new_figure
from voxlens.report.pvalues import passes
from voxlens.spaces.places import WHOLE
from voxlens.stats.options import Criterion
from voxlens.types import Array, Facts

PASSED, PASSED_NARROWLY, FAILED, OUT_OF_REACH = "★", "☆", "ns", "–"
LEAD_POINTS, MOST_POINTS, MOST_SERIES = 14, 96, 6
_CEILING = "0.87"


def verdicts(p: pd.Series, smallest_p: pd.Series, criterion: Criterion) -> Array:
    """Mark each row by what its test can say. A row without a test has no mark."""
    cases = [p.isna(), passes(p, criterion), smallest_p > criterion.alpha]
    return np.select(cases, ["", PASSED, OUT_OF_REACH], FAILED)


@dataclass(frozen=True, eq=False)
class GroupPlot:
    """Rows of a `place` and a `series`: the group's `mean` and interval, and the people's `value`.

    A group with a `chance` gets a line there, and one with `ceiling_lower` and `ceiling_upper` a band.
    """

    group: pd.DataFrame
    people: pd.DataFrame
    colours: Mapping[str, str]
    label: str
    marks: tuple[str, ...] = ()  # Columns that hold each row's verdict. Several are headed by their names.
    percent: bool = False

    def drawn(self, most: int) -> pd.DataFrame:
        """Keep the best series and places, so that there are at most so many points."""
        rows = self.group
        rows = _best(rows, "series", most if rows["place"].nunique() == 1 else MOST_SERIES)
        return _best(rows, "place", max(most // rows["series"].nunique(), 1))

    def caption(self, most: int, *beside: "GroupPlot") -> str:
        """Also explain the marks of any plots that share this caption."""
        rows = self.drawn(most)
        marks = {mark for plot in (self, *beside) for mark in plot.group[list(plot.marks)].to_numpy().ravel()}
        parts = (
            ["Small dots are subjects, and large ones the mean"]
            if self.people["subject"].nunique() > 1
            else ["Dots are scores"]
        )
        parts[0] += ", with an uncorrected 95% interval." if rows["ci_low"].notna().any() else "."
        parts += ["The dashed line is chance."] if "chance" in rows else []
        parts += ["The grey band is the noise ceiling."] if self._has_ceiling else []
        meanings = {
            PASSED: "significant",
            PASSED_NARROWLY: "significant for just these stimuli",
            FAILED: "not significant",
            OUT_OF_REACH: "no p-value could have passed",
        }
        if legend := [f"{mark}: {meaning}" for mark, meaning in meanings.items() if mark in marks]:
            parts.append(f"{'; '.join(legend)}.")
        if len(rows) < len(self.group):
            parts.append(f"The best {len(rows)} of {len(self.group):,} results are drawn.")
        return " ".join(parts)

    @property
    def _has_ceiling(self) -> bool:
        return "ceiling_lower" in self.group and bool(self.group["ceiling_lower"].notna().any())

    def of_subject(self, subject: str) -> "GroupPlot | None":
        """Put one subject's scores, which have no interval here, in the place of the group's."""
        theirs, keys = self.people[self.people["subject"] == subject].dropna(subset="value"), ["place", "series"]
        rows = self.group.drop(columns="mean").merge(theirs[keys].assign(mean=theirs["value"]), on=keys)
        rows = rows.assign(ci_low=np.nan, ci_high=np.nan)
        return replace(self, group=rows, people=theirs, marks=()) if len(rows) else None

    def figure(self, most: int, canvas: Canvas = new_figure) -> Figure:
        rows = self.drawn(most)
        places, names = list(rows["place"].unique()), list(rows["series"].unique())
        legend = 0 if places == [WHOLE] else 0.15 * ((len(names) + 2) // 3)
        lines = max(len(names), 2 * any("\n" in place for place in places))
        figure = canvas(0.95 + legend + len(places) * (0.1 + 0.17 * lines))
        if handles := self._draw_all(figure.subplots(), rows):
            figure.legend(handles=handles, loc="outside lower center", ncols=3, borderaxespad=0.1)
        return figure

    def draw(self, axes: Axes, most: int) -> None:
        if handles := self._draw_all(axes, self.drawn(most)):
            axes.legend(handles=handles)

    def _draw_all(self, axes: Axes, rows: pd.DataFrame) -> list[Artist]:
        """Return the entries of the legend."""
        places, names = list(rows["place"].unique()), list(rows["series"].unique())
        is_listed, step = places == [WHOLE], 0.8 / len(names)  # Listed series take the place of the regions.
        values = {key: some["value"].to_numpy(float) for key, some in self.people.groupby(["place", "series"])}
        for row in rows.to_dict("records"):
            height = places.index(row["place"]) + step * (names.index(row["series"]) + 0.5) - 0.4
            self._draw(axes, row, values.get((row["place"], row["series"]), np.empty(0)), height, step)
        handles: list[Artist] = [Line2D([], [], marker="o", color=self.colours[name], label=name) for name in names]
        handles = [] if is_listed else handles
        if self._has_ceiling:
            low, high = rows.groupby("place")[["ceiling_lower", "ceiling_upper"]].first().loc[places].to_numpy(float).T
            axes.barh(
                range(len(places)), high - low, 0.9, low, color=_CEILING, edgecolor=_CEILING, linewidth=3, zorder=0
            )
            axes.use_sticky_edges = False
            handles.append(Patch(color=_CEILING, label="noise ceiling"))
        for height, place in enumerate(places):
            level = rows.loc[rows["place"] == place, "chance"].mean() if "chance" in rows else 0
            axes.vlines(level, height - 0.5, height + 0.5, color="0.4", linestyle="--", linewidth=0.8)
        if is_listed:
            axes.set_yticks(step * (np.arange(len(names)) + 0.5) - 0.4, list(map(_shortened, names)))
        else:
            axes.set_yticks(range(len(places)), list(map(_shortened, places)))
        for column, heading in enumerate(self.marks if len(self.marks) > 1 else ()):
            _in_margin(axes, heading, column, -0.5, va="bottom", color="0.3", fontsize=7)
        axes.set(ylim=(len(places) - 0.5, -0.5), xlabel=self.label)
        axes.locator_params(axis="x", nbins=5)  # Values near zero have long labels.
        if self.percent:
            axes.set_xlim(0, 1)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return handles

    def _draw(self, axes: Axes, row: Facts, values: Array, height: float, step: float) -> None:
        style: Facts = {"color": self.colours[row["series"]], "clip_on": False}
        spread = np.linspace(-0.35, 0.35, len(values) + 2)[1:-1] * step
        axes.plot(values, height + spread, "o", alpha=0.4, markersize=2.8, markeredgewidth=0, **style)
        axes.hlines(height, row["ci_low"], row["ci_high"], linewidth=1.5, **style)
        axes.plot(row["mean"], height, "o", markersize=6, markeredgecolor="white", **style)
        for column, name in enumerate(self.marks):
            is_star = row[name] in (PASSED, PASSED_NARROWLY)
            look: Facts = {"color": style["color"], "fontsize": 9} if is_star else {"color": "0.45", "fontsize": 7}
            _in_margin(axes, row[name], column, height, va="center", **look)


def _in_margin(axes: Axes, text: str, column: int, height: float, **style: Any) -> None:
    where: Facts = {
        "xycoords": axes.get_yaxis_transform(),
        "xytext": (14 + 18 * column, 0),
        "textcoords": "offset points",
    }
    axes.annotate(text, (1, height), ha="center", annotation_clip=False, **where | style)


def _best(rows: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """Keep, in the table's order, those with the highest means."""
    return rows[rows[column].isin(rows.groupby(column)["mean"].max().fillna(-np.inf).nlargest(most).index)]


def _shortened(name: str) -> str:
    return "\n".join(line if len(line) <= 26 else f"{line[:25]}…" for line in name.split("\n"))
