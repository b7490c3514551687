"""`voxlens.decode`: cross-validated decoding, with an interval and a p-value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoder import Effort, StudyDecoder
from voxlens.decoding.foreign import ForeignDecoder
from voxlens.decoding.given_folds import GivenFolds
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.sample import Sample
from voxlens.decoding.saved import Trained
from voxlens.decoding.splits import Scheme, make_split, scheme_named
from voxlens.decoding.tables import Entry, tabulate
from voxlens.errors import InputError
from voxlens.interface.classifiers import Classifier
from voxlens.interface.inputs import as_name, dataset_of, read_responses, trial_table
from voxlens.seeds import derive_seed
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class DecodingResult:
    """What `decode` found. The tables have the columns of the workflow's files of those names.

    Attributes
    ----------
    scores : DataFrame
        Balanced accuracy, its 95% interval, chance and p. One row or, under the `subjects` split, one for each subject
        and one for all.
    folds : DataFrame
        Each fold's `accuracy`, as scikit-learn's `cross_val_score` gives it, and its `n_test`.
    predictions : DataFrame
        One row for each test trial of each fold. `trial` counts from 1.
    confusion : DataFrame of shape (classes, classes)
        How often a true class (row) was taken for each (column).
    null : array of shape (permutations,)
        The balanced accuracies of the refits to permuted labels.
    patterns : dict from class to image
        Where each class's signal lies, from a fit to all trials that is made on first use: activation patterns (Haufe
        et al. 2014), or for `CNN` gradient × input. Without a mask or images, each is an array of shape (voxels,).
    """

    scores: pd.DataFrame
    folds: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    confusion: pd.DataFrame = field(repr=False)
    null: Array = field(repr=False)
    _patterns: Callable[[], dict[Any, Any]] = field(repr=False)

    @cached_property
    def patterns(self) -> dict[Any, Any]:
        return self._patterns()


def decode(
    responses: Any,
    labels: Any,
    runs: Any,
    *,
    mask: Any = None,
    decoder: Any = "auto",
    split: Any = "runs",
    groups: Any = None,
    stimuli: Any = None,
    subjects: Any = None,
    onsets: Any = None,
    permutations: int = 200,
    seed: int = 0,
    threads: int | None = None,
) -> DecodingResult:
    """Predict each trial's class from trials that it shares no fold with, and test the accuracy against chance.

    Voxels that are constant or not finite are left out.

    Parameters
    ----------
    responses : 4D image, list of images, or array of shape (trials, voxels) or (trials, x, y, z)
        One response for each trial. Images are nibabel's, or their files. [Surface data](surfaces.md) are a path.
    labels : array of shape (trials,)
        Each trial's class. Trials with a missing one are left out.
    runs : array of shape (trials,)
        Each trial's run. Labels are permuted within runs.
    mask : image, file, or array of shape (x, y, z), optional
        The voxels to use or, for a (trials, voxels) array, where its columns lie.
    decoder : str or classifier, default="auto"
        A kind of decoder, one of our classifiers, what `decoder_settings` returns, or any scikit-learn classifier. The
        last gets the responses as they are, so put any scaling into a pipeline.
    split : str, splitter or list of (train, test) indices, default="runs"
        `runs`, `stimuli`, `pooled`, `subjects`, `paper` or `paper-pooled`, or what scikit-learn takes as `cv`.
    groups : array of shape (trials,), optional
        The groups for a scikit-learn splitter. By default the runs.
    stimuli : array of shape (trials,), optional
        Each trial's stimulus. By default its class.
    subjects : array of shape (trials,), optional
        Each trial's subject, where there are several in one space.
    onsets : array of shape (trials,), optional
        Each trial's time in its run. With it, an order of trials that could pose as a result is found for certain.
    permutations : int, default=200
        For the p-value; 0 gives none. Any decoder but a network is fitted again for each.
    seed : int, default=0
        Every random draw of voxlens derives from it.
    threads : int, optional
        By default one for each processor.

    Returns
    -------
    DecodingResult
        Tables, and images that nilearn plots.
    """
    if permutations < 0:
        raise InputError(f"`permutations` is {permutations}. Give 0 or more.")
    values, space, simulated = read_responses(responses, mask)
    columns = {"run": runs, "label": labels, "stimulus": stimuli, "subject": subjects, "onset": onsets, "group": groups}
    table = trial_table(len(values), columns)
    if "stimulus" not in table:
        table["stimulus"] = table["label"].replace("", "unlabelled")
    members = table.groupby("subject", sort=False).indices if "subject" in table else {"1": np.arange(len(table))}
    datasets = {name: dataset_of(values[rows], table.iloc[rows], space, simulated) for name, rows in members.items()}
    sample = Sample.of(datasets, "label")
    # Each of the sample's trials, as a row of what was given.
    rows = np.array([members[name][trial - 1] for name, trial in zip(sample.trials["subject"], sample.trials["trial"])])

    given = np.asarray(labels, object).ravel()
    names = [next(label for label in given if as_name(label) == name) for name in sample.classes]
    chosen = _decoder(decoder, names)
    if isinstance(split, str):
        scheme = scheme_named(split)
        if len(members) > 1 and not scheme.across_subjects:
            raise InputError(f"The {split} split is for one subject. Give one, or use `pooled` or `subjects`.")
    else:
        scheme = _given_folds(split, table, rows, runs if groups is None else groups)
    folds = make_split(scheme, sample.trials, derive_seed(seed, "split"), calibration=chosen.calibration)
    if isinstance(chosen, StudyDecoder):
        chosen.check(sample.trials, folds.folds)
    decoded = cross_validate(sample, folds, chosen, permutations, derive_seed(seed, "decoder"), threads)

    entry = Entry(chosen.kind, scheme, "all" if len(members) > 1 else next(iter(members)), decoded)
    tables = tabulate([entry], permutations, seed)
    tested = np.concatenate([np.tile(fold.test, decoded.predictions["repeat"].max()) for fold in folds.folds])
    predictions = tables["predictions"].assign(trial=rows[tested] + 1)
    hits = (predictions["rank"] == 1).groupby(predictions["fold"])
    confusion = pd.crosstab(predictions["true"], predictions["predicted"])
    return DecodingResult(
        scores=tables["scores"].reset_index(drop=True),
        folds=hits.agg(accuracy="mean", n_test="size").reset_index(),
        predictions=predictions.reset_index(drop=True),
        confusion=confusion.reindex(index=sample.classes, columns=sample.classes, fill_value=0),
        null=np.array(decoded.null),
        _patterns=partial(_patterns, sample, chosen, names, Effort(seed, threads)),
    )


def _decoder(decoder: Any, names: list[Any]) -> StudyDecoder | ForeignDecoder:
    if isinstance(decoder, str):
        return DECODERS.of({"kind": decoder}, "`decoder`")
    if isinstance(decoder, StudyDecoder):
        return decoder
    if isinstance(decoder, Classifier):
        return decoder.decoder()
    if isinstance(decoder, type) or not hasattr(decoder, "__sklearn_tags__") or not is_classifier(decoder):
        raise InputError(f"`decoder` is {decoder!r}. Give a kind's name, or an instance of a scikit-learn classifier.")
    return ForeignDecoder(estimator=decoder, names=names)


def _given_folds(split: Any, table: pd.DataFrame, rows: Array, groups: Any) -> Scheme:
    """Let a splitter cut the labelled trials in the order that they were given, and carry its folds to the sample's."""
    place_of = np.full(len(table), -1)
    place_of[rows] = np.arange(len(rows))
    is_listed = not hasattr(split, "split") and not isinstance(split, int)
    shown = np.arange(len(table)) if is_listed else np.sort(rows)
    labels, groups = table["label"].to_numpy(str)[shown], np.asarray(groups).ravel()[shown]
    splitter = check_cv(split, labels, classifier=True)
    # A splitter that ignores groups warns when it is given any.
    groups = groups if "groups" in splitter.get_metadata_routing().split.requests else None
    parts = []
    for indices in splitter.split(shown, labels, groups):
        train, test = (place_of[shown[part]] for part in indices)
        parts.append((train[train >= 0], test[test >= 0]))
    return GivenFolds(
        type(split).__name__, parts=parts, used_labels=is_listed or _needs_labels(splitter, shown, groups)
    )


def _needs_labels(splitter: Any, trials: Array, groups: Array | None) -> bool:
    try:
        next(iter(splitter.split(trials, None, groups)))
    except (TypeError, ValueError, AttributeError):
        return True
    return False


def _patterns(
    sample: Sample, decoder: StudyDecoder | ForeignDecoder, names: list[Any], effort: Effort
) -> dict[Any, Any]:
    if isinstance(decoder, ForeignDecoder):
        maps = decoder.maps(sample)
    elif len(sample.subjects) > 1:
        raise InputError("Patterns are mapped for one subject at a time. Decode each by themselves.")
    else:
        maps = Trained.on(sample, decoder, effort).maps(sample)
    return {name: sample.space.to_image(values, sample.simulated) for name, values in zip(names, maps)}
