"""`voxlens.encode`: predict each voxel from models' features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voxlens.encoding.result import EncodingResult
from voxlens.encoding.steps.save_encoding import SaveEncoding
from voxlens.errors import InputError
from voxlens.interface.call import Call, with_stimuli


def encode(
    responses: Any,
    models: Mapping[str, Any],
    stimuli: Any = None,
    runs: Any = None,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Any = None,
    test: Any = None,
    onsets: Any = None,
    trials: Any = None,
    space: str | None = None,
    name: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> EncodingResult:
    """Find how much of the responses to new stimuli each model predicts, alone and beyond the others.

    Parameters
    ----------
    responses : image, list of images, array of shape (trials, voxels) or (trials, x, y, z), or a dict of these
        One response for each trial. Images are nibabel's, nilearn's `SurfaceImage`, or [files](surfaces.md). A
        dictionary by subject makes a group; any argument about the data is then one for all, or such a dictionary too.
    models : dict from name to features
        A DataFrame of shape (stimuli, features) whose index names the stimuli, or a Series or dict of each stimulus's
        category. In a plain array, row i is the stimulus i.
    stimuli : array of shape (trials,), optional
        Each trial's stimulus. By default trial i shows the stimulus i, and trials with equal features show the same.
    runs : array of shape (trials,), optional
        Each trial's run. By default there is one.
    mask : image, file, nilearn masker, or array of shape (x, y, z), optional
        The voxels to use or, for a (trials, voxels) array, where its columns lie.
    mesh : file or "fsaverage5", optional
        For files of surface data, the midthickness surfaces, with `{hemi}` in their path.
    regions : dict from name to mask, or NiftiLabelsMasker, optional
        By default the whole mask. Without a mask or images, each is an array of shape (voxels,) that marks columns.
    test : boolean array of shape (trials,), or dict, optional
        A fixed test set in place of folds: marks, or values of columns of `trials` as in a config.
    onsets : array of shape (trials,), optional
        Each trial's time in its run. With it, an order of trials that could pose as a result is found for certain.
    trials : DataFrame with a row for each trial, optional
        Further columns, for options that choose trials, such as `only`.
    space : str, optional
        The space that subjects share, or "native". By default they share one if their images lie on one grid.
    name : str, optional
        The analysis's name. With a config's name and `seed`, the random draws are the workflow's.
    seed : int, default=0
        Every random draw of voxlens derives from it.
    threads : int, optional
        By default one for each processor.
    **options
        Those of an analysis under `encoding`, such as `folds`, `penalties`, `draws` and `correction`.

    Returns
    -------
    EncodingResult
        As `load` gives it.
    """
    call = Call.on("encoding", name, responses)
    columns = {"run": runs, "stimulus": stimuli, "onset": onsets}
    if isinstance(test, Mapping) and not call.is_by_subject(test):
        options["test"] = test
    elif test is not None:
        if any(np.asarray(call.own(test, subject)).dtype != bool for subject in call.subjects):
            raise InputError("`test` must mark each trial as True or False.")
        columns["test"], options["test"] = test, {"test": True}
    options["models"] = call.hold_models(models)
    call.hold(with_stimuli(call.read(responses, mask, mesh, columns, trials), models), space)
    result, analysis = call.run(options | call.places(regions), seed, threads)
    result.held["fits"] = {unit: SaveEncoding.plan(analysis, unit).step for unit in analysis.subject_units}
    return result
