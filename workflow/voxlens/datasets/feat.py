"""The conditions' parameter estimates in the first-level folders of FSL's FEAT."""

from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from voxlens.datasets.feat_design import FeatDesign
from voxlens.datasets.feat_space import CommonSpace, Placement, common_space, image_in
from voxlens.datasets.reader import Betas, GLMReader, Outline
from voxlens.datasets.subjects import RUN, fillings
from voxlens.errors import InputError, Problems
from voxlens.files.large import release, scratch_array
from voxlens.options import File, planning
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import is_simulated, open_image, read_volume
from voxlens.spaces.volume import Volume
from voxlens.types import Array


class FeatReader(GLMReader):
    format: Literal["feat"] = "feat"
    path: File
    """The first-level folders, with `{run}` where their names differ, as in `sub-{subject}/run-{run}.feat`."""
    space: str | None = None
    """Where [the runs are brought together](inputs.md#feat). By default in the first run's space, with `highres` in
    the anatomy's, and with a template's name, such as MNI152, in the standard space, which subjects share."""
    mask: File | None = None
    """A brain mask on any grid of that space. By default, the voxels that FEAT estimated in every run."""

    def files(self) -> list[str]:
        designs = self._designs()
        paths = [*self._common(designs).files]
        for design in designs.values():
            estimates = _estimates(design, design.conditions(self.ignore))
            paths += [*design.files(), image_in(design.folder, "mask"), *estimates]
        return [*map(str, paths), *(file for file in super().files() if file != self.path)]

    def survey(self) -> Outline:
        designs, problems, tables, estimates = self._designs(), Problems(), [], []
        for run, design in designs.items():
            with problems.noting():
                tables.append(conditions := design.conditions(self.ignore).assign(run=run))
                estimates.append(_estimates(design, conditions))
                _refuse_other_grid(estimates[-1], image_in(design.folder, "mask"))
        problems.raise_all()
        conditions, common = pd.concat(tables, ignore_index=True), self._common(designs)
        wanted = conditions[~conditions["ignored"]]
        trials = wanted.loc[wanted["estimable"], ["run", "stimulus", "onset"]].reset_index(drop=True)
        if trials.empty:
            raise InputError(f"{self.path} has only conditions that are ignored or empty. Check `ignore`.")
        space = Volume.on(common.grid, self.mask)
        first, placement = next((paths[0], each) for paths, each in zip(estimates, common.placements) if paths)
        if not self.mask:  # What the other runs do not cover is dropped with the responses.
            space = space.subset(np.isfinite(_interpolated(first, _places(space, placement))))
        return Outline(
            trials.assign(category=trials["stimulus"]),
            space,
            partial(_load, space, common, estimates),
            self.path,
            simulated=is_simulated(open_image(first)),
            conditions=frozenset(conditions["stimulus"].str.casefold()),
            left_out=tuple(f"{row.stimulus} in run {row.run}" for row in wanted[~wanted["estimable"]].itertuples()),
            steps=(common.step,) if common.step else (),
        )

    def _designs(self) -> dict[str, FeatDesign]:
        if RUN not in self.path:
            return {"1": FeatDesign(Path(self.path))}
        if not (runs := fillings(self.path + "/", RUN)):
            raise InputError(f"No folder fits {self.path}. Correct it; paths start at the working directory.")
        if again := [run for run in runs if run.endswith("+") and run.rstrip("+") in runs]:
            raise InputError(
                f"{self.path.replace(RUN, again[0])} is a second analysis of run {again[0].rstrip('+')}. "
                "Keep one of the two folders."
            )
        return {run: FeatDesign(Path(self.path.replace(RUN, run))) for run in runs}

    def _common(self, designs: dict[str, FeatDesign]) -> CommonSpace:
        return common_space(list(designs.values()), self.space, self.shares_space)

    @planning
    def describe(self) -> str:
        return "Its responses are the conditions' parameter estimates from first-level models in FSL's FEAT."


def _estimates(design: FeatDesign, conditions: pd.DataFrame) -> list[Path]:
    numbers = conditions.loc[conditions["estimable"] & ~conditions["ignored"], "estimate"]
    return [image_in(design.folder, f"stats/pe{number}") for number in numbers]


def _refuse_other_grid(paths: list[Path], mask: Path) -> None:
    grid = Grid.of(open_image(mask, 3))
    for path in paths:
        if not Grid.of(open_image(path, 3)).matches(grid):
            raise InputError(f"{path} is on another grid than {mask}. Give the folder as FEAT wrote it.")


def _load(space: Volume, common: CommonSpace, estimates: list[list[Path]]) -> Betas:
    values = scratch_array((sum(map(len, estimates)), space.size))
    rows = iter(values)
    for placement, paths in zip(common.placements, estimates):
        places = _places(space, placement)
        for path in paths:
            next(rows)[:] = _interpolated(path, places)
            release(values)
    return Betas(values)


def _places(space: Volume, placement: Placement | None) -> Array:
    """Return where a space's voxels lie among those of a run: (3, voxels)."""
    wanted = np.argwhere(space.mask)
    return (placement.voxels(space.grid, wanted) if placement else wanted).T


def _interpolated(path: Path, places: Array) -> Array:
    """FSL writes zeros where it estimated nothing. They have no part in any value, and a place among them is NaN."""
    volume = np.nan_to_num(read_volume(path)[0])
    sums, weights = (
        scipy.ndimage.map_coordinates(values, places, order=1, mode="grid-constant")
        for values in (volume, np.float32(volume != 0))
    )
    if not (inside := weights >= 0.5).any():
        raise InputError(f"{path} is empty in the runs' common space. Check the run's registration, and `mask`.")
    return np.divide(sums, weights, out=np.full_like(sums, np.nan), where=inside)
