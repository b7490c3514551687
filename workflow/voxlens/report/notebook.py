"""Show one result outside the report."""

from html import escape
from textwrap import fill
from typing import Any

from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxlens.errors import InputError
from voxlens.report.account import Account
from voxlens.report.content import Section, unit_name
from voxlens.report.figures import WIDTH, Canvas, as_address, as_svg, new_figure, styled
from voxlens.report.group_figure import LEAD_POINTS, GroupPlot
from voxlens.report.map_figures import MapFigures
from voxlens.results.units import subject_of


def plot(account: Account, unit: str | None, axes: Axes | None) -> Axes:
    def canvas(height: float) -> Any:
        if axes is None:
            return plt.figure(figsize=(WIDTH, height), layout="constrained")
        if (place := axes.get_subplotspec()) is None:
            raise InputError("A map takes the place of its axes in a grid. Give those of a subplot.")
        figure = axes.figure
        axes.remove()
        return figure.add_subfigure(place)

    with styled():
        if axes is not None and (summary := _summary(account, unit)):
            summary.draw(axes, LEAD_POINTS)
            axes.set_title(_title(account, unit))
            return axes
        return _figure(account, unit, canvas).axes[0]


def as_html(account: Account, section: Section, unit: str | None) -> str:
    """One subject's result has their figure, and no words of the group's."""
    title, text = section.in_words
    with styled():
        source = as_address(as_svg(_figure(account, unit, new_figure))) if _can_draw(account, unit) else ""
    parts = [f"<h4>{escape(title)}</h4>", "" if unit else f"<p>{escape(text)}</p>"]
    if source:
        parts.append(f'<img src="{source}" alt="{escape(_title(account, unit))}" width="520">')
    if not unit and (summary := account.summary()):
        parts.append(f"<p><small>{escape(summary.caption(LEAD_POINTS))}</small></p>")
    return "".join(parts)


def _summary(account: Account, unit: str | None) -> GroupPlot | None:
    summary = account.summary()
    return summary.of_subject(subject_of(unit)) if summary and unit else summary


def _can_draw(account: Account, unit: str | None) -> bool:
    return bool(_summary(account, unit) or (unit in account.mapped_units if unit else account.mapped_units))


def _figure(account: Account, unit: str | None, canvas: Canvas) -> Figure:
    if not _can_draw(account, unit):
        raise InputError(f"'{account.name}' has no score or map to draw. Look at its tables.")
    if summary := _summary(account, unit):
        figure, title = summary.figure(LEAD_POINTS, canvas), _title(account, unit)
    else:
        unit = unit or account.mapped_units[0]
        (layer, *_), space = account.layers(unit)
        figure = MapFigures(account.name, account.data, account.figures).drawn(layer, space, canvas)
        title = _title(account, unit, f": {layer.title}")
    figure.suptitle(fill(title, 56), fontsize=9)
    return figure


def _title(account: Account, unit: str | None, more: str = "") -> str:
    title = f"{account.name}, {unit_name(unit).lower()}" if unit else account.name
    return title + more + (" (simulated data)" if account.simulated else "")
