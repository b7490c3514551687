"""`voxlens.compare_models`: partition the variance of brain RDMs among models."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from voxlens.datasets.held import HeldRDMs
from voxlens.errors import InputError, listing
from voxlens.interface.call import ONLY_SUBJECT, Call, with_stimuli
from voxlens.models.held import as_rdm
from voxlens.rsa.result import ComparisonResult
from voxlens.spaces.places import WHOLE
from voxlens.spaces.surface import Surface


def compare_models(
    responses: Any = None,
    models: Mapping[str, Any] | None = None,
    stimuli: Any = None,
    runs: Any = None,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Any = None,
    rdms: Mapping[str, Any] | None = None,
    searchlight: bool | None = None,
    onsets: Any = None,
    trials: Any = None,
    space: str | None = None,
    name: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> ComparisonResult:
    """Find how much of the representational geometry each model explains, alone and beyond the others.

    Parameters
    ----------
    responses : image, list of images, array of shape (trials, voxels) or (trials, x, y, z), or a dict of these
        One response for each trial. Images are nibabel's, nilearn's `SurfaceImage`, or [files](surfaces.md). A
        dictionary by subject makes a group; any argument about the data is then one for all, or such a dictionary too.
    models : dict from name to model
        A DataFrame of shape (stimuli, features) whose index names the stimuli; a square one with those names as its
        columns too, which is an RDM; or a Series or dict of each stimulus's category. In a plain array, row i is the
        stimulus i: a vector of pairs, or a symmetric square, is an RDM, and any other holds
        features. Features are compared by 1 − r.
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
    rdms : dict from region to RDM, or a dict of these by subject, optional
        The brain's RDMs, in place of `responses`. Each has one of the forms that a model's RDM may have.
    searchlight : bool, optional
        Whether to make maps. By default wherever the voxels have positions.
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
        Those of an analysis under `rsa`, such as `distance`, `similarity`, `radius`, `draws` and `correction`.

    Returns
    -------
    ComparisonResult
        As `load` gives it.
    """
    if (responses is None) == (rdms is None):
        raise InputError("Give either `responses` or `rdms`.")
    if rdms is not None:
        if any(value is not None for value in (stimuli, runs, mask, mesh, regions, onsets, trials)):
            raise InputError("`rdms` have no trials or voxels. Give them with `models` and options alone.")
        call = _on_rdms(rdms, name)
    else:
        call = Call.on("rsa", name, responses)
        held = call.read(responses, mask, mesh, {"run": runs, "stimulus": stimuli, "onset": onsets}, trials)
        call.hold(with_stimuli(held, models), space)
        first = next(iter(held.values())).space
        if searchlight is None and isinstance(first, Surface) and options.get("radius"):
            searchlight = True
        if not (regions or options.get("atlas")) and len(held) == 1:  # One brain has its row beside any maps.
            regions = {WHOLE: np.ones(first.listed.sum() if isinstance(first, Surface) else first.mask.shape)}
        options |= call.places(regions)
    options |= {"models": call.hold_models(models), "searchlight": "auto" if searchlight is None else searchlight}
    return call.run(options, seed, threads)[0]


def _on_rdms(rdms: Mapping[str, Any], name: str | None) -> Call:
    is_group = bool(rdms) and all(isinstance(theirs, Mapping) for theirs in rdms.values())
    by_subject = {str(subject): theirs for subject, theirs in rdms.items()} if is_group else {ONLY_SUBJECT: rdms}
    regions = list(map(str, next(iter(by_subject.values()))))
    held = {}
    for subject, theirs in by_subject.items():
        if set(map(str, theirs)) != set(regions):
            raise InputError(f"Subject {subject} has other regions than {listing(regions)}. Give everybody the same.")
        held[subject] = {
            str(region): partial(as_rdm, rdm, f"The RDM of {region} in subject {subject}", may_be_features=False)
            for region, rdm in theirs.items()
        }
    call = Call("rsa", name, by_subject)
    call.use(HeldRDMs.of({"subjects": call.subjects, "regions": regions, "held": held}, "`rdms`"))
    return call
