"""Simulated betas, in which known regions respond to HMAX, to the bag of words, to both and to neither."""

from collections.abc import Mapping

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from nilearn.datasets import load_mni152_brain_mask
from scipy import ndimage

from voxlens.files.storage import atomic, save_table
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import SIMULATED
from voxlens.spaces.volume import Volume
from voxlens.types import Array, PathLike

# Each region's centre in MNI millimetres, and the models that drive it.
REGIONS = {
    "HMAX alone": ((-24, -80, -4), ["hmax"]),
    "Bag of words alone": ((44, -44, -8), ["bow"]),
    "Both": ((24, -64, 44), ["hmax", "bow"]),
    "Neither": ((-28, 28, 24), []),
}
RADIUS = 17
SIGNAL = 0.45  # A voxel's standard deviation, in units of one trial's noise. Two models get half each.


def brain(millimetres: int = 6) -> Volume:
    """Return the MNI brain mask that ships in nilearn."""
    image = load_mni152_brain_mask(resolution=millimetres)
    return Volume(np.asarray(image.dataobj) > 0, Grid(image.shape, image.affine, 4))


def planted(space: Volume) -> Array:
    """Return a volume of the regions' numbers."""
    places = apply_affine(space.grid.affine, np.moveaxis(np.indices(space.grid.shape), 0, -1))
    inside = [np.linalg.norm(places - centre, axis=-1) <= RADIUS for centre, _ in REGIONS.values()]
    return np.select(inside, range(1, len(REGIONS) + 1)).astype(np.uint8) * space.mask


def write_truth(mask: PathLike, atlas: PathLike, labels: PathLike) -> None:
    space = brain()
    write_image(mask, space.mask.astype(np.uint8), space.grid)
    write_image(atlas, planted(space), space.grid)
    save_table(labels, pd.DataFrame({"index": range(1, len(REGIONS) + 1), "name": list(REGIONS)}))


def simulate(
    features: Mapping[str, Array], space: Volume, study_seed: int, seed: int, runs: int = 4
) -> tuple[Array, pd.DataFrame]:
    """Return one subject's 4D betas and trials. Half of each voxel's tuning is shared by the study's subjects."""
    mask, grid = space.mask, space.grid
    shared, rng = np.random.default_rng(study_seed), np.random.default_rng(seed)
    stimuli, atlas = features["stimuli"], planted(space)[mask]
    signal = np.zeros((len(stimuli), mask.sum()), np.float32)
    for number, (_, models) in enumerate(REGIONS.values(), start=1):
        for values in (_standardised(features[model]) for model in models):
            shape = (values.shape[1], np.sum(atlas == number))
            signal[:, atlas == number] += (
                SIGNAL / len(models) * values @ (shared.normal(size=shape) + rng.normal(size=shape)) / 2**0.5
            )

    order = np.concatenate([rng.permutation(len(stimuli)) for _ in range(runs)])
    betas = np.zeros((*grid.shape, len(order)), np.float32, order="F")
    for trial, stimulus in enumerate(order):
        noise = ndimage.gaussian_filter(rng.standard_normal(grid.shape, np.float32), 0.5)[mask]
        betas[..., trial][mask] = signal[stimulus] + noise / noise.std()
    return betas, pd.DataFrame({"run": np.repeat(np.arange(runs) + 1, len(stimuli)), "stimulus": stimuli[order]})


def _standardised(features: Array) -> Array:
    """Scale features so that squared distances follow their correlation distances, and a voxel's variance is one."""
    values = features - features.mean(axis=1, keepdims=True)
    values = values / np.linalg.norm(values, axis=1, keepdims=True)
    values -= values.mean(axis=0)
    return values * np.sqrt(len(values)) / np.linalg.norm(values)


def write_image(path: PathLike, volume: Array, grid: Grid) -> None:
    image = nib.Nifti1Image(volume, grid.affine)
    image.set_sform(grid.affine, grid.code)
    image.header["descrip"] = SIMULATED
    with atomic(path) as partial:
        nib.save(image, partial)
