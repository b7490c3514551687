"""Find a reader, model or decoder by the name that a config gives it."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar

from voxlens.errors import InputError, suggestion
from voxlens.options import Options, as_mapping

Kind = TypeVar("Kind", bound=Options)


class Registry(Generic[Kind]):
    """Classes, each as `module:Class`. One is imported only when it is asked for, so a job loads no others."""

    def __init__(self, key: str, homes: Mapping[str, str]) -> None:
        self.key, self.homes = key, dict(homes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.homes)

    def __getitem__(self, name: str) -> type[Kind]:
        return resolve_name(self.homes[name])

    def kind_of(self, given: object, where: str) -> type[Kind]:
        """Return the class that an entry names."""
        entry = as_mapping(given, where)
        if (name := str(entry.get(self.key, "")).strip().lower()) in self.homes:
            return self[name]
        cause = f"{self.key} '{entry[self.key]}' is unknown" if self.key in entry else f"`{self.key}` is missing"
        raise InputError(f"{where}: {cause}. {suggestion(name, self)}")

    def of(self, given: object, where: str) -> Kind:
        return self.kind_of(given, where).of(given, where)

    def restore(self, value: object) -> object:
        """Turn dumped options back into their class, and pass an object as it is."""
        return self.of(value, self.key) if isinstance(value, dict) else value
