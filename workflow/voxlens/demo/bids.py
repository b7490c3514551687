"""A simulated study in fMRIPrep's layout, for the tutorial: twelve pictures of three categories, seen by six people."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from scipy import ndimage, signal

from voxlens.datasets.design_matrix import event_responses
from voxlens.datasets.motion import HEAD_RADIUS, PARAMETERS
from voxlens.demo.scenes import brain, write_image
from voxlens.files.storage import save_table
from voxlens.spaces.volume import Volume
from voxlens.types import Array

SUBJECTS, RUNS, SCANS, REPETITION = 6, 4, 108, 2.0
SPACE = "space-MNI152NLin2009cAsym"
CATEGORIES = {
    "animal": ["bird", "cat", "dog", "horse"],
    "place": ["beach", "forest", "kitchen", "street"],
    "tool": ["comb", "hammer", "key", "saw"],
}
# Each region's centres in MNI millimetres, and the size of its patterns for single pictures and for categories.
REGIONS = {"early": ([(0, -88, 0)], 0.25, 0.0), "ventral": ([(-38, -52, -14), (38, -52, -14)], 0.1, 0.2)}
RADIUS = 20
MOTION_UNITS = np.repeat([1, 1 / HEAD_RADIUS], 3)  # From millimetres on the scalp to millimetres and radians.


def write_study(folder: Path, seed: int = 0) -> None:
    rng, space = np.random.default_rng(seed), brain(millimetres=9)
    pictures = pd.DataFrame([(name, kind) for kind, names in CATEGORIES.items() for name in names])
    pictures.columns, regions = ["trial_type", "category"], _regions(space)
    for name, inside in regions.items():
        write_image(folder / f"masks/{name}.nii.gz", inside.astype(np.uint8), space.grid)
    for subject in (f"sub-{number + 1:02}" for number in range(SUBJECTS)):
        patterns = np.zeros((len(pictures), *space.grid.shape))
        for name, (_, own, common) in REGIONS.items():
            by_category = rng.normal(size=(len(CATEGORIES), *space.grid.shape))[pictures["category"].factorize()[0]]
            patterns += regions[name] * (own * rng.normal(size=patterns.shape) + common * by_category)
        for run in range(1, RUNS + 1):
            _write_run(folder, f"{subject}/func/{subject}_task-objects_run-{run}", pictures, patterns, space, rng)
    (folder / "task-objects_bold.json").write_text(json.dumps({"RepetitionTime": REPETITION}))


def _regions(space: Volume) -> dict[str, Array]:
    places = apply_affine(space.grid.affine, np.moveaxis(np.indices(space.grid.shape), 0, -1))
    return {
        name: space.mask & np.any([np.linalg.norm(places - centre, axis=-1) <= RADIUS for centre in centres], axis=0)
        for name, (centres, _, _) in REGIONS.items()
    }


def _write_run(
    folder: Path, stem: str, pictures: pd.DataFrame, patterns: Array, space: Volume, rng: np.random.Generator
) -> None:
    """Each picture is shown twice. Responses and noise are in percent of the baseline."""
    shown = rng.permutation(np.tile(np.arange(len(pictures)), 2))
    events = pd.DataFrame({"onset": 6.0 + 8 * np.arange(len(shown)), "duration": 4.0})
    courses = event_responses(
        REPETITION * np.arange(SCANS), events["onset"].to_numpy(), events["duration"].to_numpy(), "glover"
    )
    motion = rng.normal(0, 0.02, (SCANS, len(PARAMETERS))).cumsum(axis=0)
    noise = ndimage.gaussian_filter(rng.normal(size=(SCANS, *space.grid.shape)), (0, 0.4, 0.4, 0.4))
    change = np.tensordot(courses, patterns[shown], 1) + signal.lfilter([1], [1, -0.3], noise, axis=0)
    change += np.tensordot(motion, rng.normal(size=(len(PARAMETERS), *space.grid.shape)), 1)
    bold = np.moveaxis(space.mask * 1000 * (1 + change / 100), 0, -1).round().astype(np.int16)

    write_image(folder / f"{stem}_{SPACE}_desc-preproc_bold.nii.gz", bold, space.grid)
    write_image(folder / f"{stem}_{SPACE}_desc-brain_mask.nii.gz", space.mask.astype(np.uint8), space.grid)
    save_table(folder / f"{stem}_events.tsv", events.join(pictures.iloc[shown].reset_index(drop=True)))
    save_table(
        folder / f"{stem}_desc-confounds_timeseries.tsv", pd.DataFrame(motion * MOTION_UNITS, columns=PARAMETERS)
    )
