"""The files of one subject's regions."""

from voxlens.spaces.atlases import Atlas
from voxlens.spaces.places import Places
from voxlens.spaces.space import Space
from voxlens.study.tasks.task import Given, Record


class RegionFiles(Record):
    places: Places  # One subject's.
    files: list[Given]

    def read(self, space: Space) -> Atlas:
        return self.places.read(space)
