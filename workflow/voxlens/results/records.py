"""Named values among which files can be found, since each path has a type that says who writes it."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer, ValidationInfo

from voxlens.spaces.hemispheres import map_files
from voxlens.types import Facts


class InputPath(str):
    pass


class GivenPath(InputPath):
    pass


class OutputPath(str):
    pass


def _as_input(path: str, info: ValidationInfo) -> InputPath:
    """A folder of results may have moved since its paths were stored. The context then says how to follow it."""
    return InputPath(info.context(path) if info.context else path)


Input = Annotated[str, AfterValidator(_as_input)]  # A file that another job writes.
Given = Annotated[str, AfterValidator(GivenPath)]  # A file of the user's.
Output = Annotated[str, AfterValidator(OutputPath)]


class Record(BaseModel):
    """Named values, among which a task finds its files."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)


def parts_of(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, Record):
        value = vars(value)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts_of(part)


def paths_in(value: object, kind: type[str]) -> list[str]:
    """List the files behind the paths of one kind. One of our maps may be a file for each hemisphere."""
    paths = (part for part in parts_of(value) if isinstance(part, kind))
    files = (file for path in paths for file in ([str(path)] if isinstance(path, GivenPath) else map_files(path)))
    return list(dict.fromkeys(files))


def tagged(record: BaseModel) -> Facts:
    """Write a record as JSON's values, with the name of its class."""
    return {"class": f"{type(record).__module__}:{type(record).__name__}", "fields": record.model_dump(mode="json")}


def untagged(value: Any) -> Any:
    """Undo `tagged`, and pass a record as it is."""
    return resolve_name(value["class"]).model_validate(value["fields"]) if isinstance(value, dict) else value


Kind = TypeVar("Kind", bound=BaseModel)
Tagged = Annotated[Kind, PlainSerializer(tagged), BeforeValidator(untagged)]  # A field that may hold any subclass.
