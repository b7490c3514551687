"""A task is all that one job is told. The plan builds it, and the job's script reads it back with its types."""

from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict

from voxlens.options import Options
from voxlens.spaces.hemispheres import map_files
from voxlens.stats.division import UNDIVIDED, Division, Joined, Share


class _Input(str):
    pass


class _Given(_Input):
    pass


class _Output(str):
    pass


Input = Annotated[str, AfterValidator(_Input)]  # A file that another job writes.
Given = Annotated[str, AfterValidator(_Given)]  # A file of the user's.
Output = Annotated[str, AfterValidator(_Output)]


class Record(BaseModel):
    """Named values, among which a task finds its files."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)


class Task(Record):
    script: ClassVar[str]
    depends_on_code: ClassVar[bool] = True
    assets: ClassVar[str | None] = None  # A folder of the package whose files count as its code.
    marks_outputs: ClassVar[bool] = True  # Are they listed in the manifest, or marked with the format version?

    def inputs(self, name: str | None = None) -> list[str]:
        """List the files that it reads, or those under one of its names."""
        return _paths(getattr(self, name) if name else self, _Input)

    def given(self) -> list[str]:
        return _paths(self, _Given)

    def outputs(self) -> list[str]:
        return _paths(self, _Output)

    def modules(self) -> list[str]:
        """Name the modules of its options. A reader, model or decoder is loaded by name, and no import shows it."""
        return sorted({type(part).__module__ for part in _parts(self) if isinstance(part, Options)})

    def settings(self) -> object:
        """Return all that it says, except where voxlens keeps its own files, which changes no result."""
        return _without_own_paths(self)


class ShareOf(Record):
    number: int  # From 0.
    of: int
    path: Output


class Divided(Task):
    """Work on every centre of a map. A long one takes a `share` of them, or joins the files of all `shares`."""

    share: ShareOf | None = None
    shares: list[Input] = []

    def outputs(self) -> list[str]:
        return [str(self.share.path)] if self.share else super().outputs()

    def division(self) -> Division:
        if self.share:
            return Share(self.share.number, self.share.of, self.share.path)
        return Joined(self.shares) if self.shares else UNDIVIDED


def listable(files: Iterable[str]) -> list[str]:
    """Snakemake reads braces in a path as a wildcard, so such inputs reach the script only through its task."""
    return [file for file in files if "{" not in file and "}" not in file]


def _parts(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, Record):
        value = vars(value)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)


def _paths(value: object, kind: type[str]) -> list[str]:
    """List the files behind the paths of one kind. One of our maps may be a file for each hemisphere."""
    paths = (part for part in _parts(value) if isinstance(part, kind))
    files = (file for path in paths for file in ([str(path)] if isinstance(path, _Given) else map_files(path)))
    return list(dict.fromkeys(files))


def _without_own_paths(value: object) -> object:
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):  # As pairs, since the order of models and decoders is that of the results.
        return [[name, _without_own_paths(part)] for name, part in value.items()]
    if isinstance(value, list | tuple):
        return [_without_own_paths(part) for part in value]
    return None if type(value) in (_Input, _Output) else value
