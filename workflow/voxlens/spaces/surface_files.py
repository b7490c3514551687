"""Open any file of values on the cortex, and read the regions that it names."""

from collections.abc import Iterator

import numpy as np

from voxlens.errors import InputError
from voxlens.spaces.cifti import open_cifti
from voxlens.spaces.hemisphere_files import open_hemispheres
from voxlens.spaces.hemispheres import HEMI, both_sides, is_cifti, is_gifti, is_mgh, names_its_regions
from voxlens.spaces.label_images import is_probability, without_negative_codes
from voxlens.spaces.label_tables import is_background
from voxlens.spaces.surface_image import Names, SurfaceImage
from voxlens.types import Array, PathLike


def open_surface(path: PathLike, vertices: tuple[int, int] = (0, 0)) -> SurfaceImage:
    """Open a CIFTI file, the two files that {hemi} stands for, or one hemisphere's."""
    return open_cifti(str(path)) if is_cifti(path) else open_hemispheres(str(path), both_sides(path), vertices)


def open_responses(path: PathLike) -> SurfaceImage:
    if is_cifti(path) and HEMI in str(path):
        raise InputError(f"{path} has {HEMI}, but a CIFTI file holds both hemispheres. Name the one file.")
    if not (is_cifti(path) or is_gifti(path) or is_mgh(path)):
        raise InputError(
            f"{path} is not named like surface data. Give a .func.gii, .mgz, .dtseries.nii or .dscalar.nii."
        )
    if not is_cifti(path) and HEMI not in str(path):
        raise InputError(f"{path} is one hemisphere. Write {HEMI} in its path, where the two files have L and R.")
    return open_surface(path)


def one_map(image: SurfaceImage, number: int | None = None) -> Array:
    """Return the file's only map, or one that is numbered from 1, at all its places. NaN marks those without a row."""
    if number is None and image.count > 1:
        raise InputError(f"{image.source} holds {image.count} maps where one is expected. Give a file of one.")
    if number and number > image.count:
        raise InputError(f"{image.source} has no map {number}, only {image.count}. Correct `atlas_map`.")
    values = np.full(len(image.places), np.nan, np.float32)
    for rows, block in image.blocks():
        values[image.rows[rows]] = block[(number or 1) - 1]
    return values


def marked(image: SurfaceImage) -> Array:
    """Mark a mask's places: all that is not zero, but for negative codes, low probabilities and labels of no region."""
    values = one_map(image)
    if not names_its_regions(image.source):
        values = without_negative_codes(np.nan_to_num(values))
        return values >= 0.5 if is_probability(values) else values != 0
    marks = values >= (0 if image.source.lower().endswith(".annot") else 1)  # There, 0 is a label like any other.
    for part, table in _tables(image, 1):
        marks[part] &= ~np.isin(values[part], [key for key, name in table.items() if name and is_background(name)])
    return marks


def _tables(image: SurfaceImage, number: int) -> Iterator[tuple[slice, Names]]:
    tables = image.names(number - 1)
    return zip(image.places.hemispheres if len(tables) == 2 else [slice(0, None)], tables)


def named_regions(image: SurfaceImage, number: int = 1) -> dict[str, Array]:
    """Return the places of each region that a map holds. Numbers that share a name form one region."""
    numbers = one_map(image, number)
    regions: dict[str, Array] = {}
    for part, table in _tables(image, number):
        for key, name in sorted(table.items()):
            name = (name or "").strip() or str(key)
            places = np.flatnonzero(numbers[part] == key) + part.start
            if key >= 0 and len(places) and not is_background(name):
                regions[name] = np.union1d(regions.get(name, places), places)
    if not regions:
        raise InputError(f"{image.source} names no region. Give a table of their names as `atlas_labels`.")
    return regions
