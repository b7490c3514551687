"""Whom a contrast compares."""

from typing import NamedTuple

from voxlens.datasets.conditions import comparable
from voxlens.datasets.subjects import participants_column
from voxlens.errors import InputError, listing, suggestion
from voxlens.results.records import Given, Record
from voxlens.study.options import ContrastOptions


class Groups(NamedTuple):
    members: dict[str, bool]  # Of each subject in the two groups, whether they are in the first.
    names: tuple[str, str]

    @property
    def sizes(self) -> list[int]:
        return [list(self.members.values()).count(side) for side in (True, False)]


class People(Record):
    options: ContrastOptions
    subjects: list[str]  # Those who are in all of its analyses.
    participants: Given | None  # If it is between groups.

    def groups(self) -> Groups:
        path, column = str(self.participants), str(self.options.between)
        entries = participants_column(path, column, self.subjects)
        held = {comparable(entry): entry for entry in sorted(entries.values(), key=str.casefold)}
        names = [str(name) for name in self.options.groups] or list(held.values())
        for name in names:
            if comparable(name) not in held:
                raise InputError(f"No subject has the {column} '{name}' in {path}. {suggestion(name, held.values())}")
        if len(names) != 2:
            raise InputError(f"{path} gives the subjects the {column} {listing(names)}. Name two of them as `groups`.")
        first, second = map(comparable, names)
        chosen = {subject: comparable(entry) for subject, entry in entries.items()}
        members = {subject: entry == first for subject, entry in chosen.items() if entry in (first, second)}
        return Groups(members, (held[first], held[second]))
