"""What one analysis found: its tables and its maps, by the names of their files."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
import pandas as pd

from voxlens.caching import cached
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.results.analysis import AnalysisFiles
from voxlens.results.folder import ResultsFolder
from voxlens.results.units import ALL, AVERAGE, GROUP, is_subject, subject_of, unit_of
from voxlens.spaces.hemispheres import SIDES
from voxlens.spaces.loading import open_maps
from voxlens.types import Facts, PathLike

Files = TypeVar("Files", bound=AnalysisFiles)


class Table:
    """Declares one of a result's tables. It is empty where the analysis wrote no file of that name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result", owner: type | None = None) -> pd.DataFrame:
        return cast(pd.DataFrame, self) if result is None else result.table(self.name)


class Result(Generic[Files]):
    described_by: ClassVar[type[AnalysisFiles]]

    def __init__(self, folder: ResultsFolder, section: str, name: str) -> None:
        """`section` is the key of its kind in a config, and the name of their folder."""
        self.folder, self.section, self.name = folder, section, name
        self.unit: str | None = None  # Set where it is narrowed to one subject.
        self.held: Facts = {}  # What only the Python call that made it knows.

    @property
    def files(self) -> Files:
        """Return how the analysis was run, and where all its files lie."""
        return cast(Files, self.folder.files_of(self.section, self.name, self.described_by))

    @cached_property
    def _paths(self) -> list[Path]:
        """List its files, from the analysis's own folder on."""
        own = Path(self.section, self.name)
        return [path.relative_to(own) for path in self.folder.paths if path.is_relative_to(own)]

    def located(self, path: Path) -> Path:
        return self.folder.root / self.section / self.name / path

    @property
    def table_names(self) -> list[str]:
        return [path.stem for path in self._paths if path.suffix == ".tsv" and len(path.parts) == 1]

    @cached
    def table(self, name: str) -> pd.DataFrame:
        """Return the table of a file's name. One subject's result has just their rows."""
        if name not in self.table_names:
            return pd.DataFrame()
        rows = load_table(self.located(Path(f"{name}.tsv")))
        if self.unit is None:
            return rows
        if "subject" not in rows:
            return rows[:0]
        return rows[rows["subject"] == subject_of(self.unit)].reset_index(drop=True)

    @cached_property
    def _subjects(self) -> list[str]:
        if self.unit:
            return [subject_of(self.unit)]
        if self.folder.is_described:
            return list(self.files.options.subjects)
        named = [subject_of(path.parts[0]) for path in self._paths if is_subject(path.parts[0])]
        named += [subject for name in self.table_names for subject in self.table(name).get("subject", ())]
        return [subject for subject in dict.fromkeys(named) if subject not in (ALL, AVERAGE, GROUP)]

    @cached_property
    def subjects(self) -> dict[str, Self]:
        return {subject: self.of_unit(unit_of(subject)) for subject in self._subjects}

    def of_unit(self, unit: str) -> Self:
        narrowed = type(self)(self.folder, self.section, self.name)
        narrowed.unit, narrowed.held = unit, self.held
        return narrowed

    @property
    def units(self) -> list[str]:
        """Name whom it speaks for: the group, or the one subject."""
        if self.unit:
            return [self.unit]
        return [GROUP, ALL] if len(self._subjects) > 1 else [unit_of(self._subjects[0])]

    @cached_property
    def maps(self) -> dict[str, Any]:
        maps = open_maps(self.located(path) for path in self._paths if path.parts[0] in self.units)
        return {name: self.as_given(image) for name, image in maps.items()}

    def as_given(self, image: Any) -> Any:
        """Where the responses came as nilearn's SurfaceImage, make one of a map."""
        if (mesh := self.held.get("meshes", {}).get(self.units[0])) is None:
            return image
        from nilearn.surface import SurfaceImage

        parts = (np.column_stack([array.data for array in image[side].darrays]).squeeze() for side in "LR")
        return SurfaceImage(mesh, dict(zip(SIDES, parts)))

    @property
    def only_subject(self) -> str:
        if len(self._subjects) > 1:
            raise InputError(f"This is done for one subject at a time. Choose one: `subjects['{self._subjects[0]}']`.")
        return self._subjects[0]

    def save(self, path: PathLike) -> None:
        """Copy the results into a new folder, which `voxlens.load` opens.

        Parameters
        ----------
        path : path
            A folder that does not exist yet.
        """
        self.folder.copy_to(path)

    def __getstate__(self) -> Facts:
        """Leave behind what was read from the files, since worker processes send results back."""
        return {name: getattr(self, name) for name in ("folder", "section", "name", "unit", "held")}
