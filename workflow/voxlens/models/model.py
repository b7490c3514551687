"""What the workflow asks of any model."""

from abc import abstractmethod
from typing import Literal

from voxlens.options import Later, Options, planning


class Model(Options):
    kind: str

    @abstractmethod
    def describe(self) -> str:
        """Return the model's phrase in the methods text."""

    @planning
    def describe_features(self) -> str:
        """Return its phrase as an encoding model."""
        return self.describe()

    @planning
    def files(self) -> list[str]:
        """List the user's files that the model reads, besides images."""
        return []

    @planning
    def check(self) -> None:
        """Refuse options that are valid by themselves, but with which a study cannot run."""


class Compared(Options):
    """A model whose RDM compares features."""

    distance: Later[Literal["correlation", "euclidean"]] = "correlation"
    """Between stimuli: 1 − r, or squared Euclidean."""
