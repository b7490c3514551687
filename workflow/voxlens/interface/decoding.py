"""`voxlens.decode`: cross-validated decoding, with an interval and a p-value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from voxlens.datasets.held import Held
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.foreign import ForeignDecoder
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.result import DecodingResult
from voxlens.decoding.splits import scheme_named
from voxlens.decoding.splits.given import as_roles
from voxlens.decoding.target import ROLES, Target
from voxlens.errors import InputError
from voxlens.files.names import as_name
from voxlens.files.tables import BLANK, column_name
from voxlens.interface.call import Call
from voxlens.interface.classifiers import Classifier
from voxlens.types import Array, Facts

_TAKEN = ("run", "stimulus", "onset", "subject", "group", ROLES)  # Columns that cannot name the labels.


def decode(
    responses: Any,
    labels: Any,
    runs: Any,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Any = None,
    decoder: Any = "auto",
    split: Any = "runs",
    groups: Any = None,
    stimuli: Any = None,
    subjects: Any = None,
    permutations: int = 200,
    onsets: Any = None,
    trials: Any = None,
    space: str | None = None,
    name: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> DecodingResult:
    """Predict each trial's label from trials that it shares no fold with, and test the score against chance.

    Voxels that are constant or not finite are left out.

    Parameters
    ----------
    responses : image, list of images, array of shape (trials, voxels) or (trials, x, y, z), or a dict of these
        One response for each trial. Images are nibabel's, nilearn's `SurfaceImage`, or [files](surfaces.md). A
        dictionary by subject makes a group; any argument about the data is then one for all, or such a dictionary too.
    labels : array of shape (trials,)
        Each trial's class or [number](decoding.md#numeric-targets). Trials with a missing one are left out. Whole
        numbers are classes, unless `predict="numbers"` or the name of their Series, such as `rating`, says otherwise.
    runs : array of shape (trials,)
        Each trial's run. Labels are permuted within runs.
    mask : image, file, nilearn masker, or array of shape (x, y, z), optional
        The voxels to use or, for a (trials, voxels) array, where its columns lie.
    mesh : file or "fsaverage5", optional
        For files of surface data, the midthickness surfaces, with `{hemi}` in their path.
    regions : dict from name to mask, or NiftiLabelsMasker, optional
        By default the whole mask. Without a mask or images, each is an array of shape (voxels,) that marks columns.
    decoder : str or classifier, default="auto"
        A kind of decoder, one of our classifiers, what `decoder_settings` returns, or any scikit-learn classifier. The
        last gets the responses as they are, so put any scaling into a pipeline. `decoders` takes several of these, as
        a list or by name.
    split : str, splitter or list of (train, test) indices, default="runs"
        `runs`, `stimuli`, `pooled`, `subjects`, `paper` or `paper-pooled`, or what scikit-learn takes as `cv`.
        `splits` takes several names.
    groups : array of shape (trials,), optional
        The groups for a scikit-learn splitter. By default the runs.
    stimuli : array of shape (trials,), optional
        Each trial's stimulus. By default its class.
    subjects : array of shape (trials,), optional
        Each trial's subject, where `responses` holds several in one space.
    permutations : int, default=200
        For the p-value; 0 gives none. Any decoder but a network is fitted again for each.
    onsets : array of shape (trials,), optional
        Each trial's time in its run. With it, an order of trials that could pose as a result is found for certain.
    trials : DataFrame with a row for each trial, optional
        Further columns, for options that choose trials, such as `train` and `test`.
    space : str, optional
        The space that subjects share, or "native". By default they share one if their images lie on one grid.
    name : str, optional
        The analysis's name. With a config's name and `seed`, the random draws are the workflow's.
    seed : int, default=0
        Every random draw of voxlens derives from it.
    threads : int, optional
        By default one for each processor.
    **options
        Those of an analysis under `decoding`, such as `searchlight`, `radius`, `predict`, `train` and `test`.

    Returns
    -------
    DecodingResult
        As `load` gives it.
    """
    call = Call.on("decoding", name, responses)
    given = [call.own(labels, subject) for subject in call.subjects]
    target = _column_for(given[0], options.pop("target", None))
    columns = {"run": runs, target: labels, "stimulus": stimuli, "onset": onsets, "subject": subjects, "group": groups}
    held = call.read(responses, mask, mesh, columns, trials)
    for one in held.values():
        if "stimulus" not in one.trials:
            one.trials["stimulus"] = one.trials[target].replace("", "unlabelled")
    options = {"target": target, "permutations": permutations, "splits": split} | options
    if not _are_names(options["splits"]):
        options["splits"] = _given_folds(options["splits"], held, target, pools=subjects is not None)
    elif isinstance(options["splits"], str):
        scheme_named(options["splits"])
    rows: dict[str, Array] = {}
    if subjects is not None:
        held, rows = _by_subject(held)
        call.subjects, space = list(held), space or "one"
    call.hold(held, space)

    names = {as_name(label): label for theirs in given for label in np.asarray(theirs, object).ravel()}
    call.config["decoders"] = decoders = _decoders(options.pop("decoders", [decoder]), names)
    options |= {"decoders": list(decoders), "predict": _kind(options, held)} | call.places(regions)
    result = call.run(options, seed, threads)[0]
    result.held |= {"labels": names, "decoder": next(iter(decoders.values())), "rows": rows}
    return result


def _column_for(labels: Any, target: str | None) -> str:
    """The labels keep their name, for the finding."""
    name = column_name(target or (labels.name if isinstance(getattr(labels, "name", None), str) else ""))
    return name if name and name not in _TAKEN else "label"


def _kind(options: Facts, held: Mapping[str, Held]) -> str:
    """Decide as the workflow does. Where that would ask, whole numbers are classes, as in scikit-learn."""
    if (asked := options.get("predict", "auto")) != "auto":
        return asked
    column = options["target"]
    name = "value" if column == "label" else column  # That name is only the default, and says nothing.
    target = Target(target=name, classes=options.get("classes", ()))
    table = pd.concat([one.trials[[column]] for one in held.values()]).set_axis([name], axis=1)
    return target.stated_kind or target.kind_in(table) or "classes"


def _by_subject(held: Mapping[str, Held]) -> tuple[dict[str, Held], dict[str, Array]]:
    """Split stacked subjects, and return their rows too."""
    (whole, *others) = held.values()
    if others:
        raise InputError("Give either `subjects`, or `responses` by subject.")
    rows = {str(subject): theirs for subject, theirs in whole.trials.groupby("subject", sort=False).indices.items()}
    parts = {name: whole._replace(values=whole.values[at], trials=whole.trials.iloc[at]) for name, at in rows.items()}
    return parts, rows


def _decoders(given: Any, names: Facts) -> dict[str, StudyDecoder]:
    if isinstance(given, Mapping):
        return {str(name): _decoder(each, names) for name, each in given.items()}
    listed = [_decoder(each, names) for each in ([given] if isinstance(given, str) else given)]
    if len(by_kind := {each.kind: each for each in listed}) < len(listed):
        raise InputError("Two of the `decoders` are of one kind. Give them as a dictionary, each by its name.")
    return by_kind


def _decoder(decoder: Any, names: Facts) -> StudyDecoder:
    if isinstance(decoder, str):
        return DECODERS.of({"kind": decoder}, "`decoder`")
    if isinstance(decoder, StudyDecoder):
        return decoder
    if isinstance(decoder, Classifier):
        return decoder.decoder()
    if isinstance(decoder, type) or not hasattr(decoder, "__sklearn_tags__") or not is_classifier(decoder):
        raise InputError(f"`decoder` is {decoder!r}. Give a kind's name, or an instance of a scikit-learn classifier.")
    return ForeignDecoder(estimator=decoder, names=names)


def _are_names(splits: Any) -> bool:
    return isinstance(splits, str) or (isinstance(splits, list | tuple) and all(isinstance(s, str) for s in splits))


def _given_folds(split: Any, held: Mapping[str, Held], target: str, pools: bool) -> str:
    """Let a splitter cut each subject's labelled trials, and note each trial's part in the folds. Returns the split."""
    is_listed = not hasattr(split, "split") and not isinstance(split, int)
    split = list(split) if is_listed else split
    for table in (one.trials for one in held.values()):
        shown = np.arange(len(table)) if is_listed else np.flatnonzero(~table[target].isin(BLANK))
        labels, groups = (
            table[column].to_numpy(str)[shown] for column in (target, "group" if "group" in table else "run")
        )
        splitter = check_cv(split, labels, classifier=True)
        # A splitter that ignores groups warns when it is given any.
        by = _as_given(groups) if "groups" in splitter.get_metadata_routing().split.requests else None
        parts = [(shown[train], shown[test]) for train, test in splitter.split(shown, labels, by)]
        table[ROLES] = as_roles(parts, len(table), is_listed or _needs_labels(splitter, shown, by))
    return "given-pooled" if pools else "given"


def _as_given(groups: Array) -> Array:
    """Splitters order the groups, and 10 comes after 9."""
    numbers = pd.to_numeric(groups, errors="coerce")
    return groups if np.isnan(numbers).any() else numbers


def _needs_labels(splitter: Any, trials: Array, groups: Array | None) -> bool:
    try:
        next(iter(splitter.split(trials, None, groups)))
    except (TypeError, ValueError, AttributeError):
        return True
    return False
