"""Refuse a file whose header claims more than it holds, before any memory or disk is set aside for it."""

import gzip
import os
from pathlib import Path

from nibabel.openers import ImageOpener

from voxlens.errors import MOST_COMPRESSION, too_short
from voxlens.types import PathLike

_GZIP, _OTHER_COMPRESSION = (".gz", ".mgz"), (".bz2", ".zst")
_FOOTER_BYTES = 1 << 20  # The most that a format puts after its values.


def refuse_truncated(path: PathLike, needed: int) -> None:
    """`needed` is where the values end, in bytes of the unpacked file."""
    size, suffix = Path(path).stat().st_size, Path(path).suffix.lower()
    if suffix in _GZIP:
        holds = needed <= MOST_COMPRESSION * size and (_ends_at(path, needed) or _unpacks_to(path, needed))
    elif suffix in _OTHER_COMPRESSION:
        holds = _unpacks_to(path, needed)
    else:
        holds = needed <= size
    if not holds:
        raise too_short(path)


def _ends_at(path: PathLike, needed: int) -> bool:
    """Ask a gzip file's last four bytes, which give its unpacked length unless it was packed in parts."""
    with Path(path).open("rb") as file:
        file.seek(-4, os.SEEK_END)
        return (int.from_bytes(file.read(), "little") - needed) % 2**32 < _FOOTER_BYTES


def _unpacks_to(path: PathLike, needed: int) -> bool:
    try:
        with ImageOpener(str(path)) as file:
            file.seek(needed - 1)
            return bool(file.read(1))
    except (EOFError, gzip.BadGzipFile):
        return False
