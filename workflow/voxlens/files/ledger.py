"""Know which files voxlens wrote, and from what. Each has a record in a hidden folder beside it."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from voxlens.errors import InputError
from voxlens.files import storage
from voxlens.seeds import digest
from voxlens.types import Facts, PathLike

RECORDS = ".voxlens"
LOG_TITLE = "A log of voxlens."
LOG_ONLY = "VOXLENS_LOG_ONLY"  # In the environment, this keeps jobs off the terminal.
_FINISHED = re.compile(rb"^Finished in [\d.]+ s, with [\d.]+ s of processor time", re.MULTILINE)
_SAMPLED_BYTES = 1_000_000


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(recipe: str, inputs: Iterable[str]) -> str:
    """Stand for all that decides a job's output, given the hash of its options and code, and its inputs' prints."""
    return digest(recipe, list(inputs))[:32]


def fingerprint_of(path: str) -> str:
    """Return the fingerprint of the job that wrote a file. A user's file has none, and stands for itself."""
    return _record_of(path).get("fingerprint", path)


@contextmanager
def recording(job_fingerprint: str, scratch: Path) -> Iterator[None]:
    """Record each file written outside `scratch` just before it takes its name, so that a kill leaves none unknown."""

    def record(partial: Path, path: Path) -> None:
        if path.is_relative_to(scratch) or path.parent.name == RECORDS:
            return
        if os.path.lexists(path) and not _is_as_recorded(path):
            raise InputError(in_the_way(path))
        path.unlink(missing_ok=True)
        with storage.atomic(_record_path(path)) as file:
            facts = {"fingerprint": job_fingerprint, "content": _content(partial)}
            file.write_text(json.dumps({"format_version": storage.FORMAT_VERSION} | facts))

    storage.WITNESSES.append(record)
    try:
        yield
    finally:
        storage.WITNESSES.remove(record)


def in_the_way(path: PathLike) -> str:
    cause = "was changed after voxlens wrote it" if _record_of(path) else "is not known as a result of voxlens"
    return f"{path} {cause}, and lies where this study writes. Move or delete it, or change `output`."


def _record_path(path: PathLike) -> Path:
    return Path(path).parent / RECORDS / f"{Path(path).name}.fingerprint"


def _record_of(path: PathLike) -> Facts:
    try:
        return json.loads(_record_path(path).read_bytes())
    except (OSError, ValueError):
        return {}


def _content(path: Path) -> str:
    """Identify a file's bytes. Arrays can be gigabytes, and nobody edits them, so their size and ends will do."""
    if path.suffix not in (".npz", ".h5", ".safetensors"):
        return checksum(path)
    with path.open("rb") as file:
        start, size = file.read(_SAMPLED_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(size - _SAMPLED_BYTES, len(start)))
        return f"{size}:{hashlib.sha256(start + file.read()).hexdigest()}"


def _is_as_recorded(path: Path) -> bool:
    record = _record_of(path)
    return bool(record) and path.is_file() and record.get("content") == _content(path)


class OutputFolder:
    """Tells voxlens's files from the user's. Without a record, the manifest or the file itself must vouch for it."""

    def __init__(self, root: PathLike) -> None:
        self.root = Path(root)

    @cached_property
    def manifest(self) -> dict[Path, str]:
        """Return the checksums that the manifest lists, or none if the file of that name is not one of ours."""
        try:
            header, *rows = (self.root / "manifest.tsv").read_text(encoding="utf-8").splitlines()
            listed = {self.root / name: value for name, value in (row.split("\t") for row in rows)}
        except (OSError, ValueError):
            return {}
        return listed if header == "file\tsha256" and self.root / "report.html" in listed else {}

    def write_manifest(self, path: PathLike, results: Iterable[PathLike]) -> None:
        rows = [(file.relative_to(self.root).as_posix(), checksum(file)) for file in sorted(map(Path, results))]
        storage.save_table(path, pd.DataFrame(rows, columns=["file", "sha256"]))

    def is_ours(self, path: PathLike, log: PathLike | None = None) -> bool:
        """Did voxlens write this file as it is? A simulated or downloaded one is known by its job's `log`."""
        path = Path(path)
        if not path.is_file():
            return False
        if _record_of(path):
            return _is_as_recorded(path)
        if path == self.root / "manifest.tsv":
            return bool(self.manifest)
        if path in self.manifest:
            return self.manifest[path] == checksum(path)
        if path.is_relative_to(self.root / "intermediate") and has_format_version(path):
            return True
        return bool(log and path.is_relative_to(self.root) and _FINISHED.search(_text(Path(log))))

    def own_files(self, folder: PathLike) -> list[Path]:
        return [path for path in sorted(Path(folder).glob("[!.]*")) if self.is_ours(path)]

    def clear(self, folder: PathLike) -> None:
        """Delete voxlens's own files from a folder, and leave all others."""
        for path in self.own_files(folder):
            path.unlink()
            _record_path(path).unlink(missing_ok=True)


def is_log(path: PathLike) -> bool:
    """Is this a job's log? One without the title shows it by how the job ended."""
    text = _text(Path(path))
    ended = _FINISHED.search(text) or b'adapter.py", line' in text
    return Path(path).is_file() and bool(not text or text.startswith(LOG_TITLE.encode()) or ended)


def _text(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def has_format_version(path: Path) -> bool:
    with suppress(Exception):  # Whatever cannot be read so is somebody else's.
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                return "format_version" in file.attrs
        if path.suffix == ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                return "format_version" in arrays
        return {"format_version", "versions"} <= json.loads(path.read_bytes()).keys()
    return False
