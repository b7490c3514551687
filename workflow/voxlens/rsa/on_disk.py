"""One person's searchlights whose patterns lie on disk, so that a group of any size fits in memory."""

from dataclasses import replace
from tempfile import TemporaryFile

import numpy as np

from voxlens.files.large import release
from voxlens.rsa.searchlight import Searchlight
from voxlens.types import Array


class RowsOnDisk:
    """Gives the same rows as the searchlight, from just the voxels that each block of centres needs."""

    def __init__(self, searchlight: Searchlight) -> None:
        patterns, self._count = searchlight.patterns, len(searchlight.patterns.means)
        self._outline = patterns.at(np.arange(0))
        self._distance, self._min_voxels = searchlight.distance, searchlight.min_voxels
        needed = [patterns.means, patterns.cells] if searchlight.between_runs else [patterns.means]
        self._voxels, self._members = _on_disk(np.vstack(needed).T), _on_disk(searchlight.members)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, centres: slice, /) -> Array:
        members = np.array(self._members[centres])
        used = np.unique(members[members >= 0])
        means, cells = np.split(np.asarray(self._voxels[used]).T, [self._count])
        release(self._members)
        release(self._voxels)
        local = np.where(members < 0, -1, np.searchsorted(used, members))
        patterns = replace(self._outline, means=means, cells=cells)
        return Searchlight(patterns, local, self._distance, self._min_voxels)[:]


def _on_disk(values: Array) -> Array:
    with TemporaryFile() as file:
        file.write(np.ascontiguousarray(values).data)
        file.flush()
        return np.memmap(file, values.dtype, "r", shape=values.shape)
