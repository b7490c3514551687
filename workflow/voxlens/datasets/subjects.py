"""Find a dataset's subjects from its paths, and read what a participants table says of them."""

import glob
import re
from collections.abc import Sequence

from natsort import natsorted

from voxlens.errors import InputError, listing, suggestion
from voxlens.files.tables import BLANK, column_name, read_table
from voxlens.types import PathLike

RUN = "{run}"
_IDENTIFIERS = ("participant_id", "subject", "participant", "subject_id", "id")


def find_subjects(path: str) -> list[str]:
    """Return the names that make a path with {subject} lead to something, or to a folder if it ends in a slash."""
    if "{subject}" not in path:
        raise InputError(f"`subjects: all` needs {{subject}} in {path}. Put it there, or list the subjects.")
    if not (names := fillings(path, "{subject}")):
        raise InputError(f"`subjects: all` finds nothing at {path}. Correct it; paths start at the working directory.")
    return names


def fillings(path: str, slot: str) -> list[str]:
    """Return the texts that lead to something when they fill a slot of a path. Any other {run} may be anything."""
    first, *others = parts = path.split(slot)
    pattern = re.escape(first) + r"([^/]+)" + r"(?:\1)".join(map(re.escape, others))
    fits = re.compile(pattern.replace(re.escape(RUN), "[^/]+")).fullmatch
    paths = glob.glob("*".join(map(glob.escape, parts)).replace(RUN, "*"))  # noqa: PTH207
    return natsorted({match[1] for match in map(fits, paths) if match})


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
