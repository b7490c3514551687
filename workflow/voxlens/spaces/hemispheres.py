"""Paths that stand for one file in each hemisphere."""

import glob
import re
from pathlib import Path

from voxlens.errors import InputError
from voxlens.types import PathLike

HEMI = "{hemi}"
SIDES = ("left", "right")
STRUCTURES = ("CortexLeft", "CortexRight")  # As Workbench names them.
# The endings of maps. Where each hemisphere has a file, the left one's path stands for both.
CIFTI, GIFTI, MGH = ".dscalar.nii", "_hemi-L.func.gii", "_hemi-L.mgz"
_SPELLINGS = (("L", "R"), ("lh", "rh"), ("left", "right"), ("l", "r"), ("LH", "RH"), ("Left", "Right"))


def both_sides(path: PathLike) -> list[str]:
    """Fill {hemi} in, as the files that exist spell it. A path without it comes back alone."""
    if HEMI not in str(path):
        return [str(path)]
    pairs = [[str(path).replace(HEMI, word) for word in words] for words in _SPELLINGS]
    return next((pair for pair in pairs if any(map(_exists, pair))), pairs[0])


def _exists(path: str) -> bool:
    return bool(glob.glob(glob.escape(path).replace("{subject}", "*")))  # noqa: PTH207


def map_files(*paths: PathLike) -> list[str]:
    """List the files that the paths of maps stand for."""
    files = []
    for path in map(str, paths):
        is_pair = path.endswith((GIFTI, MGH))
        files += [path, "_hemi-R".join(path.rsplit("_hemi-L", 1))] if is_pair else [path]
    return files


def is_cifti(path: PathLike) -> bool:
    return bool(re.search(r"\.[dp](tseries|scalar|label|conn)\.nii$", str(path).lower()))


def is_mgh(path: PathLike) -> bool:
    return str(path).lower().endswith((".mgh", ".mgz"))


def is_gifti(path: PathLike) -> bool:
    return str(path).lower().endswith((".gii", ".gii.gz"))


def is_surface_file(path: PathLike) -> bool:
    if is_mgh(path):  # Alone, it may hold a volume.
        return HEMI in str(path)
    return is_cifti(path) or is_gifti(path) or str(path).lower().endswith((".annot", ".label"))


def names_its_regions(path: PathLike) -> bool:
    return str(path).lower().endswith((".annot", ".label.gii", ".label.gii.gz", ".dlabel.nii"))


def side_in_name(path: PathLike) -> int | None:
    words = set(re.split(r"[\W_]", Path(path).name))
    sides = {side for pair in _SPELLINGS for side, word in enumerate(pair) if word in words}
    return sides.pop() if len(sides) == 1 else None


def refuse_other_side(path: PathLike, structure: str | None, side: int) -> None:
    """Hold the structure that a file's metadata name against the hemisphere that it is given as."""
    if structure == STRUCTURES[1 - side]:
        raise InputError(
            f"{path} is given as the {SIDES[side]} hemisphere, but its own metadata say {structure}. "
            "The hemispheres look swapped: rename the files, or correct the metadata."
        )
