"""What the workflow asks of a model that looks at images."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field

from voxlens.costs import Cost
from voxlens.errors import InputError
from voxlens.models.features import Extractor
from voxlens.models.images import Picture
from voxlens.models.model import Compared, Model
from voxlens.options import File, planning
from voxlens.types import Array

Dictionary = dict[str, Array]


class ImageModel(Compared, Model):
    family: ClassVar[str] = "vision"  # Names the environment that runs it.

    @abstractmethod
    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        """Return a function from an image to its features."""

    @property
    def download(self) -> str | None:
        """Name the published weights that must be fetched first, if any."""
        return None

    def with_download(self, path: str) -> Self:
        return self

    def fetched(self, path: str) -> Self:
        """Outside a study, fetch any such weights to this path, and return the model that reads them."""
        return self

    @planning
    def cost(self, images: int, learning: bool = False) -> Cost:
        return Cost(50, 0.025 * images, per_thread=20)


class DictionaryModel(ImageModel):
    """An image model that first learns from other photographs. Its `Later` options leave the dictionary as it is."""

    dictionary_images: File | None = None
    """A folder of photographs, none of them a stimulus, to learn the dictionary from. A study needs it."""
    dictionary_seed: int = Field(default=0, ge=0)
    """Another value draws another dictionary."""

    @property
    def learns(self) -> bool:
        return True

    @abstractmethod
    def learn(self, images: Sequence[Picture], seed: int, threads: int | None = None) -> Dictionary:
        """Return the arrays that `extractor` needs."""

    @planning
    def check(self) -> None:
        if self.learns and not self.dictionary_images:
            raise InputError("`dictionary_images` must name a folder of other photographs.")
