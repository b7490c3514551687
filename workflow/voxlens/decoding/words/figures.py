"""Figures of decoding."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import interpolation, new_figure


def confusion_figure(counts: pd.DataFrame) -> Figure:
    classes = sorted({*counts["true"], *counts["predicted"]})
    square = counts.pivot_table("count", "true", "predicted", "sum").reindex(index=classes, columns=classes).fillna(0)
    figure = new_figure(3.3)
    axes = figure.subplots()
    fractions = square.div(square.sum(axis=1), axis=0)
    image = axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1, interpolation=interpolation(len(classes)))
    if len(classes) <= 25:
        axes.set_xticks(range(len(classes)), classes, rotation=90)
        axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="True")
    figure.colorbar(image, format=PercentFormatter(1), shrink=0.8, label="Share of the true class's trials")
    return figure


def curves_figure(curves: pd.DataFrame) -> Figure:
    figure = new_figure(2.3 + 0.16 * curves["decoder"].nunique())
    axes = figure.subplots()
    for position, (decoder, rows) in enumerate(curves.groupby("decoder", sort=False)):
        axes.plot(rows.groupby("step")["top1"].mean(), ["o-", "s--"][position // 10 % 2], markersize=2, label=decoder)
    axes.set(xlabel="Step", ylabel="Top-1 accuracy", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside lower center")
    return figure
