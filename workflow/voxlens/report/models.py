"""Figures of the models themselves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from voxlens.files.matrices import RDM
from voxlens.report.figures import new_figure
from voxlens.types import Array


def rdm_figure(rdm: RDM) -> Figure:
    figure = new_figure(3.2)
    axes, pairs = figure.subplots(), rdm.pairs(rdm.stimuli)
    image = axes.imshow(rdm.square, vmin=min(pairs.min(), np.median(pairs) / 2), vmax=pairs.max(), interpolation="none")
    ticks = range(0, len(rdm.stimuli), -(-len(rdm.stimuli) // 12))
    axes.set_yticks(ticks, [rdm.stimuli[tick][:18] for tick in ticks], fontsize=6)
    axes.set_xticks([])
    figure.colorbar(image, shrink=0.8, label="Dissimilarity")
    return figure


def correlation_figure(rdms: Mapping[str, RDM]) -> Figure:
    common = sorted(set.intersection(*({name.casefold() for name in rdm.stimuli} for rdm in rdms.values())))
    correlations = np.corrcoef([rdm.pairs(common) for rdm in rdms.values()])
    figure = new_figure(min(1.6 + 0.3 * len(rdms), 3.9))
    axes = figure.subplots()
    axes.imshow(correlations, cmap="PuOr", vmin=-1, vmax=1)
    for (row, column), r in np.ndenumerate(correlations):
        axes.text(column, row, f"{r:.2f}", ha="center", va="center", color="white" if abs(r) > 0.6 else "black")
    axes.set_xticks(range(len(rdms)), list(rdms), rotation=30, ha="right")
    axes.set_yticks(range(len(rdms)), list(rdms))
    return figure


def words_figure(examples: Array) -> Figure:
    """Lay (words, patches, height, width) out with a column for each word."""
    framed = np.pad(examples, ((0, 0), (0, 0), (1, 1), (2, 2)), constant_values=255)
    figure = new_figure(2.2)
    axes = figure.subplots()
    axes.imshow(np.hstack([np.vstack(word) for word in framed]), cmap="gray", vmin=0, vmax=255)
    axes.set(xticks=[], yticks=[], xlabel="One word a column, from common to rare", frame_on=False)
    return figure
