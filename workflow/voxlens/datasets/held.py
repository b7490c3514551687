"""Brain data that a Python call holds in memory, as a study's dataset."""

from typing import Any, NamedTuple

import pandas as pd

from voxlens.datasets.reader import Betas, Outline, Reader
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.files.matrices import RDM
from voxlens.files.names import ALL, Wanted
from voxlens.options import File
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.types import Array


class Held(NamedTuple):
    """One subject's responses."""

    values: Array  # (trials, features)
    trials: pd.DataFrame
    space: Space
    simulated: bool


class HeldResponses(Reader):
    format: str = "held"
    path: File = "{subject}"  # No file has this name.
    held: Any  # By subject.

    def survey(self) -> Outline:
        one, source = self.held[self.subjects[0]], "`responses`"
        source += f" of subject {self.subjects[0]}" if len(self.held) > 1 else ""
        return Outline(one.trials, one.space, lambda: Betas(one.values), source, "The list of trials", one.simulated)

    def files(self) -> list[str]:
        return []

    @property
    def _space(self) -> Space:
        return next(iter(self.held.values())).space

    @property
    def is_surface(self) -> bool:
        return isinstance(self._space, Surface)

    @property
    def has_geometry(self) -> bool:
        if isinstance(space := self._space, Surface):
            return bool(space.mesh) or not any(space.places.vertices)
        return isinstance(space, Volume) and not space.grid.is_list

    @property
    def map_suffix(self) -> str:
        if isinstance(space := self._space, Surface):
            return space.suffix
        return ".nii.gz" if isinstance(space, Volume) else ".npy"


class HeldRDMs(RegionRDMs):
    path: File = "{subject}/{region}"
    held: Any  # By subject and region, a function from the wanted stimuli to their RDM.

    def files(self) -> list[str]:
        return []

    def read(self, wanted: Wanted = ALL) -> dict[str, RDM]:
        return {region: self.held[self.subjects[0]][region](wanted) for region in self.regions}

    def stimuli(self) -> list[str]:
        return list(next(iter(self.read().values())).stimuli)
