"""The regions that an analysis answers for: named masks, an atlas, or both."""

from typing import Annotated, Literal, Self

import numpy as np
from natsort import natsorted
from pydantic import AfterValidator, Field, model_validator

from voxlens.errors import InputError, listing
from voxlens.files.names import refuse_case_twins
from voxlens.options import Count, File, Options
from voxlens.spaces.atlases import Atlas, by_hemisphere, read_atlas
from voxlens.spaces.hemispheres import names_its_regions
from voxlens.spaces.nifti import input_files
from voxlens.spaces.space import Space

WHOLE = "whole"  # The one region of an analysis that names none.
_SLOT = "{subject}"


def _by_name(masks: dict[str, str]) -> dict[str, str]:
    refuse_case_twins(masks, "it")
    if empty := [name for name, path in masks.items() if not path]:
        raise InputError(f"region {listing(empty)} has no file. Give its mask.")
    return dict(natsorted(masks.items()))


class Places(Options):
    regions: Annotated[dict[str, File], AfterValidator(_by_name)] = Field(default={})
    """Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap."""
    atlas: File | None = None
    """An image of region numbers in the data's space. It may contain `{subject}` and, on the surface, `{hemi}`."""
    atlas_labels: File | None = None
    """A table of regions' `index` and `name`, or the one that the atlas ships with. An `.annot`, `.label.gii` or
    `.dlabel.nii` atlas needs none."""
    atlas_map: Count = 1
    """Which map of a surface atlas to use, if it holds several."""
    atlas_hemispheres: Literal["joined", "separate"] = "joined"
    """Whether a name that a surface atlas has in both hemispheres is one region, or two that end in `_L` and `_R`."""

    @model_validator(mode="after")
    def _an_atlas_has_labels(self) -> Self:
        if bool(self.atlas) != bool(self.atlas_labels) and not names_its_regions(self.atlas or ""):
            raise InputError("give `atlas` and `atlas_labels` together.")
        return self

    @property
    def region_images(self) -> list[str]:
        return [*self.regions.values(), *([self.atlas] if self.atlas else [])]

    @property
    def shared_images(self) -> list[str]:
        """List those that are one file for all subjects."""
        return [path for path in self.region_images if _SLOT not in path]

    def places_of(self, subject: str) -> "Places":
        """Return just the places, with a subject's name filled in."""
        return Places(
            regions={name: path.replace(_SLOT, subject) for name, path in self.regions.items()},
            atlas=self.atlas and self.atlas.replace(_SLOT, subject),
            atlas_labels=self.atlas_labels and self.atlas_labels.replace(_SLOT, subject),
            atlas_map=self.atlas_map,
            atlas_hemispheres=self.atlas_hemispheres,
        )

    def files(self) -> list[str]:
        labels = [self.atlas_labels] if self.atlas_labels else []
        return input_files(*self.region_images, *labels)

    def read(self, space: Space) -> Atlas:
        """Find each region among a space's features."""
        if not self.region_images:
            return Atlas({WHOLE: np.arange(space.size)}, unlisted=0)
        masks = {name: np.flatnonzero(space.read_mask(path)) for name, path in self.regions.items()}
        if not self.atlas:
            return Atlas(masks, unlisted=0)
        atlas = read_atlas(self.atlas, self.atlas_labels, space, self.atlas_map)
        named = by_hemisphere(atlas.regions, space) if self.atlas_hemispheres == "separate" else atlas.regions
        if twice := sorted(masks.keys() & named.keys()):
            source = self.atlas_labels or self.atlas
            raise InputError(f"{source} and `regions` both name {listing(twice)}. Rename the mask.")
        return Atlas(masks | named, atlas.unlisted)
