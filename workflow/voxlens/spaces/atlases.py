"""An image of region numbers, with their names."""

from dataclasses import dataclass

import numpy as np
import scipy

from voxlens.errors import InputError, listing
from voxlens.spaces.label_images import USE_ORIGINAL
from voxlens.spaces.label_tables import read_region_names, refuse_shift
from voxlens.spaces.space import Space
from voxlens.types import Array, PathLike

Regions = dict[str, Array]  # Each region's features, by its name.


@dataclass(frozen=True, eq=False)
class Atlas:
    regions: Regions
    unlisted: int  # How many of the image's values the table does not name.


def read_atlas(image: PathLike, labels: PathLike, space: Space) -> Atlas:
    """Find an atlas's regions among a space's features. Rows of the table that share a name form one region."""
    found, listed = space.read_labels(image), read_region_names(labels)
    if lost := listed.keys() & found.blurred_away:
        raise InputError(f"{image} was interpolated, which blurred region {listing(sorted(lost))} away. {USE_ORIGINAL}")
    refuse_shift(listed, found.present, labels, image)
    names = {index: name for index, name in listed.items() if index}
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


def region_members(regions: Regions) -> Array:
    """Lay regions out as searchlights are: (regions, features), padded with -1."""
    members = np.full((len(regions), max(1, *map(len, regions.values()))), -1, np.int32)
    for row, features in zip(members, regions.values()):
        row[: len(features)] = features
    return members
