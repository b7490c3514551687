"""Bring FEAT's runs into one space. Each run's estimates lie where the head was in that run."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine, rescale_affine, voxel_sizes

from voxlens.datasets.feat_design import FeatDesign
from voxlens.errors import InputError
from voxlens.spaces.displacement import refuse_displaced
from voxlens.spaces.fsl import read_matrix, read_warp, to_millimetres
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import open_image
from voxlens.types import Array

_ANATOMY = re.compile(r"highres|t1w?|anat(omical)?|struct(ural)?", re.I)
_REGISTER = "Run FEAT's registration for each run."


@dataclass(frozen=True, eq=False)
class Placement:
    """How a grid's voxels are found in one run."""

    to_reference: Array  # From the grid's voxels to the millimetres of the image that the run was registered to.
    registration: Path  # FLIRT's matrix, or a warp field on the grid.
    own: Grid  # The run's.

    def voxels(self, grid: Grid, wanted: Array) -> Array:
        """Return where the (voxels, 3) indices of the grid lie among the run's voxels."""
        if self.registration.suffix == ".mat":
            places = apply_affine(np.linalg.inv(read_matrix(self.registration)) @ self.to_reference, wanted)
        else:
            places = read_warp(self.registration, grid)[*wanted.T]
        return apply_affine(np.linalg.inv(to_millimetres(self.own)), places)


@dataclass(frozen=True, eq=False)
class CommonSpace:
    grid: Grid
    placements: Sequence[Placement | None]  # For each run; None if it lies on the grid already.
    files: Sequence[Path] = ()
    step: str = ""  # For the methods text.


def image_in(folder: Path, name: str) -> Path:
    """FSL names an image without its suffix."""
    choices = [folder / f"{name}{suffix}" for suffix in (".nii.gz", ".nii", ".img")]
    return next(filter(os.path.lexists, choices), choices[0])


def common_space(designs: Sequence[FeatDesign], space: str | None, is_shared: bool) -> CommonSpace:
    """Choose the standard space if subjects are to share one, the anatomy's if `space` names it, or the first run's."""
    folders = [design.folder for design in designs]
    grids = [Grid.of(open_image(image_in(folder, "mask"), 3)) for folder in folders]
    to_anatomy, to_standard = (_matrices(folders, name) for name in ("highres", "standard"))
    if len({design.settings.get("highres_files(1)") for design in designs}) > 1:
        to_anatomy = []  # Each session has its own.
    is_anatomical = bool(_ANATOMY.fullmatch(space or ""))
    if is_shared and to_standard:
        return _standard(folders, grids, to_standard)
    if is_anatomical and to_anatomy:
        return _anatomical(folders[0], grids, to_anatomy)
    if not (is_shared or is_anatomical):
        if len(designs) == 1:
            return CommonSpace(grids[0], [None])
        if matrices := to_anatomy or to_standard:
            return _of_first_run(grids, matrices)
    return _as_they_are(designs, grids, "the standard space" if is_shared else "one anatomy")


def _matrices(folders: list[Path], reference: str) -> list[Path]:
    """Return every run's registration to a reference, or none if a run lacks it."""
    paths = [folder / f"reg/example_func2{reference}.mat" for folder in folders]
    return paths if all(map(os.path.lexists, paths)) else []


def _standard(folders: list[Path], grids: list[Grid], matrices: list[Path]) -> CommonSpace:
    resampled = sorted(folders[0].glob("reg_standard/stats/*.nii*"))
    choices = [image_in(folders[0], "reg/standard"), *resampled]
    reference = next(filter(os.path.lexists, choices), choices[0])
    grid = Grid.of(open_image(reference))
    warps = [image_in(folder, "reg/example_func2standard_warp") for folder in folders]
    is_warped = list(map(os.path.lexists, warps))
    if any(is_warped) and not all(is_warped):
        raise InputError(f"{warps[is_warped.index(False)]} is missing, which other runs have. Register all runs alike.")
    paths, kind = (warps, "nonlinear") if all(is_warped) else (matrices, "affine")
    placements = [Placement(to_millimetres(grid), path, own) for path, own in zip(paths, grids)]
    return CommonSpace(grid, placements, [reference, *paths], _step("the standard space", f"{kind} registration"))


def _anatomical(folder: Path, grids: list[Grid], matrices: list[Path]) -> CommonSpace:
    """Keep the functional voxels' volume, since the anatomy's would only multiply them."""
    anatomy = Grid.of(open_image(reference := image_in(folder, "reg/highres")))
    size = np.cbrt(voxel_sizes(grids[0].affine).prod())
    shape = tuple(np.ceil(anatomy.shape * voxel_sizes(anatomy.affine) / size).astype(int).tolist())
    grid = Grid(shape, rescale_affine(anatomy.affine, anatomy.shape, [size] * 3, shape), anatomy.code)
    to_reference = to_millimetres(anatomy) @ np.linalg.inv(anatomy.affine) @ grid.affine
    placements = [Placement(to_reference, path, own) for path, own in zip(matrices, grids)]
    return CommonSpace(grid, placements, [reference, *matrices], _step("the anatomical image's space"))


def _of_first_run(grids: list[Grid], matrices: list[Path]) -> CommonSpace:
    to_reference = read_matrix(matrices[0]) @ to_millimetres(grids[0])
    others = [Placement(to_reference, path, own) for path, own in zip(matrices[1:], grids[1:])]
    return CommonSpace(grids[0], [None, *others], matrices, _step("the first run's space"))


def _as_they_are(designs: Sequence[FeatDesign], grids: list[Grid], reference: str) -> CommonSpace:
    for design, grid in zip(designs, grids):
        if not (design.was_aligned_before and grid.matches(grids[0])):
            raise InputError(
                f"{design.folder} is aligned within its own run only, and the runs have no registration to "
                f"{reference} in their reg folders. {_REGISTER}"
            )
    examples = [path for design in designs if (path := image_in(design.folder, "example_func")).exists()]
    if len(examples) > 1:
        refuse_displaced(examples, _REGISTER)
    return CommonSpace(grids[0], [None] * len(designs))


def _step(space: str, registration: str = "registrations") -> str:
    return f"The estimates were brought into {space} by FEAT's {registration}, with trilinear interpolation."
