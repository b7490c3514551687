"""The real pain study, on the surface and in the volume."""

from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.gifti import GiftiDataArray
from nilearn.datasets import fetch_surf_fsaverage
from nilearn.surface import vol_to_surf

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.nifti import NiftiReader
from voxlens.datasets.surfaces import GiftiReader
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.sample import Sample
from voxlens.decoding.searchlight.search import search
from voxlens.decoding.splits import make_split
from voxlens.spaces.maps import Map
from voxlens.stats.options import Correcting
from voxlens.types import Array, Facts

RADIUS = 8


def projected(image: Any) -> list[Array]:
    """Sample each hemisphere of fsaverage5 between its white and pial surfaces, by nilearn."""
    files, values = fetch_surf_fsaverage(), np.nan_to_num(image.get_fdata())
    mask = nib.Nifti1Image((values != 0).reshape(*image.shape[:3], -1).all(axis=3).astype(np.uint8), image.affine)
    options = {"mask_img": mask, "depth": [0.25, 0.5, 0.75]}
    return [
        vol_to_surf(
            nib.Nifti1Image(values, image.affine), files[f"pial_{side}"], inner_mesh=files[f"white_{side}"], **options
        )
        for side in ("left", "right")
    ]


def _searched(datasets: dict[str, Dataset], permutations: int) -> dict[str, Map]:
    sample, ridge = Sample.of(datasets, "stimulus"), DECODERS.of({"kind": "auto"}, "").for_ridge_work()
    split = make_split("subjects", sample.trials, 0)
    maps = search(sample, split, ridge, sample.space.searchlights(RADIUS), permutations).maps(Correcting())
    return {name: Map(values, sample.space) for name, values in maps.items()}


def pain_maps(folder: Path, permutations: int = 200) -> Facts:
    """Decode the four conditions in a new person. The projected files go to the working directory."""
    volumes, surfaces, trials = {}, {}, str(folder / "trials.tsv")
    for path in sorted(folder.glob("sub-*_betas.nii.gz")):
        name = path.name[4:6]
        for letter, values in zip("LR", projected(nib.load(path))):
            arrays = [GiftiDataArray(column) for column in values.T.astype(np.float32)]
            nib.save(nib.GiftiImage(darrays=arrays), f"{name}.{letter}.func.gii")
        volumes[name] = NiftiReader(subjects=[name], betas=str(path), trials=trials).read()
        surfaces[name] = GiftiReader(
            subjects=[name], betas=name + ".{hemi}.func.gii", trials=trials, space="fsaverage5"
        ).read()
    ours, theirs = _searched(surfaces, permutations), np.concatenate(projected(_searched(volumes, 0)["score"].image()))
    score, theirs = ours["score"].values, theirs[ours["score"].space.mask]
    both = np.isfinite(theirs)
    return {
        "vertices": len(score),
        "significant": int((ours["pfwe"].values <= 0.05).sum()),
        "peak": float(score.max()),
        "r": float(np.corrcoef(score[both], theirs[both])[0, 1]),
    }
