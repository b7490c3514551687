"""Find a dataset's subjects from its paths, and read what a participants table says of them."""

import glob
import re
from collections.abc import Sequence

from natsort import natsorted

from voxlens.errors import InputError, listing, suggestion
from voxlens.files.tables import BLANK, column_name, read_table
from voxlens.types import PathLike

_IDENTIFIERS = ("participant_id", "subject", "participant", "subject_id", "id")


def find_subjects(path: str) -> list[str]:
    """Return the names that make a path with {subject} lead to something, or to a folder if it ends in a slash."""
    if "{subject}" not in path:
        raise InputError(f"`subjects: all` needs {{subject}} in {path}. Put it there, or list the subjects.")
    first, *others = parts = path.split("{subject}")
    pattern = re.compile(re.escape(first) + r"([^/]+)" + r"(?:\1)".join(map(re.escape, others)))
    paths = glob.glob("*".join(map(glob.escape, parts)))  # noqa: PTH207
    if not (names := {match[1] for match in map(pattern.fullmatch, paths) if match}):
        raise InputError(f"`subjects: all` finds nothing at {path}. Correct it; paths start at the working directory.")
    return natsorted(names)


def participants_column(path: PathLike, column: str, subjects: Sequence[str]) -> dict[str, str]:
    """Return each subject's entry in a column, leaving out those whose entry is blank."""
    table, column = read_table(path), column_name(column)
    if column not in table:
        raise InputError(f"{path} has no column '{column}'. {suggestion(column, table)}")
    if not (identifier := next((name for name in _IDENTIFIERS if name in table), None)):
        raise InputError(f"{path} has no column participant_id or subject. Add one.")
    keys = table[identifier].map(_key)
    if len(twice := table[identifier][keys.duplicated()]):
        raise InputError(f"{path} lists {listing(twice)} twice. Keep one row for each subject.")
    entries = dict(zip(keys, table[column]))
    if missing := [subject for subject in subjects if _key(subject) not in entries]:
        raise InputError(f"{path} has no row for subject {listing(missing)}. Add it.")
    return {subject: entry for subject in subjects if (entry := entries[_key(subject)]) not in (*BLANK, "NA")}


def _key(name: str) -> str:
    """Spell sub-01, 01 and a spreadsheet's 1 alike."""
    return name.casefold().removeprefix("sub-").lstrip("0")
