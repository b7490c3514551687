"""A step holds all that one kind of job is: the files that it reads and writes, its options, its cost and its code."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel

from voxlens.options import planning
from voxlens.results.records import GivenPath, Input, InputPath, Output, OutputPath, Record, parts_of, paths_in
from voxlens.stats.division import UNDIVIDED, Chunk, Division, Joined

FEWER_VOXELS = "Give the dataset a smaller `mask`"


@dataclass(frozen=True)
class Context:
    """What a job has to work with, none of which changes its result."""

    threads: int
    scratch: Path  # It lies beside the log and is no output, or Snakemake would delete it before a retry.
    fingerprint: str


class Step(Record):
    """Its fields are all that a job is told. A subclass's static method `plan` fills them in, and adds the cost."""

    depends_on_code: ClassVar[bool] = True
    assets: ClassVar[str | None] = None  # A folder of the package whose files count as its code.
    marks_outputs: ClassVar[bool] = True  # Are they listed in the manifest, or marked with the format version?

    @abstractmethod
    def run(self, context: Context) -> None: ...

    def inputs(self) -> list[str]:
        return paths_in(self, InputPath)

    def given(self) -> list[str]:
        return paths_in(self, GivenPath)

    def outputs(self) -> list[str]:
        return paths_in(self, OutputPath)

    @planning
    def remedy(self) -> str:
        """Say what a user can do about a job that is too large."""
        return f"{FEWER_VOXELS}."

    @property
    @planning
    def reads_surfaces(self) -> bool:
        """Does it bring in data of the cortical surface? See `provenance.SURFACE_CODE`."""
        return False

    @planning
    def modules(self) -> list[str]:
        """Name its own module and those of its parts. No import shows a reader or a decoder, which is found by name."""
        return sorted({type(part).__module__ for part in parts_of(self) if isinstance(part, BaseModel)})

    @planning
    def settings(self) -> object:
        """Return all that it says, except where voxlens keeps its own files, which changes no result."""
        return _without_own_paths(self)


class ChunkOf(Record):
    number: int  # From 0.
    of: int
    path: Output


class Chunked(Step):
    """Work on every centre of a map. A long one takes a `chunk` of them, or joins the files of all `chunks`."""

    chunk: ChunkOf | None = None
    chunks: Sequence[Input] = ()

    def outputs(self) -> list[str]:
        return [str(self.chunk.path)] if self.chunk else super().outputs()

    def division(self) -> Division:
        if self.chunk:
            return Chunk(self.chunk.number, self.chunk.of, self.chunk.path)
        return Joined(self.chunks) if self.chunks else UNDIVIDED


def _without_own_paths(value: object) -> object:
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):  # As pairs, since the order of models and decoders is that of the results.
        return [[name, _without_own_paths(part)] for name, part in value.items()]
    if isinstance(value, list | tuple):
        return [_without_own_paths(part) for part in value]
    return None if type(value) in (InputPath, OutputPath) else value
