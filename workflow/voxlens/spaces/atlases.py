"""An image of region numbers, with their names."""

from dataclasses import dataclass

import numpy as np
import scipy

from voxlens.errors import InputError, listing
from voxlens.spaces.label_images import USE_ORIGINAL
from voxlens.spaces.label_tables import is_no_region, read_region_names, refuse_shift
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import named_regions
from voxlens.types import Array, PathLike

Regions = dict[str, Array]  # Each region's features, by its name.


@dataclass(frozen=True, eq=False)
class Atlas:
    regions: Regions
    unlisted: int  # How many of the image's values the table does not name.


def read_atlas(image: PathLike, labels: PathLike | None, space: Space, number: int = 1) -> Atlas:
    """Find an atlas's regions among a space's features. Rows of the table that share a name form one region."""
    if labels is None:
        return Atlas(_own_regions(image, space, number), unlisted=0)
    found = space.read_labels(image, number) if isinstance(space, Surface) else space.read_labels(image)
    listed = read_region_names(labels)
    if lost := listed.keys() & found.blurred_away:
        raise InputError(f"{image} was interpolated, which blurred region {listing(sorted(lost))} away. {USE_ORIGINAL}")
    refuse_shift(listed, found.present, labels, image)
    names = {index: name for index, name in listed.items() if index and not is_no_region(name)}
    # A region that this image lacks keeps its row, unless the table is a general one, as FreeSurfer's is.
    if len(names.keys() - found.present) > len(names.keys() & found.present):
        names = {index: name for index, name in names.items() if index in found.present}
    if not np.isin(found.numbers, list(names)).any():
        raise InputError(f"{image} has no region of {labels} on the data's grid. Give an atlas in the data's space.")

    features_of, nothing = scipy.ndimage.value_indices(found.numbers[space.mask]), np.empty(0, int)
    regions: Regions = {}
    for index, name in names.items():
        (features,) = features_of.get(index, [nothing])
        regions[name] = np.union1d(regions.get(name, nothing), features)
    return Atlas(regions, len(found.present - listed.keys()))


def _own_regions(path: PathLike, space: Space, number: int) -> Regions:
    if not isinstance(space, Surface):
        raise InputError(f"{path} is an atlas of the surface, and the data do not lie on one. Give one in their space.")
    image = space.open(path)
    places = space.places.places_in(image.places)[space.mask]
    regions = {name: np.flatnonzero(np.isin(places, own)) for name, own in named_regions(image, number).items()}
    if not any(map(len, regions.values())):
        raise InputError(f"{path} has no region where the data lie. Give an atlas that covers them.")
    return regions


def by_hemisphere(regions: Regions, space: Space) -> Regions:
    """Cut each region that lies in both hemispheres of the cortex in two."""
    if not isinstance(space, Surface):
        raise InputError("`atlas_hemispheres` is for surface data. Give a volume's atlas a name for each side.")
    sides = np.searchsorted([side.stop for side in space.places.hemispheres], np.flatnonzero(space.mask), "right")
    cut: Regions = {}
    for name, features in regions.items():
        halves = {f"{name}_{letter}": features[sides[features] == side] for side, letter in enumerate("LR")}
        is_bilateral = all(map(len, halves.values())) and sides[features].max() < 2
        cut |= halves if is_bilateral else {name: features}
    return cut


def region_members(regions: Regions) -> Array:
    """Lay regions out as searchlights are: (regions, features), padded with -1."""
    members = np.full((len(regions), max(1, *map(len, regions.values()))), -1, np.int32)
    for row, features in zip(members, regions.values()):
        row[: len(features)] = features
    return members
