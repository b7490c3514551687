"""Maps that one job wrote and another reads."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from voxlens.files.storage import load_arrays
from voxlens.results.records import Given, Input, Record
from voxlens.spaces.atlases import Atlas
from voxlens.spaces.loading import read_map, stored_space
from voxlens.spaces.maps import Map
from voxlens.spaces.places import Places
from voxlens.spaces.space import Space
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import Thresholded
from voxlens.types import Facts


class RegionFiles(Record):
    places: Places  # One subject's.
    files: list[Given]

    def read(self, space: Space) -> Atlas:
        return self.places.read(space)


class StoredMaps(Record):
    maps: dict[str, Input]
    surface: Input | None = None  # The dataset that they lie on, if a surface. Their own files hold no mesh.

    def load(self, name: str) -> Map:
        if not self.surface:
            return read_map(self.maps[name])
        facts, arrays = load_arrays(self.surface, skipping="responses")
        found = read_map(self.maps[name], stored_space(arrays))
        return replace(found, simulated=found.simulated or facts["simulated"])  # An MGH file cannot say so.


class TestedMaps(StoredMaps):
    """One unit's maps of effects, with those of their p-values."""

    unit: str
    regions: RegionFiles | None = None  # They name the peaks.

    @abstractmethod
    def thresholded(self, criterion: Criterion) -> Iterator[tuple[Facts, Thresholded]]:
        """Yield each map that tables list, with the columns that name it."""
