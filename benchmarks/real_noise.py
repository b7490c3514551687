"""Betas of made-up events in real noise: the runs of Haxby et al. (2001), shifted in time or without their task."""

from functools import cache

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.glm.first_level import make_first_level_design_matrix

from harness import real_data
from voxlens.types import Array

STIMULI, CATEGORIES = 24, 4
CATEGORY = np.arange(STIMULI) * CATEGORIES // STIMULI
ONSETS = 20 + 10.0 * np.arange(STIMULI)
REPETITION = 2.5
FOLDER = "haxby2001/bids/sub-01/func"


@cache
def haxby() -> tuple[Array, Array]:
    """Return the slice's mask, and its BOLD in percent: (runs, scans, voxels)."""
    folder = real_data(FOLDER)
    mask = np.all([nib.load(path).get_fdata() > 0 for path in folder.glob("*brain_mask.nii.gz")], axis=0)
    bold = np.array([nib.load(path).get_fdata()[mask].T for path in sorted(folder.glob("*_bold.nii.gz"))])
    return mask, (100 * (bold / bold.mean(axis=1, keepdims=True) - 1)).astype(np.float32)


def design(events: pd.DataFrame) -> pd.DataFrame:
    return make_first_level_design_matrix(REPETITION * np.arange(haxby()[1].shape[1]), events, high_pass=1 / 128)


@cache
def without_task() -> Array:
    """Return the BOLD less each run's fitted response to Haxby's own blocks: (runs, scans, voxels)."""
    residuals = haxby()[1].copy()
    for bold, path in zip(residuals, sorted(real_data(FOLDER).glob("*_events.tsv")), strict=True):
        events = pd.read_csv(path, sep="\t")
        matrix = design(events)
        task = matrix.columns.isin(events["trial_type"])
        bold -= matrix.to_numpy()[:, task] @ np.linalg.pinv(matrix)[task] @ bold
    return residuals


@cache
def estimator() -> Array:
    """Return the least-squares weights that turn a run's scans into one beta for each event, (events, scans)."""
    names = [f"event{number:02}" for number in range(STIMULI)]
    events = pd.DataFrame({"onset": ONSETS, "duration": 1.0, "trial_type": names})
    matrix = design(events)
    return np.linalg.pinv(matrix)[matrix.columns.get_indexer(names)].astype(np.float32)


def orders(kind: str, runs: int, rng: np.random.Generator) -> Array:
    """Return the stimulus of each event, (runs, events).

    `mini-blocks` keeps each category together, and `random` does not. `fixed` and `fixed random` repeat one such run,
    and `two random` takes turns between two.
    """

    def one_run() -> Array:
        mixed = rng.permutation(STIMULI)
        if kind.endswith("random"):
            return mixed
        return mixed[np.argsort(rng.permutation(CATEGORIES)[CATEGORY[mixed]], kind="stable")]

    if kind.startswith("two"):
        return np.resize([one_run(), one_run()], (runs, STIMULI))
    return np.array([one_run()] * runs if kind.startswith("fixed") else [one_run() for _ in range(runs)])


def noise(runs: int, rng: np.random.Generator, slices: int = 1, shifted: bool = True) -> tuple[Array, Array]:
    """Return a mask, and (runs × events, voxels) betas of unit variance. Each slice draws its own runs and shifts.

    Shifting each run by its own amount erases whatever is locked to a run's start. Unshifted runs keep that, and have
    Haxby's task regressed out instead.
    """
    mask, bold = haxby()[0], haxby()[1] if shifted else without_task()
    betas = np.empty((runs, STIMULI, bold.shape[2], slices), np.float32)
    for layer in range(slices):
        for run, source in enumerate(rng.permutation(len(bold))[:runs]):
            shift = rng.integers(bold.shape[1]) if shifted else 0
            betas[run, ..., layer] = np.roll(estimator(), shift, axis=1) @ bold[source]
    return np.repeat(mask, slices, axis=2), betas.reshape(runs * STIMULI, -1) / betas.std()


def trials(order: Array, onsets: bool = False) -> pd.DataFrame:
    stimulus = order.ravel()
    table = pd.DataFrame(
        {
            "run": np.repeat(np.arange(len(order)), STIMULI),
            "stimulus": [f"{number:02}" for number in stimulus],
            "category": CATEGORY[stimulus],
        }
    )
    return (table.assign(onset=np.tile(ONSETS, len(order))) if onsets else table).astype(str)


def habituation(runs: int, pattern: Array) -> Array:
    """Return a (runs × events, voxels) response with this pattern, which fades over each run's first events."""
    return np.outer(np.tile(np.exp(-np.arange(STIMULI) / 4), runs), pattern)
