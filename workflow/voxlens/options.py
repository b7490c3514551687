"""Frozen, typed options, read as people write them. An option's docstring is its description in the docs."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from voxlens.errors import InputError
from voxlens.option_errors import explain

Value = TypeVar("Value")
Part = TypeVar("Part", bound="Options")
Method = TypeVar("Method", bound=Callable[..., Any])

NAME = r"^\w[\w.+-]*$"
_PATH, _LATER = "path", "later"


def _tidy_path(text: str) -> str:
    return text and Path(text.replace("\\", "/")).expanduser().as_posix()


def _without_repeats(values: tuple[Value, ...]) -> tuple[Value, ...]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise InputError(f"it lists {value!r} twice. Keep one.")
    return values


Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(pattern=NAME)]
File = Annotated[str, AfterValidator(_tidy_path), WithJsonSchema({"type": "string", "format": "path"}), _PATH]
Distinct = Annotated[tuple[Value, ...], AfterValidator(_without_repeats)]
Later = Annotated[Value, _LATER]  # The first stage ignores such an option, so changing it redoes only what follows.


def planning(method: Method) -> Method:
    """Mark a method that checks, costs or describes a job. It changes no result, so editing it redoes no job."""
    return method


class Options(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True, extra="forbid", frozen=True, strict=True)

    @classmethod
    def of(cls, given: object, where: str = "") -> Self:
        """Read a config's entry, or raise an InputError that names every fault and its place."""
        try:
            return cls.model_validate(as_mapping(given, where))
        except ValidationError as error:
            raise InputError("\n".join(explain(error, cls.model_fields, cls.choices, where))) from None

    def but(self, **changes: object) -> Self:
        """Return a copy with some options changed."""
        return self.of(dict(self) | changes)

    def part(self, kind: type[Part]) -> Part:
        """Return just the options that a base class declares."""
        return kind.model_construct(**{name: value for name, value in self if name in kind.model_fields})

    def first_stage(self) -> Self:
        """Return a copy in which the options marked `Later` have their defaults."""
        return self.model_copy(update={name: type(self).model_fields[name].default for name in self.later_options()})

    @classmethod
    def later_options(cls) -> list[str]:
        return cls._marked(_LATER)

    @classmethod
    def path_options(cls) -> list[str]:
        return cls._marked(_PATH)

    @classmethod
    def takes_list(cls, name: str) -> bool:
        return any(get_origin(kind) is tuple for kind in _alternatives(cls.model_fields[name].annotation))

    @classmethod
    def choices(cls, name: str) -> list[object]:
        """List the fixed values that an option, or an item of it, may take."""
        return _choices(cls.model_fields[name].annotation)

    @classmethod
    def _marked(cls, mark: str) -> list[str]:
        marked = []
        for name, field in cls.model_fields.items():
            nested = [getattr(kind, "__metadata__", ()) for kind in get_args(field.annotation)]
            if any(mark in marks for marks in (field.metadata, *nested)):
                marked.append(name)
        return marked

    @model_validator(mode="before")
    @classmethod
    def _empty_is_missing(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        required = {name for name, field in cls.model_fields.items() if field.is_required()}
        return {name: value for name, value in given.items() if value is not None or name not in required}

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: object, info: ValidationInfo) -> object:
        return _as_meant(value, cls.model_fields[str(info.field_name)].annotation)


def as_mapping(given: object, where: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{where}: expected `key: value` pairs, not {given!r}.")
    return {str(key): value for key, value in (given or {}).items()}


def _alternatives(annotation: Any) -> Iterator[Any]:
    """Yield the plain types that an annotation allows."""
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    else:
        yield annotation


def _choices(annotation: Any) -> list[object]:
    choices: list[object] = []
    for kind in _alternatives(annotation):
        if get_origin(kind) is Literal:
            choices += get_args(kind)
        elif get_origin(kind) is tuple:
            choices += _choices(get_args(kind)[0])
    return choices


def _as_meant(value: Any, annotation: Any) -> object:
    """Take one value for a list of it, a choice in any letter case, and a number however YAML read it."""
    kinds = list(_alternatives(annotation))
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None and NoneType in kinds:
        return None
    if get_origin(kinds[0]) is tuple:
        if not isinstance(value, list | tuple):
            value = [] if value is None else [value]
        return tuple(_as_meant(item, get_args(kinds[0])[0]) for item in value)
    if get_origin(kinds[0]) is dict and isinstance(value, Mapping | None):
        return {key: _as_meant(item, get_args(kinds[0])[1]) for key, item in as_mapping(value, "").items()}
    if kinds == [Any]:
        return value
    if isinstance(value, str):
        value = value.strip()
        for choice in _choices(annotation):
            if str(choice).lower() == value.lower():
                return choice
        if kinds[0] in (int, float) and re.search(r"\d", value):  # YAML reads 1e-3 as text.
            with suppress(ValueError):
                value = float(value)
    if isinstance(value, float) and value.is_integer() and float not in kinds:
        return int(value)
    return value
