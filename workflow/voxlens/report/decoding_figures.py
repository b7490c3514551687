"""Figures of decoding."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from voxlens.report.figures import new_figure


def accuracy_figure(scores: pd.DataFrame) -> Figure:
    groups = list(scores.groupby("decoder", sort=False))
    figure = new_figure(0.9 + len(groups) * min(0.25 + 0.04 * len(groups[0][1]), 0.8))
    axes = figure.subplots()
    for position, (_, rows) in enumerate(groups):
        heights = position + np.linspace(-0.4, 0.4, len(rows) + 2)[1:-1]
        axes.hlines(heights, rows["ci_low"], rows["ci_high"], color="#92b4d4", linewidth=1.2)
        axes.plot(rows["balanced"], heights, "o", color="#17456e", markersize=4 if len(rows) < 10 else 2, clip_on=False)
    for chance in scores["chance"].unique():
        axes.axvline(chance, color="0.4", linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(groups)), [name for name, _ in groups])
    axes.set(xlim=(0, 1), ylim=(len(groups) - 0.5, -0.5), xlabel="Balanced accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion_figure(counts: pd.DataFrame) -> Figure:
    classes = sorted({*counts["true"], *counts["predicted"]})
    square = counts.pivot_table("count", "true", "predicted", "sum").reindex(index=classes, columns=classes).fillna(0)
    figure = new_figure(3.3)
    axes = figure.subplots()
    image = axes.imshow(square.div(square.sum(axis=1), axis=0), cmap="Blues", vmin=0, vmax=1, interpolation="none")
    if len(classes) <= 25:
        axes.set_xticks(range(len(classes)), classes, rotation=90)
        axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="True")
    figure.colorbar(image, format=PercentFormatter(1), shrink=0.8)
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
