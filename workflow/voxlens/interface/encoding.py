"""`voxlens.encode`: predict each voxel from models' features."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem, cross_validate
from voxlens.encoding.design import Design
from voxlens.encoding.options import Method
from voxlens.encoding.results import person_results
from voxlens.encoding.saved import Encoder
from voxlens.encoding.tables import scores_table
from voxlens.errors import InputError
from voxlens.interface.inputs import as_name, category_table, refuse_unknown, regions_in, row_stimuli, stimulus_dataset
from voxlens.models.category import one_hot
from voxlens.models.table import FeatureTable
from voxlens.spaces.places import WHOLE


@dataclass(frozen=True, eq=False)
class EncodingResult:
    """What `encode` found. Names and columns are those of the workflow's files.

    Attributes
    ----------
    scores : DataFrame
        A row for each region and model: the held-out R² `total`, `unique` and `combined`, their r (`total_r` and so
        on), `pairwise`, and their p.
    maps : dict from name to image
        Such as `<model>_unique` and `<model>_unique_pfwe`. Without positions, each is an array of shape (voxels,).
    """

    scores: pd.DataFrame
    maps: dict[str, Any] = field(repr=False)
    _problem: Problem = field(repr=False)
    _threads: int | None = field(repr=False)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder.fit(self._problem, self._threads)

    def predict(self, models: Mapping[str, Any]) -> Any:
        """Predict the responses to new stimuli, from all models fitted together to all stimuli.

        Parameters
        ----------
        models : dict from name to features
            As in `encode`, for the new stimuli. Their order is that of the first model.

        Returns
        -------
        4D image, or array of shape (stimuli, voxels)
            A response to each stimulus.
        """
        return self._encoder.predict(_tables(models)).image()


def encode(
    responses: Any,
    models: Mapping[str, Any],
    stimuli: Any = None,
    runs: Any = None,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Mapping[str, Any] | None = None,
    test: Any = None,
    onsets: Any = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> EncodingResult:
    """Find how much of one subject's responses to new stimuli each model predicts, alone and beyond the others.

    Parameters
    ----------
    responses : 4D image, list of images, or array of shape (trials, voxels) or (trials, x, y, z)
        One response for each trial. Images are nibabel's, or their files. [Surface data](surfaces.md) are a path.
    models : dict from name to features
        A DataFrame of shape (stimuli, features) whose index names the stimuli, or a Series or dict of each stimulus's
        category. In a plain array, row i is the stimulus i.
    stimuli : array of shape (trials,), optional
        Each trial's stimulus. By default trial i shows the stimulus i, and trials with equal features show the same.
    runs : array of shape (trials,), optional
        Each trial's run. By default there is one.
    mask : image, file, or array of shape (x, y, z), optional
        The voxels to use or, for a (trials, voxels) array, where its columns lie.
    mesh : file or "fsaverage5", optional
        For surface data, the midthickness surfaces, with `{hemi}` in their path.
    regions : dict from name to mask, optional
        The regions of the table, by default the whole mask. Without a mask or images, each is an array of shape
        (voxels,) that marks columns.
    test : boolean array of shape (trials,), optional
        Marks a fixed test set, in place of folds.
    onsets : array of shape (trials,), optional
        Each trial's time in its run. With it, an order of trials that could pose as a model is found for certain.
    seed : int, default=0
        Every random draw derives from it.
    threads : int, optional
        By default one for each processor.
    **options
        Those of an analysis under `encoding` that say how it is done, such as `folds`, `penalties`, `draws` and
        `correction`.

    Returns
    -------
    EncodingResult
        A table, images that nilearn plots, and the means to predict.
    """
    if test is not None and np.asarray(test).dtype != bool:
        raise InputError("`test` must mark each trial as True or False.")
    method = Method.of(options if test is None else options | {"test": {"test": True}}, "encode")
    dataset = stimulus_dataset(responses, mask, mesh, models, stimuli, runs, onset=onsets, test=test)
    refuse_unknown(method.exclude, dataset)
    design = Design.of(dataset.trials, method, seed)
    tables = {name: table.of(design.stimuli) for name, table in _tables(models).items()}
    for table in tables.values():
        design.refuse_useless(table)
    (lineup := Lineup({name: name for name in tables})).check(method)

    named = regions_in(regions, dataset.space)
    problem = Problem(dataset, design, tables, lineup, method)
    gains = cross_validate(
        problem, named or {WHOLE: np.arange(dataset.space.size)}, seed, threads, tested=method.draws > 0
    )
    found = person_results(gains, method, seed, threads)[0]
    scores = scores_table({"": found.facts}).drop(columns="subject")
    return EncodingResult(scores, {name: one.image() for name, one in found.named.items()}, problem, threads)


def _tables(models: Mapping[str, Any]) -> dict[str, FeatureTable]:
    if not models:
        raise InputError("`models` is empty. Give at least one, by its name.")
    return {str(name): _table(model, f"Model '{name}'") for name, model in models.items()}


def _table(model: Any, source: str) -> FeatureTable:
    if isinstance(model, Mapping | pd.Series):
        labels = pd.Series(model)
        if pd.api.types.is_float_dtype(labels) and (labels.dropna() % 1).any():
            raise InputError(f"{source} is a Series, and so holds categories. Give one feature as a DataFrame.")
        return one_hot(category_table(labels), "category", source)
    is_named, values = isinstance(model, pd.DataFrame), np.asarray(model)
    if values.ndim != 2 or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"{source} must hold finite numbers, as stimuli by features, or be a Series of categories.")
    names = row_stimuli(model, len(values), source)
    return FeatureTable(names, values, source, list(map(as_name, model.columns)) if is_named else ())
