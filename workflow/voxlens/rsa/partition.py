"""Variation partitioning: how much of each brain RDM the models explain, alone and together."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import squareform

from voxlens.errors import InputError
from voxlens.parallel import blocks, in_threads
from voxlens.rsa.design import Design, gower
from voxlens.rsa.draws import effect_weights, tests_of
from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.rsa.searchlight import Rows
from voxlens.rsa.standardise import standardise
from voxlens.types import Array

Subset = tuple[str, ...]
Fit = Callable[[Array, Array], Array]  # Standardised RDMs and their means -> (centres, subsets) R².


def partition(
    brain: Rows, design: Design, method: str = "rdm", coordinates: int | None = None, threads: int | None = None
) -> dict[str, Array]:
    """Return `<model>_total`, `_unique`, `_r`, `_partial` and `_beta`, and `combined`, `shared` and `gain`."""
    names = tuple(design.models)
    others = {name: tuple(other for other in names if other != name) for name in names}
    subsets = list(dict.fromkeys([(), names, *((name,) for name in names), *others.values()]))

    nuisance = [] if design.nuisance is None else [design.nuisance]
    regressors = np.column_stack([design.regressor(rdm) for rdm in [*design.models.values(), *nuisance]])
    basis, mixing = np.linalg.qr(regressors)
    basis, unmixing = basis.astype(np.float32), np.linalg.pinv(mixing, rcond=1e-5)[: len(names)].T
    of_runs = range(len(names), len(mixing))
    spans = [orth(mixing[:, [*map(names.index, subset), *of_runs]], rcond=1e-5) for subset in subsets]
    tested = tested_effects(design)
    signed = np.array(list(tested.values())).T
    redundancy = _redundancy(design, subsets, coordinates) if method == "dbrda" else None

    def fit(centres: slice) -> Array:
        rdms, means = standardise(brain[centres], design.rank)
        loadings = (rdms @ basis).astype(float)
        if redundancy:
            explained = redundancy(rdms, means)
        else:
            explained = np.column_stack([np.square(loadings @ span).sum(axis=1) for span in spans])
        return np.where(np.isnan(means)[:, None], np.nan, np.hstack([explained, loadings @ unmixing, rdms @ signed]))

    parts = blocks(len(brain), min(400_000 // len(basis), 1024))
    values = np.concatenate(list(in_threads(fit, parts, threads, "effect sizes"))).T
    r2 = {subset: row - values[0] for subset, row in zip(subsets, values)}  # The empty subset holds the runs' part.
    effects = {"combined": r2[names]} | dict(zip(tested, values[-len(tested) :]))
    for name, beta in zip(names, values[len(subsets) :]):
        effects |= {f"{name}_total": r2[name,], f"{name}_unique": r2[names] - r2[others[name]], f"{name}_beta": beta}
    effects["shared"] = r2[names] - sum(effects[f"{name}_unique"] for name in names)
    effects["gain"] = r2[names] - np.max([r2[name,] for name in names], axis=0)
    return effects


def tested_effects(design: Design) -> dict[str, Array]:
    """Return the weights of each model's `r` and `partial`."""
    first = {name: effect_weights(design, *test) for name, test in tests_of(design).items()}
    return {
        f"{model}_{effect}": first.get(f"{model}_{part}", first[f"{model}_total"])
        for model in design.models
        for part, effect in TESTED_EFFECTS.items()
    }


def principal_coordinates(rdm: Array, count: int | None = None) -> Array:
    """Return a model's leading axes, (stimuli, count): by default those with 80% of its variance, at most n / 5."""
    values, vectors = np.linalg.eigh(gower(rdm))
    positive = values > 1e-6 * values.max()
    values, vectors = values[positive][::-1], vectors[:, positive][:, ::-1]
    if count is None:
        enough = int(np.searchsorted(np.cumsum(values) / values.sum(), 0.8 - 1e-9)) + 1
        count = min(enough, max(len(vectors) // 5, 1))
    # A cut through tied axes, as a category model has, would leave the result to rounding.
    return vectors[:, values >= values[min(count, len(values)) - 1] * (1 - 1e-6)]


def _redundancy(design: Design, subsets: Sequence[Subset], coordinates: int | None) -> Fit:
    """Distance-based redundancy analysis: the adjusted tr(HG) / tr(G), both traces being linear in the RDM."""
    count = design.stimuli
    axes = {name: principal_coordinates(rdm, coordinates) for name, rdm in design.models.items()}
    runs = orth(design.runs - design.runs.mean(axis=0), rcond=1e-6) if design.blocks.any() else np.empty((count, 0))
    spans = [orth(np.hstack([runs, *(axes[name] for name in subset)]), rcond=1e-6) for subset in subsets]
    freedom = count - 1 - np.array([span.shape[1] for span in spans])
    if freedom.min() < 1:
        raise InputError(
            f"With {count} stimuli, these axes explain any RDM. Lower `coordinates`, or use `method: rdm`."
        )
    weights = np.column_stack([-squareform(span @ span.T, checks=False) for span in spans]).astype(np.float32)
    sums = weights.sum(axis=0, dtype=float)

    def fit(rdms: Array, means: Array) -> Array:
        explained = (rdms @ weights / means[:, None] + sums) * count / len(weights)
        return 1 - (1 - explained) * (count - 1) / freedom

    return fit
