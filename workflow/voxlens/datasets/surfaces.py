"""Betas on the cortex: in a file for each hemisphere, or in one CIFTI file."""

from typing import Literal, Self

from pydantic import model_validator

from voxlens.costs import Cost, Size
from voxlens.datasets.reader import Betas, Outline, Reader
from voxlens.errors import InputError, Problems
from voxlens.files.tables import read_table
from voxlens.options import File, planning
from voxlens.spaces import fsaverage
from voxlens.spaces.hemispheres import CIFTI, GIFTI, MGH, is_cifti, is_mgh
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.surface_loading import surface_of


class SurfaceReader(Reader):
    betas: File
    trials: File
    """A table of `run`, `stimulus` and any label columns."""
    mesh: File | None = None
    """The midthickness or white surface, with `{hemi}`. Searchlights and clusters need it, except in fsaverage5."""
    mask: File | None = None
    """The vertices to use, in a file on the data's mesh. Without it, all that vary and are no medial wall."""
    space: str | None = None
    """The mesh that subjects share, such as fsaverage5 or fsLR. Results across subjects need it."""

    @model_validator(mode="after")
    def _fits_the_format(self) -> Self:
        if is_cifti(self.betas) != (self.format == "cifti"):
            raise InputError(
                "`format: cifti` is for a .dtseries.nii or .dscalar.nii, and `gifti` for GIFTI and MGH files. "
                f"Give the one that fits {self.betas}."
            )
        return self

    @property
    def is_surface(self) -> bool:
        return True

    @property
    def has_geometry(self) -> bool:
        return bool(self.mesh) or fsaverage.is_fsaverage5(self.space)

    @property
    def map_suffix(self) -> str:
        return CIFTI if is_cifti(self.betas) else MGH if is_mgh(self.betas) else GIFTI

    def survey(self) -> Outline:
        problems = Problems()
        with problems.noting():
            trials = read_table(self.trials, ["run", "stimulus"])
        with problems.noting():
            image = open_responses(self.betas)
            space = surface_of(image, self.mesh, self.space, self.mask)
        problems.raise_all()
        if len(trials) != image.count:
            raise InputError(
                f"{self.trials} has {len(trials)} rows, but {self.betas} has {image.count} maps. Give one row per map."
            )

        def load() -> Betas:
            return Betas(space.values_of(image))

        steps = wall_steps(space, self.space)
        return Outline(trials, space, load, self.betas, self.trials, simulated=image.simulated, steps=steps)


class GiftiReader(SurfaceReader):
    format: Literal["gifti"] = "gifti"
    betas: File
    """GIFTI or MGH files with one map per row of `trials`. `{hemi}` stands for L and R, or lh and rh."""

    @planning
    def cost(self, size: Size) -> Cost:
        """A hemisphere's file is unpacked whole."""
        return super().cost(size).plus(2 * size.megabytes, 0.02 * size.megabytes)


class CiftiReader(SurfaceReader):
    format: Literal["cifti"] = "cifti"
    betas: File
    """A `.dscalar.nii` or `.dtseries.nii` with one map per row of `trials`."""


def wall_steps(surface: Surface, space: str | None) -> tuple[str, ...]:
    """Say how the medial wall was found, if it was by the template."""
    if surface.mesh and fsaverage.fits(space, surface.places.vertices):
        return (f"The medial wall, where the template's cortex is under {fsaverage.THINNEST} mm thick, was left out.",)
    return ()
