"""Results on the cortex, in the kind of file that their data came in."""

from dataclasses import dataclass
from typing import Any

import nibabel as nib

from voxlens.files.storage import atomic
from voxlens.spaces.cifti import cifti_bytes
from voxlens.spaces.grayordinates import Grayordinates
from voxlens.spaces.hemisphere_files import hemisphere_image
from voxlens.spaces.hemispheres import CIFTI, map_files
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class SurfaceMaps:
    values: Array  # (maps, places)
    places: Grayordinates
    listed: Array  # Marks the places that a CIFTI file gets a row for.
    suffix: str
    names: list[str]
    simulated: bool

    def _cifti(self) -> bytes:
        return cifti_bytes(self.values, self.places, self.listed, self.names, self.simulated)

    def _hemispheres(self) -> list[Any]:
        return [
            hemisphere_image(self.values[:, vertices], side, self.suffix, self.names, self.simulated)
            for side, vertices in enumerate(self.places.hemispheres)
        ]

    def image(self) -> Any:
        """Return a CIFTI image, or the images of the hemispheres under L and R."""
        return (
            nib.Cifti2Image.from_bytes(self._cifti()) if self.suffix == CIFTI else dict(zip("LR", self._hemispheres()))
        )

    def write(self, path: PathLike) -> None:
        if self.suffix == CIFTI:
            with atomic(path) as partial:
                partial.write_bytes(self._cifti())
            return
        for file, image in zip(map_files(path), self._hemispheres(), strict=True):
            with atomic(file) as partial:
                nib.save(image, partial)
