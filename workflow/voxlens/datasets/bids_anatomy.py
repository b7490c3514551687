"""Find what fMRIPrep made of the anatomy that a run was registered to: its image, its meshes and its cortex."""

import re
from pathlib import Path

from voxlens.datasets.bids_layout import Run, entities, with_both_sides
from voxlens.errors import InputError
from voxlens.spaces.hemispheres import HEMI, both_sides

_MESH_DENSITIES: dict[str | None, str] = {"91k": "32k", "170k": "59k"}  # By that of a CIFTI file.


def find_mesh(root: Path, run: Run) -> str | None:
    """Return the subject's midthickness surface in a run's space or else, for fsaverage, FreeSurfer's white one."""
    space, density = entities(run.bold)["space"], entities(run.bold).get("den")
    wanted = {"space": None if space == "fsnative" else space, "den": _MESH_DENSITIES.get(density, density)}
    if own := _anatomical(root, run, "hemi-L*_midthickness.surf.gii", wanted):
        return str(with_both_sides(own))
    return _freesurfer(root, f"{space}/surf/{HEMI}.white")


def find_cortex(root: Path, run: Run) -> str | None:
    """Return what marks the cortex on the subject's own mesh. Its thickness is zero in the medial wall."""
    for ending in ("hemi-L*_desc-cortex_mask.label.gii", "hemi-L*_thickness.shape.gii"):
        if own := _anatomical(root, run, ending, {"space": None}):
            return str(with_both_sides(own))
    return _freesurfer(root, f"sub-{entities(run.bold)['sub']}/label/{HEMI}.cortex.label")


def refuse_other_anatomies(root: Path, runs: list[Run]) -> None:
    """Where each session has an anatomy of its own, so has it its own T1w space and its own vertices."""
    space = entities(runs[0].bold).get("space", "")
    if not re.fullmatch(r"T[12]w|anat|fsnative", space):
        return
    ending = "hemi-L*_midthickness.surf.gii" if space == "fsnative" else "desc-preproc_T?w.nii*"
    found = {path.parent: run for run in runs if (path := _anatomical(root, run, ending, {"space": None}))}
    if len(found) > 1:
        first, second, *_ = found
        raise InputError(
            f"{found[first].bold.name} is aligned to the anatomy in {first}, and {found[second].bold.name} to that in "
            f"{second}. Choose a template as `space`, or one of them with `sessions`."
        )


def _anatomical(root: Path, run: Run, ending: str, wanted: dict[str, str | None]) -> Path | None:
    """Look in the run's own session, then in the subject's folder, and then in another session if only one has it."""
    labels = entities(run.bold)
    for level in (f"ses-{labels.get('ses')}/anat", "anat", "ses-*/anat"):
        named = sorted(root.glob(f"sub-{labels['sub']}/{level}/sub-*_{ending}"))
        fitting = [path for path in named if all(entities(path).get(key) == label for key, label in wanted.items())]
        if len({path.parent for path in fitting}) == 1:
            return fitting[0]
    return None


def _freesurfer(root: Path, path: str) -> str | None:
    places = (f"{folder}/freesurfer/{path}" for folder in (root / "sourcedata", root / ".."))
    return next((place for place in places if Path(both_sides(place)[0]).exists()), None)
