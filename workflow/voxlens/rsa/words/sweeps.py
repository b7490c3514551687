"""A model's fit against each of its swept settings."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from voxlens.files.storage import load_json
from voxlens.report.content import Gallery, Lead, Section
from voxlens.report.figures import Figures, model_colours, new_figure
from voxlens.report.tables import table
from voxlens.results.result import Result
from voxlens.results.units import is_subject
from voxlens.rsa.result_files import ComparisonFiles
from voxlens.types import Array, Facts

_PARTS = ["r", "partial", "total", "unique"]


def sweep_section(family: str, points: Sequence[Result[ComparisonFiles]], figures: Figures, simulated: bool) -> Section:
    rows = pd.DataFrame(_row(point, model) for point in points for model in point.files.options.sweep)
    if (rows := rows.dropna(subset="r")).empty:
        return Section(f"Sweep: {family}", lead=Lead("No subject had enough voxels with data."), simulated=simulated)
    pictures = []
    for base, swept in rows.groupby("base", sort=False):
        for option in swept["values"].iloc[0]:
            figure = _curve(swept.assign(x=[values[option] for values in swept["values"]]), option)
            pictures.append(figures.add(figure, f"{family}_sweep_{base}_{option}", f"{base}, by {option}", simulated))
    caption = "Means over the subjects and over all searchlights or regions. The shares of variance have no sign."
    columns = {"model": "Model", "r": "r|+.4f", "partial": "Partial|+.4f", "total": "Total|.3%", "unique": "Unique|.3%"}
    columns |= {"error": "Quantisation error|.4f"}
    averaging = "Where several settings are swept, each point averages over the others." if len(pictures) > 1 else ""
    best = rows.loc[rows["r"].idxmax()]
    finding = (
        f"Of {len(rows)} points, {best['model']} had the highest mean r, {best['r']:+.3f}. The points are not tested "
        "against each other."
    )
    blocks: list = [Gallery(pictures[1:], averaging)] if pictures[1:] else []
    lead = Lead(finding, pictures[:1], averaging)
    return Section(f"Sweep: {family}", [*blocks, table(rows, columns, caption)], lead, simulated=simulated)


def _row(point: Result[ComparisonFiles], model: str) -> Facts:
    swept = point.files.options.sweep[model]
    means = pd.DataFrame(pd.DataFrame(values).mean(axis=1) for values in _subjects_effects(point, model)).mean()
    return {
        "model": model,
        "base": swept.base,
        "values": swept.values,
        "colour": model_colours({name: about.kind for name, about in point.files.models.items()})[model],
        "error": load_json(point.files.models[model].facts)["quantisation_error"],
        **dict(zip(_PARTS, means)),
    }


def _subjects_effects(point: Result[ComparisonFiles], model: str) -> Iterator[Array]:
    """Yield each subject's (parts, places) effects: in their searchlights or, without any, in their regions."""
    if point.files.maps:
        for unit in filter(is_subject, point.files.maps.units):
            yield np.array([point.files.maps.units[unit].load(f"{model}_{part}").values for part in _PARTS])
    elif point.files.regions:
        table = point.table("partition")
        for _, rows in table[table["model"] == model].groupby("subject"):
            yield rows[_PARTS].to_numpy().T


def _curve(rows: pd.DataFrame, option: str) -> Figure:
    labels = [Path(x).name if isinstance(x, str) else str(x) for x in rows["x"]]
    means = rows[["r", "partial", "error"]].astype(float).groupby(np.array(labels), sort=False).mean()
    coded = bool(means["error"].notna().any())
    figure = new_figure(3.3 if coded else 2.3)
    panels = figure.subplots(1 + coded, sharex=True, squeeze=False, height_ratios=[2, 1][: 1 + coded])[:, 0]
    # Only along an ordered setting do lines mean anything.
    ordered = all(type(x) in (int, float) for x in rows["x"]) and "seed" not in option
    style = {"linestyle": "-" if ordered else "", "color": rows["colour"].iloc[0], "marker": "o", "clip_on": False}
    panels[0].plot(means["r"], label="r", markersize=9, **style)
    panels[0].plot(means["partial"], label="partial", markersize=5, markerfacecolor="white", **style)
    effects = np.append(means[["r", "partial"]], 0)
    panels[0].axhline(0, color="0.6", linewidth=0.8)
    panels[0].set(ylabel="Correlation", ylim=(1.1 * effects.min(), effects.max() + 0.4 * max(np.ptp(effects), 1e-6)))
    panels[0].legend(loc="upper center", ncols=2)
    if coded:
        panels[1].plot(means["error"], **style | {"color": "0.3"})
        panels[1].set_ylabel("Quantisation\nerror")
    panels[-1].set(xlabel=option, xlim=(-0.5, len(means) - 0.5))
    return figure
