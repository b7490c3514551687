"""An analysis's regions within a study: their files, their number and their checks."""

from collections.abc import Iterable
from functools import cached_property

from voxlens.caching import cached
from voxlens.errors import Problems, listing
from voxlens.results.maps import RegionFiles
from voxlens.spaces.label_tables import read_region_names
from voxlens.spaces.places import Places
from voxlens.spaces.unplaced import refuse_positional
from voxlens.study.datasets import ResponseData
from voxlens.study.demo import PLANTED_VOXELS


class RegionPlan:
    def __init__(self, places: Places, data: ResponseData, subjects: Iterable[str]) -> None:
        self.places, self.data, self.subjects = places, data, list(subjects)
        self.are_named = bool(places.region_images)
        self.are_shared = all("{subject}" not in path for path in places.files())
        self.are_simulated = any(map(data.setting.is_simulated, places.region_images))

    @cached
    def files(self, subject: str) -> RegionFiles:
        places = self.places.places_of(subject)
        return RegionFiles(places=places, files=places.files())

    @cached_property
    def count(self) -> int:
        """Count them from the atlas's table where it has one, without reading any image."""
        places = self.files(self.subjects[0]).places
        if places.atlas and (not places.atlas_labels or places.atlas_hemispheres == "separate"):
            return len(self.sizes(self.subjects[0]))
        labels = places.atlas_labels
        listed = len(read_region_names(labels)) if labels and not self.are_simulated else 0
        return max(len(self.places.regions) + listed, 1)

    @cached
    def sizes(self, subject: str) -> dict[str, int]:
        files = self.files(subject)
        self.data.setting.refuse_among_results(*files.files)
        return {name: len(found) for name, found in files.read(self.data.outline(subject).space).regions.items()}

    def voxels(self, subject: str) -> list[int]:
        """List the sizes of the regions that a subject has, for costing."""
        if not self.are_named:
            return [self.data.size(subject).voxels]
        if self.are_simulated or self.data.is_simulated:
            return list(PLANTED_VOXELS)
        return list(filter(None, self.sizes(subject).values()))

    def check(self, problems: Problems, for_all: bool = False) -> None:
        """`for_all` says that one decoder serves all subjects, who must then each have every mask."""
        found: dict[str, dict[str, int]] = {}
        for subject in self.subjects if self.are_named and not self.are_simulated else []:
            with problems.noting():
                found |= {subject: self.sizes(subject)} if self.data.readable([subject]) else {}
        for path in self.places.shared_images if found else []:
            with problems.noting():
                refuse_positional(path, [self.data.outline(subject).space for subject in found])
        for name, path in self.places.regions.items() if found else []:
            lacking = [subject for subject, sizes in found.items() if not sizes[name]]
            noun = self.data.outline(next(iter(found))).space.noun.one
            if len(lacking) == len(found):
                problems.add(f"No subject has a {noun} with data in {path}. Correct or remove the region.")
            elif lacking and for_all:
                problems.add(
                    f"Subject {listing(lacking)} has no {noun} with data in {path}, and a split across subjects needs "
                    "everybody's. Leave them out with `subjects`, or remove the region."
                )
