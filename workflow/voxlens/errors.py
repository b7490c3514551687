"""Errors that a user can fix, and the means to report many at once."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from math import prod
from pathlib import Path

MOST_COMPRESSION = 1032  # The most that gzip's method can shrink anything by.
_FETCH = "fetch its content with `datalad get`."
# Faults of the machine, which say nothing of the file that was being read.
_SYSTEM_FAULTS = (errno.EACCES, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.ESTALE)


class InputError(ValueError):
    """A fault in the config or an input file. The message names the cause and the fix."""


class Problems:
    """Collects input errors, so that one pass can list them all."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        if message not in self.messages:
            self.messages.append(message)

    @contextmanager
    def noting(self, context: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            for line in str(error).splitlines():
                self.add(f"{context}: {line}" if context else line)

    def raise_all(self) -> None:
        if self.messages:
            raise InputError("\n".join(self.messages))


def refuse_missing(path: str | Path) -> None:
    if Path(path).is_file():
        return
    if Path(path).is_symlink() and not Path(path).exists():
        raise InputError(f"{path} is a link to a missing file. In a DataLad dataset, {_FETCH}")
    slots = " Of braces, only {subject}, {region}, {hemi} and FEAT's {run} are filled in." if "{" in str(path) else ""
    raise InputError(f"{path} is missing. Correct its path in the config; paths start at the working directory.{slots}")


@contextmanager
def reading(path: str | Path, what: str) -> Iterator[None]:
    """Turn a missing file, or whatever a third-party reader raises on a damaged one, into an InputError."""
    refuse_missing(path)
    try:
        if Path(path).stat().st_size < 1000 and Path(path).read_bytes().startswith(b"/annex/objects/"):
            raise InputError(f"{path} only points to its content in a DataLad dataset; {_FETCH}")
        yield
    except InputError:
        raise
    except MemoryError as error:  # NumPy's has the shape that it was asked for.
        if prod(getattr(error, "shape", ())) > MOST_COMPRESSION * Path(path).stat().st_size:
            raise too_short(path) from error
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _SYSTEM_FAULTS:
            raise InputError(f"The system would not let {path} be read: {os.strerror(error.errno)}.") from error
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} cannot be read as {what} ({cause}). Save or copy it again.") from error


def too_short(path: str | Path) -> InputError:
    return InputError(f"{path} holds less than its header claims, so it is cut off or damaged. Save or copy it again.")


def listing(names: Iterable[object], most: int = 6) -> str:
    """Join names for a message, cutting a long list short."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def in_prose(names: Iterable[object], most: int = 1000) -> str:
    """Join names for a sentence, as in 'a, b and c'."""
    texts = [str(name) for name in names]
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: object, known: Iterable[str]) -> str:
    """Point to the nearest known name, or list them."""
    known = list(known)
    if f"{name}#2" in known:  # So read_table names the columns that share a header.
        return "Two columns have that name, apart from letter case. Rename one."
    if nearest := get_close_matches(str(name).lower(), known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listing(known, 20)}." if known else "None is defined."
