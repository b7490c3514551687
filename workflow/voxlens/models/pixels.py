"""Grey levels on a coarse grid: the simplest low-level control."""

from typing import Literal

from pydantic import Field

from voxlens.models.features import Extractor, Features
from voxlens.models.image_model import Dictionary, ImageModel
from voxlens.models.images import read_grey, resize
from voxlens.options import planning


class PixelsModel(ImageModel):
    kind: Literal["pixels"] = "pixels"
    size: int = Field(default=64, ge=2, le=1024)
    """Images are resized to this square."""

    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        return lambda picture: Features(resize(read_grey(picture), self.size, self.size))

    @planning
    def describe(self) -> str:
        return f"grey levels at {self.size} × {self.size} pixels"
