"""Open NIfTI, Analyze and AFNI images."""

import os
import re
from math import prod
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.arrayproxy import ArrayProxy

from voxlens import limits
from voxlens.errors import InputError, reading, refuse_missing
from voxlens.files.truncation import refuse_truncated
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import both_sides, is_surface_file
from voxlens.types import Array, PathLike

SIMULATED = b"simulated"  # In a NIfTI description, this marks all that derives from the file.


def image_files(path: PathLike) -> list[str]:
    """Return the file to open, then any others that AFNI or Analyze keep the image in. Other paths come back alone."""
    if found := re.fullmatch(r"(.*\+(?:orig|acpc|tlrc))\.?|(.*)\.(?:HEAD|BRIK(?:\.gz|\.bz2)?)", str(path)):
        stem, suffixes = found[1] or found[2], [".HEAD", ".BRIK", ".BRIK.gz", ".BRIK.bz2"]
        first = f"{stem}.HEAD"
    elif found := re.fullmatch(r"(.*)\.(?:hdr|img)(\.gz)?", str(path)):
        stem, suffixes, first = found[1], [f".hdr{found[2] or ''}", f".img{found[2] or ''}", ".mat"], str(path)
    else:
        return [str(path)]
    return list(dict.fromkeys([first, *filter(os.path.lexists, (stem + suffix for suffix in suffixes))]))


def is_image_file(path: PathLike) -> bool:
    return bool(re.search(r"(\.(nii|hdr|img|head|brik|mg[hz]|mnc)(\.\w+)?|\+(orig|acpc|tlrc)\.?)$", str(path).lower()))


def input_files(*paths: PathLike) -> list[str]:
    """List every file that these paths of a config stand for."""
    return list(dict.fromkeys(file for path in paths for side in both_sides(path) for file in image_files(side)))


def open_image(path: PathLike, dimensions: int | None = None, **options: bool) -> Any:
    """Open an image without reading its voxels."""
    if is_surface_file(path):
        raise InputError(
            f"{path} lies on the surface, where a volume is expected. "
            "Give an image of voxels or, for surface data, use `format: gifti` or `cifti`."
        )
    path, *others = image_files(path)
    for other in others:
        refuse_missing(other)
    with reading(path, "a NIfTI image"):
        image = nib.load(path, **options)
        shape = image.shape
    limits.refuse_above(limits.GRID_VOXELS, prod(map(int, shape[:3])), path, "voxels", "Resample it more coarsely.")
    limits.refuse_above(limits.IMAGE_VALUES, prod(map(int, shape)), path, "values", "Give one file per trial.")
    with reading(path, "a NIfTI image"):
        refuse_truncated_image(image)
    if dimensions == 3 and volume_count(image) > 1:
        raise InputError(f"{path} holds {volume_count(image)} volumes where one is expected. Give a 3D image.")
    # AFNI puts a bucket's volumes along the fifth axis.
    if dimensions == 4 and (len(shape) < 4 or volume_count(image) != max(shape[3:])):
        raise InputError(f"{path} has {len(shape)} dimensions. Give a 4D image, or list 3D ones in a `file` column.")
    return image


def refuse_truncated_image(image: Any) -> None:
    values = image.dataobj
    if isinstance(values, ArrayProxy):
        size = prod(map(int, values.shape)) * values.dtype.itemsize
        refuse_truncated(image.file_map["image"].filename, values.offset + size)


def volume_count(image: Any) -> int:
    return int(np.prod(image.shape[3:]))


def read_volume(path: PathLike) -> tuple[Array, Grid]:
    image = open_image(path, 3)
    grid = Grid.of(image)
    with reading(image_files(path)[0], "a NIfTI image"):
        return image.get_fdata(dtype=np.float32).reshape(grid.shape), grid


def is_simulated(image: Any) -> bool:
    return isinstance(image.header, nib.AnalyzeHeader) and SIMULATED in image.header["descrip"].item()
