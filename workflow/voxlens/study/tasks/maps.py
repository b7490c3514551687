"""Maps that one job wrote and another reads."""

from dataclasses import replace

from voxlens.files.storage import load_arrays
from voxlens.spaces.loading import read_map, stored_space
from voxlens.spaces.maps import Map
from voxlens.study.tasks.task import Input, Record


class StoredMaps(Record):
    maps: dict[str, Input]
    surface: Input | None = None  # The dataset that they lie on, if a surface. Their own files hold no mesh.

    def load(self, name: str) -> Map:
        if not self.surface:
            return read_map(self.maps[name])
        facts, arrays = load_arrays(self.surface, skipping="responses")
        found = read_map(self.maps[name], stored_space(arrays))
        return replace(found, simulated=found.simulated or facts["simulated"])  # An MGH file cannot say so.
