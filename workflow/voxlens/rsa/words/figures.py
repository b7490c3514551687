"""Figures of RDMs, the brain's or a model's, and of the models' dictionaries."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from voxlens.files.matrices import RDM
from voxlens.report.figures import interpolation, new_figure
from voxlens.rsa.design import gower
from voxlens.types import Array

MOST_NAMED = 100


def rdm_figure(rdm: RDM) -> Figure:
    figure = new_figure(3.2)
    axes, pairs = figure.subplots(), rdm.pairs(rdm.stimuli)
    low, high = np.percentile(pairs, [1, 99] if len(np.unique(pairs)) > 100 else [0, 100])
    square = np.where(np.eye(len(rdm.square), dtype=bool), np.nan, rdm.square)
    image = axes.imshow(square, vmin=low, vmax=high, interpolation=interpolation(len(square)))
    ticks = range(0, len(rdm.stimuli), -(-len(rdm.stimuli) // 12))
    axes.set_yticks(ticks, [rdm.stimuli[tick][:18] for tick in ticks], fontsize=6)
    axes.set_xticks([])
    figure.colorbar(image, shrink=0.8, label="Dissimilarity")
    return figure


def mds_figure(rdm: RDM, pictures: Mapping[str, Array]) -> Figure:
    """Place each stimulus by classical scaling: as its picture, by its name in lower case, or else as its name."""
    figure, count = new_figure(3.6), len(rdm.stimuli)
    axes, (eigenvalues, eigenvectors) = figure.subplots(), np.linalg.eigh(gower(rdm.pairs(rdm.stimuli)))
    places = eigenvectors[:, :-3:-1] * np.sqrt(eigenvalues[:-3:-1].clip(min=0))
    places *= np.where(places[0] < 0, -1, 1) / max(np.abs(places).max(), 1e-30)
    half = min(0.7 / np.sqrt(count), 0.16)
    for name, (x, y) in zip(rdm.stimuli, places):
        if (picture := pictures.get(name.casefold())) is not None:
            width, height = half * np.array(picture.shape[1::-1]) / max(picture.shape[:2])
            axes.imshow(picture, extent=(x - width, x + width, y - height, y + height))
        elif count <= MOST_NAMED:
            axes.text(x, y, name[:18], ha="center", va="center", fontsize=8 if count <= 20 else 5)
    if not pictures and count > MOST_NAMED:
        axes.plot(*places.T, ".", color="0.3", markersize=3, rasterized=True)
    (left, bottom), (right, top) = places.min(axis=0) - 1.5 * half, places.max(axis=0) + 1.5 * half
    fraction = eigenvalues[-2:].sum() / max(np.abs(eigenvalues).sum(), 1e-30)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[], frame_on=False)
    figure.supxlabel(f"These two dimensions hold {fraction:.0%} of the geometry.", fontsize=7)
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
