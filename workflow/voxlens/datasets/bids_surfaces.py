"""Find the meshes that fMRIPrep leaves beside its surface data."""

from collections.abc import Iterator
from pathlib import Path

from voxlens.datasets.bids_layout import entities, subject_folder, with_both_sides
from voxlens.spaces.hemispheres import HEMI, both_sides

_MESH_DENSITIES: dict[str | None, str] = {"91k": "32k", "170k": "59k"}  # By that of a CIFTI file.


def find_mesh(root: Path, subject: str, bold: Path) -> str | None:
    """Return the subject's midthickness surface in a run's space or else, for fsaverage, FreeSurfer's white one."""
    space, density = entities(bold)["space"], entities(bold).get("den")
    wanted = {"space": None if space == "fsnative" else space, "den": _MESH_DENSITIES.get(density, density)}
    for path in _anatomical(root, subject, "midthickness.surf.gii"):
        if all(entities(path).get(key) == label for key, label in wanted.items()):
            return str(with_both_sides(path))
    templates = (f"{folder}/freesurfer/{space}/surf/{HEMI}.white" for folder in (root / "sourcedata", root / ".."))
    return next((path for path in templates if Path(both_sides(path)[0]).exists()), None)


def find_cortex(root: Path, subject: str) -> str | None:
    """Return the mask that leaves out the medial wall of the subject's own mesh."""
    own = (path for path in _anatomical(root, subject, "desc-cortex_mask.label.gii") if "space" not in entities(path))
    return next((str(with_both_sides(path)) for path in own), None)


def _anatomical(root: Path, subject: str, ending: str) -> Iterator[Path]:
    folder = subject_folder(root, subject)
    for level in ("anat", "ses-*/anat"):
        yield from sorted(folder.glob(f"{level}/sub-*_hemi-L*_{ending}"))
