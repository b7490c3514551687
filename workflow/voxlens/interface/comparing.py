"""`voxlens.compare_models`: partition the variance of brain RDMs among models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import is_valid_y, squareform

from voxlens.errors import InputError
from voxlens.files.matrices import RDM, square_rdm
from voxlens.files.names import Wanted
from voxlens.interface.inputs import category_table, refuse_unknown, regions_in, row_stimuli, stimulus_dataset
from voxlens.models.category import category_rdm
from voxlens.models.rdms import feature_rdm
from voxlens.rsa.brain import Brain
from voxlens.rsa.design import MIN_STIMULI, refuse_too_many
from voxlens.rsa.map_tables import Mapped, map_tables
from voxlens.rsa.maps import effect_maps, inference_maps
from voxlens.rsa.options import Method
from voxlens.rsa.regions import Measured
from voxlens.spaces.atlases import Atlas, Regions
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.stats.peaks import WHOLE_MASK


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """What `compare_models` found. Names and columns are those of the workflow's files.

    Attributes
    ----------
    partition : DataFrame
        A row for each region and model: the signed effects `r` and `partial`, their p-values, and shares of variance.
    maps : dict from name to image
        Searchlight maps, such as `<model>_partial` and `<model>_unique_pfwe`, with NaN outside the mask.
    regions : DataFrame
        How many searchlights of each region are significant for each model's unique part, and their peak.
    clusters : DataFrame
        The same by cluster.
    """

    partition: pd.DataFrame
    maps: dict[str, Any] = field(default_factory=dict, repr=False)
    regions: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    clusters: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)


def compare_models(
    responses: Any,
    models: Mapping[str, Any],
    stimuli: Any = None,
    runs: Any = None,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Mapping[str, Any] | None = None,
    searchlight: bool | None = None,
    onsets: Any = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> ComparisonResult:
    """Find how much of one subject's representational geometry each model explains, alone and beyond the others.

    Parameters
    ----------
    responses : 4D image, list of images, or array of shape (trials, voxels) or (trials, x, y, z)
        One response for each trial. Images are nibabel's, or their files. [Surface data](surfaces.md) are a path.
    models : dict from name to model
        A DataFrame of shape (stimuli, features) whose index names the stimuli; a square one with those names as its
        columns too, which is an RDM; or a Series or dict of each stimulus's category. In a plain array, row i is the
        stimulus i: a vector of pairs, or a symmetric square, is an RDM, and any other holds
        features. Features are compared by 1 − r.
    stimuli : array of shape (trials,), optional
        Each trial's stimulus. By default trial i shows the stimulus i, and trials with equal features show the same.
    runs : array of shape (trials,), optional
        Each trial's run. By default there is one.
    mask : image, file, or array of shape (x, y, z), optional
        The voxels to use or, for a (trials, voxels) array, where its columns lie.
    mesh : file or "fsaverage5", optional
        For surface data, the midthickness surfaces, with `{hemi}` in their path.
    regions : dict from name to mask, optional
        The regions whose whole RDM is partitioned, by default the whole mask. Without a mask or images, each is an
        array of shape (voxels,) that marks columns.
    searchlight : bool, optional
        Whether to make maps. By default wherever the voxels have positions.
    onsets : array of shape (trials,), optional
        Each trial's time in its run. With it, an order of trials that could pose as a model is found for certain.
    seed : int, default=0
        Every random draw derives from it.
    threads : int, optional
        By default one for each processor.
    **options
        Those of an analysis under `rsa` that say how it is done, such as `distance`, `radius`, `draws`, `correction`
        and `exclude`.

    Returns
    -------
    ComparisonResult
        Tables, and images that nilearn plots.
    """
    method = Method.of(options, "compare_models")
    dataset = stimulus_dataset(responses, mask, mesh, models, stimuli, runs, onset=onsets)
    if not models:
        raise InputError("`models` is empty. Give at least one, by its name.")
    refuse_unknown(method.exclude, dataset)
    shown = Wanted(method.exclude, set(dataset.trials["stimulus"].str.casefold()))
    count = len(shown.among(dataset.trials["stimulus"].unique()))
    refuse_too_many(count, method.draws, "The analysis")
    if count < MIN_STIMULI:
        raise InputError(f"Comparing RDMs needs {MIN_STIMULI} stimuli or more, and there are {count}.")
    rdms = {str(name): _model_rdm(model, f"Model '{name}'", shown) for name, model in models.items()}
    brain = Brain.of([dataset], method.measuring)

    named = regions_in(regions, brain.space)
    atlas = Atlas(named or {WHOLE_MASK: np.arange(brain.space.size)}, unlisted=0)
    rows = Measured.in_brain(brain, atlas, rdms).partition(method, method.draws, seed, threads)["rows"]
    partition = pd.DataFrame(rows).assign(simulated=dataset.simulated)
    if isinstance(brain.space, Volume):
        wants_maps = not brain.space.grid.is_list
    else:
        wants_maps = isinstance(brain.space, Surface) and bool(mesh or method.radius)
    if not (wants_maps if searchlight is None else searchlight):
        return ComparisonResult(partition)
    return _with_maps(partition, brain, rdms, named, method, seed, threads)


def _with_maps(
    partition: pd.DataFrame,
    brain: Brain,
    models: Mapping[str, RDM],
    regions: Regions,
    method: Method,
    seed: int,
    threads: int | None,
) -> ComparisonResult:
    method.check(brain.space, method.min_voxels)
    maps, tests = effect_maps(brain, models, method, method, method.noise_ceiling, threads).named, {}
    if method.draws:
        tested = inference_maps(brain, models, method, method, seed, threads)
        maps, tests = maps | tested.named, tested.facts
    by_region, by_cluster = map_tables([Mapped("", maps.__getitem__, tests, regions)], list(models), method)
    images = {name: one.image() for name, one in maps.items()}
    unused = ["subject", "claim"]
    return ComparisonResult(partition, images, by_region.drop(columns=unused), by_cluster.drop(columns=unused))


def _model_rdm(model: Any, source: str, wanted: Wanted) -> RDM:
    if isinstance(model, Mapping | pd.Series):
        return category_rdm(category_table(pd.Series(model)), "category", source, wanted)
    is_named = isinstance(model, pd.DataFrame)
    values = np.asarray(model, float)
    if values.ndim == 1 and is_valid_y(values):
        values = squareform(values)
    if values.ndim != 2:
        raise InputError(
            f"{source} has shape {values.shape}. Give stimuli by features, an RDM, or a Series of categories."
        )
    names = row_stimuli(model, len(values), source)
    rows = wanted.among(names)
    if is_named and not isinstance(model.columns, pd.RangeIndex) and set(model.columns) == set(model.index):
        values, is_rdm = values[:, model.columns.get_indexer(model.index)], True
    else:
        is_square = values.shape[0] == values.shape[1]
        is_rdm = is_square and np.allclose(values, values.T, equal_nan=True)
    if is_rdm:
        return square_rdm([names[row] for row in rows], values[np.ix_(rows, rows)], source)
    if not np.isfinite(values[rows]).all():
        raise InputError(f"{source} has NaN or infinite features. Fill them in.")
    return feature_rdm(names, values, source=source, wanted=wanted)
