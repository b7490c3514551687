"""Where a subject's BOLD runs lie, and how long each is, from their headers."""

from dataclasses import dataclass

from voxlens.datasets.bids_layout import Run, entities
from voxlens.datasets.bids_timing import Version
from voxlens.datasets.surfaces import wall_steps
from voxlens.errors import InputError, Problems
from voxlens.spaces.displacement import refuse_displaced
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import is_simulated, open_image, volume_count
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.surface_loading import surface_of
from voxlens.spaces.volume import Volume

_OWN_SPACES = ("boldref", "func", "run", "sbref", "scanner", "orig")
_LEAVES_WALL = (22, 1)  # Before this version, fMRIPrep filled the medial wall with zeros.


@dataclass(frozen=True, eq=False)
class Scans:
    space: Volume | Surface
    counts: list[tuple[Run, int]]  # Of the runs whose files have no fault.
    simulated: bool
    steps: tuple[str, ...] = ()
    has_brain_mask: bool = False
    wall_fault: str | None = None


def volume_scans(runs: list[Run], mask: str | None, fmriprep: Version | None, problems: Problems) -> Scans:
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
    if len(counts) == len(runs) > 1:
        with problems.noting():
            _refuse_unaligned(runs, is_fmriprep=fmriprep is not None)
    return Scans(Volume(inside, grid), counts, is_simulated(first), has_brain_mask=any(run.mask for run in runs))


def _refuse_unaligned(runs: list[Run], is_fmriprep: bool) -> None:
    """Without a `space-`, fMRIPrep aligns a run to itself only, though all runs share an affine."""
    bold = runs[0].bold
    if entities(bold).get("space", "boldref") not in _OWN_SPACES:
        return
    fix = "Set `space: T1w` or a template; if there are no such files, run fMRIPrep with `--output-spaces T1w`."
    if is_fmriprep or any(bold.parent.glob("*_to-T1w_*xfm.*")):
        raise InputError(f"{bold} is aligned within its own run only, and not to the other runs. {fix}")
    refuse_displaced([run.bold for run in runs], "Align the runs to each other, or choose another `space`.")


def surface_scans(
    runs: list[Run], mesh: str | None, space: str | None, mask: str | None, fmriprep: Version | None, problems: Problems
) -> Scans:
    first, counts = open_responses(runs[0].bold), []
    surface = surface_of(first, mesh, space, mask)
    for run in runs:
        with problems.noting():
            counts.append((run, (first if run is runs[0] else surface.open(run.bold)).count))
    steps, fault = wall_steps(surface, space), None
    if (fmriprep or ()) >= _LEAVES_WALL and not (mask or steps) and str(space).startswith(("fsnative", "fsaverage")):
        shows_it = "Add the subject's thickness.shape.gii" if space == "fsnative" else "Give the template's `mesh`"
        fault = (
            f"{runs[0].bold} has data in the medial wall, and no file shows where that is. "
            f"{shows_it}, or give a `mask` of the cortex."
        )
    return Scans(surface, counts, first.simulated, steps, wall_fault=fault)
