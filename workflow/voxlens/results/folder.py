"""A folder of results: which files it holds, and how they were made."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from voxlens.caching import cached
from voxlens.errors import InputError
from voxlens.files.ledger import OutputFolder
from voxlens.files.storage import load_json, load_table, save_json
from voxlens.results.analysis import AnalysisFiles, DataFiles
from voxlens.types import Facts, PathLike

MANIFEST, DESCRIPTION = "manifest.tsv", "intermediate/findings.json"


def description(root: str, data: Mapping[str, DataFiles], analyses: Mapping[str, Sequence[AnalysisFiles]]) -> Facts:
    """Record the files of each dataset, and of the analyses under each section of the config."""
    return {
        "root": root,
        "data": {name: files.model_dump(mode="json") for name, files in data.items()},
        "analyses": {
            section: {files.name: files.model_dump(mode="json") for files in each} for section, each in analyses.items()
        },
    }


class ResultsFolder:
    def __init__(self, root: PathLike, paths: Iterable[PathLike], described: Facts, is_temporary: bool = False) -> None:
        """`paths` start at the root. `described` is what `description` gave, or nothing for older results."""
        self.root, self.paths, self.described = Path(root), list(map(Path, paths)), described
        self.is_temporary = is_temporary
        if is_temporary:
            weakref.finalize(self, shutil.rmtree, self.root, ignore_errors=True)

    @classmethod
    def open(cls, root: PathLike) -> Self:
        root = Path(root).resolve()
        if not (root / MANIFEST).is_file():
            raise InputError(f"{root} has no {MANIFEST}. Give the `output` folder of a study that has run to its end.")
        described = load_json(root / DESCRIPTION) if (root / DESCRIPTION).is_file() else {}
        return cls(root, load_table(root / MANIFEST)["file"], described)

    @property
    def is_described(self) -> bool:
        return "analyses" in self.described

    def analyses(self, section: str) -> list[str]:
        """Name a section's analyses, without the copies that contrasts made of them."""
        names = dict.fromkeys(path.parts[1] for path in self.paths if path.parts[0] == section)
        return [name for name in names if "@" not in name]

    @cached
    def files_of(self, section: str, name: str, kind: type[AnalysisFiles]) -> AnalysisFiles:
        return kind.model_validate(self._about("analyses")[section][name], context=self.moved)

    def data(self, name: str) -> DataFiles:
        return DataFiles.model_validate(self._about("data")[name], context=self.moved)

    def _about(self, part: str) -> Facts:
        if not self.is_described:
            raise InputError(
                f"{self.root} has only tables and maps, as it is older or has lost {DESCRIPTION}. Run its study again."
            )
        return self.described[part]

    def moved(self, path: str) -> str:
        return str(self.root / Path(path).relative_to(self.described["root"]))

    def copy_to(self, path: PathLike) -> None:
        if Path(path).exists():
            raise InputError(f"{path} exists. Choose another name, or remove it.")
        # The folder may hold the user's own files too, and even the copy.
        for file in [*self.paths, *self._intermediate()]:
            (copied := Path(path, file)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.root / file, copied)
        if self.is_described:
            save_json(Path(path, DESCRIPTION), self.described)
        OutputFolder(path).write_manifest(Path(path, MANIFEST), (Path(path, file) for file in self.paths))

    def _intermediate(self) -> list[Path]:
        return [file.relative_to(self.root) for file in self.root.glob("intermediate/**/[!.]*") if file.is_file()]

    def __getstate__(self) -> Facts:
        """A temporary folder ends with its process, so its files go along to another."""
        files = self.root.glob("**/*.*") if self.is_temporary else ()
        contents = {file.relative_to(self.root): file.read_bytes() for file in files if file.is_file()}
        return {"root": self.root, "paths": self.paths, "described": self.described, "contents": contents}

    def __setstate__(self, state: Facts) -> None:
        root = Path(tempfile.mkdtemp(prefix="voxlens-")) if state["contents"] else state["root"]
        for file, content in state["contents"].items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(content)
        ResultsFolder.__init__(self, root, state["paths"], state["described"], bool(state["contents"]))
