"""Write voxlens's own files so that none is ever seen half-written, and read them back."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voxlens.errors import InputError, reading
from voxlens.files.large import HELD_BYTES, append_to_npz, mapped_from_npz
from voxlens.types import Array, Facts, PathLike

FORMAT_VERSION = 1
WITNESSES: list[Callable[[Path, Path], None]] = []  # Each sees a complete file, and the name that it is about to take.
_ABOUT = ("format_version", "versions", "facts")
_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![+-]?\d*\.?\d+$)")
_ESCAPED = re.compile(r"^'(?=[=+\-@\t\r])")
_LIBRARIES = (
    "voxlens",
    "numpy",
    "scipy",
    "numba",
    "nibabel",
    "nilearn",
    "sklearn",
    "cv2",
    "keras",
    "tensorflow",
    "jax",
)


def versions() -> dict[str, str]:
    """Return the versions of the numerical libraries that this process has loaded."""
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in (*_LIBRARIES, "torch", "timm")}
    return {"python": sys.version.split()[0]} | {name: str(version) for name, version in loaded.items() if version}


def stored_versions(path: PathLike) -> dict[str, str]:
    """Return the versions that wrote an NPZ or JSON file."""
    if Path(path).suffix == ".json":
        return json.loads(Path(path).read_bytes())["versions"]
    with np.load(path, allow_pickle=False) as file:
        return json.loads(str(file["versions"]))


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a hidden sibling path that takes the final name only once it is complete and on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # A network file system may report a full disk only now.
        for witness in WITNESSES:
            witness(partial, path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save_arrays(path: PathLike, facts: Facts | None = None, /, **arrays: Any) -> None:
    """Write arrays, and any JSON-like facts about them, to an NPZ file."""
    arrays |= {"versions": json.dumps(versions()), "facts": json.dumps(facts or {})}
    large = {
        name: arrays.pop(name) for name, values in list(arrays.items()) if getattr(values, "nbytes", 0) > HELD_BYTES
    }
    with atomic(path) as partial:
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
        for name, values in large.items():
            append_to_npz(partial, name, values)


def load_arrays(
    path: PathLike, skipping: str | None = None, mapping: str | None = None
) -> tuple[Facts, dict[str, Array]]:
    """Return the facts and the arrays, but for any whose names start with `skipping`. `mapping` stays on disk."""
    with reading(path, "a voxlens file"), np.load(path, allow_pickle=False) as file:
        names = [name for name in file if name in _ABOUT or skipping is None or not name.startswith(skipping)]
        arrays = {name: mapped_from_npz(path, name) if name == mapping else file[name] for name in names}
        _check_version(path, int(arrays.pop("format_version")))
        del arrays["versions"]
        return json.loads(str(arrays.pop("facts"))), arrays


def save_json(path: PathLike, facts: Facts) -> None:
    with atomic(path) as partial:
        about = {"format_version": FORMAT_VERSION, "versions": versions()}
        partial.write_text(json.dumps(about | facts, indent=1), encoding="utf-8")


def load_json(path: PathLike) -> Facts:
    facts = json.loads(Path(path).read_text(encoding="utf-8"))
    _check_version(path, facts.pop("format_version"))
    del facts["versions"]
    return facts


def _check_version(path: PathLike, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, newer than this voxlens reads. Upgrade voxlens.")


def save_table(path: PathLike, table: pd.DataFrame, digits: int = 6) -> None:
    """Write a TSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    table = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].map(as_text)
    with atomic(path) as partial:
        table.rename(columns=as_text).to_csv(partial, sep="\t", index=False, na_rep="n/a", float_format=f"%.{digits}g")


def unescape(cell: str) -> str:
    """Undo the apostrophe of save_table."""
    return _ESCAPED.sub("", cell)


def load_table(path: PathLike) -> pd.DataFrame:
    """Read a result table back, keeping names such as 01 or NA as text."""
    names = ["subject", "region", "model", "decoder", "baseline", "run", "stimulus", "true", "predicted", "unit"]
    names += ["first", "second", "rival", "contrast"]
    return pd.read_csv(
        path, sep="\t", keep_default_na=False, na_values=["n/a"], converters=dict.fromkeys(names, unescape)
    )
