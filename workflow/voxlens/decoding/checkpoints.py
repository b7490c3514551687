"""Keep a training job's progress on disk, so that a killed job resumes."""

import time
from contextlib import suppress
from pathlib import Path

from voxlens.files.ledger import has_format_version
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.seeds import digest
from voxlens.types import Array, Facts, PathLike


class Checkpoints:
    """A folder of one job's saved states. `key` stands for its data, settings and code; others are stale."""

    def __init__(self, folder: PathLike | None = None, key: str = "", seconds: float = 60) -> None:
        self.folder, self.key, self.seconds = folder and Path(folder), key, seconds
        self._saved, self._inner = time.monotonic(), list[Checkpoints]()

    def of(self, *names: str) -> "Checkpoints":
        """Return those of one of the job's cross-validations, which are cleared with these."""
        self._inner.append(Checkpoints(self.folder and self.folder / digest(*names)[:12], self.key, self.seconds))
        return self._inner[-1]

    def load(self, name: str) -> tuple[Facts, dict[str, Array]] | None:
        if not self.folder or not (path := self.folder / f"{name}.npz").exists():
            return None
        facts, arrays = load_arrays(path)
        return (facts, arrays) if facts.pop("key") == self.key else None

    def due(self) -> bool:
        return bool(self.folder) and time.monotonic() - self._saved >= self.seconds

    def save(self, name: str, facts: Facts, **arrays: Array) -> None:
        if self.folder:
            save_arrays(self.folder / f"{name}.npz", facts | {"key": self.key}, **arrays)
            self._saved = time.monotonic()

    def clear(self) -> None:
        for inner in self._inner:
            inner.clear()
        if not self.folder:
            return
        for path in self.folder.glob("*.npz"):
            if path.name.startswith(".partial-") or has_format_version(path):
                path.unlink()
        with suppress(OSError):  # It is absent, or holds a file of the user's.
            self.folder.rmdir()
