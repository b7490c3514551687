"""Where a subject's BOLD runs lie, and how long each is, from their headers."""

from dataclasses import dataclass

from voxlens.datasets.bids_layout import Run
from voxlens.datasets.surfaces import wall_steps
from voxlens.errors import InputError, Problems
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import is_simulated, open_image, volume_count
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.surface_loading import surface_of
from voxlens.spaces.volume import Volume


@dataclass(frozen=True, eq=False)
class Scans:
    space: Volume | Surface
    counts: list[tuple[Run, int]]  # Of the runs whose files have no fault.
    simulated: bool
    steps: tuple[str, ...] = ()


def volume_scans(runs: list[Run], mask: str | None, problems: Problems) -> Scans:
    first, counts = open_image(runs[0].bold, 4), []
    grid = Grid.of(first)
    inside = Volume.on(grid, mask).mask
    for run in runs:
        with problems.noting():
            image = open_image(run.bold, 4)
            if not Grid.of(image).matches(grid):
                raise InputError(
                    f"{run.bold} is on another grid than {runs[0].bold}. Choose a `space` that runs share."
                )
            if run.mask and not mask:
                inside &= Volume.on(grid, run.mask).mask
            counts.append((run, volume_count(image)))
    return Scans(Volume(inside, grid), counts, is_simulated(first))


def surface_scans(runs: list[Run], mesh: str | None, space: str | None, mask: str | None, problems: Problems) -> Scans:
    first, counts = open_responses(runs[0].bold), []
    surface = surface_of(first, mesh, space, mask)
    for run in runs:
        with problems.noting():
            counts.append((run, (first if run is runs[0] else surface.open(run.bold)).count))
    return Scans(surface, counts, first.simulated, wall_steps(surface, space))
