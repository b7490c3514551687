"""Betas in one 4D image, or in one 3D image per trial."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from voxlens.datasets.reader import Betas, MaskedReader, Outline
from voxlens.errors import InputError, Problems
from voxlens.files.afni import coefficients
from voxlens.files.large import release, scratch_array
from voxlens.files.tables import read_table, refuse_blanks
from voxlens.options import File
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import image_files, is_simulated, open_image, volume_count
from voxlens.spaces.volume import Volume
from voxlens.types import PathLike


class NiftiReader(MaskedReader):
    format: Literal["nifti"] = "nifti"
    betas: File | None = None
    """A 4D image with one volume per row of `trials`. Without it, a `file` column lists 3D images."""
    trials: File
    """A table of `run`, `stimulus` and any label columns."""

    @property
    def has_geometry(self) -> bool:
        first = self.for_subject(self.subjects[0])
        with suppress(InputError):  # The check of inputs reports it.
            return not Grid.of(open_image(first.betas or first._listed_volumes()[1][0])).is_list
        return True

    def files(self) -> list[str]:
        listed = [] if self.betas else self._listed_volumes()[1]
        return [*listed, *super().files()]

    def survey(self) -> Outline:
        if not self.betas:
            return survey_volumes(*self._listed_volumes(), self.mask, self.trials)
        path, problems, image, trials = self.betas, Problems(), None, None
        with problems.noting():
            trials = read_table(self.trials, ["run", "stimulus"])
        with problems.noting():
            image = open_image(path, 4)
            space = Volume.on(Grid.of(image), self.mask)
        with problems.noting():
            if image is not None and trials is not None:
                volumes = self._volumes(image, len(trials))
        problems.raise_all()

        def load() -> Betas:
            return Betas(space.read_values(path, volumes))

        return Outline(trials, space, load, path, self.trials, simulated=is_simulated(image))

    def _volumes(self, image: Any, rows: int) -> Sequence[int]:
        """Return the volumes that the table's rows describe: all of them, or the betas of an AFNI bucket."""
        count, betas = volume_count(image), coefficients(image)
        if rows in (count, len(betas)):
            return range(count) if rows == count else betas
        bucket = f", of which {len(betas)} are the stimuli's coefficients" if betas else ""
        raise InputError(
            f"{self.trials} has {rows} rows, but {self.betas} has {count} volumes{bucket}. "
            f"Give one row per {'coefficient' if betas else 'volume'}."
        )

    def _listed_volumes(self) -> tuple[pd.DataFrame, list[str]]:
        return listed_volumes(read_table(self.trials, ["run", "stimulus", "file"]), self.trials)


def listed_volumes(trials: pd.DataFrame, source: PathLike) -> tuple[pd.DataFrame, list[str]]:
    """Split off a `file` column, whose paths start at the table's folder or, failing that, at the working directory."""
    refuse_blanks(trials, "file", source)
    names = [name.replace("\\", "/") for name in trials["file"]]
    beside = [str(Path(source).parent / name) for name in names]
    is_beside, is_here = (os.path.lexists(image_files(choices[0])[0]) for choices in (beside, names))
    return trials.drop(columns="file"), names if is_here and not is_beside else beside


def survey_volumes(trials: pd.DataFrame, paths: Sequence[str], mask: str | None, source: object) -> Outline:
    """Check that one 3D file per trial exists, all on one grid."""
    problems, first = Problems(), open_image(paths[0], 3)
    grid = Grid.of(first)
    for path in paths[1:]:
        with problems.noting():
            if not Grid.of(open_image(path, 3)).matches(grid):
                raise InputError(f"{path} is on another grid than {paths[0]}. Resample all betas to one grid.")
    problems.raise_all()
    space = Volume.on(grid, mask)

    def load() -> Betas:
        values = scratch_array((len(paths), space.size))
        for row, path in zip(values, paths):
            row[:] = space.read_values(path)[0]
            release(values)
        return Betas(values)

    return Outline(trials, space, load, source, simulated=is_simulated(first))
