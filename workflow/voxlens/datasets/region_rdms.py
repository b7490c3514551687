"""Brain data that come as each region's RDM, with no responses."""

from typing import Literal, Self

from pydantic import Field, model_validator

from voxlens.datasets.reader import Source
from voxlens.errors import InputError
from voxlens.files.containers import is_container
from voxlens.files.matrices import RDM, read_rdm
from voxlens.files.matrix_formats import listed_stimuli, matrix_files
from voxlens.files.names import ALL, Wanted
from voxlens.options import Distinct, File


class RegionRDMs(Source):
    format: Literal["rdm"] = "rdm"
    regions: Distinct[str] = Field(min_length=1)
    """Names that replace `{region}` in the path."""
    path: File
    """The file of each subject's and region's RDM; one file may hold them all."""
    names: File | None = None
    """A file of stimulus names, one a line, for matrices that have none."""
    rdm: str | None = None
    """Which of a file's RDMs to average: a pattern for their names, with `{subject}` and `{region}`. By default,
    those whose names hold the subject and region that the path does not."""

    @model_validator(mode="after")
    def _regions_differ(self) -> Self:
        if len(self.regions) > 1 and not self._tells_apart("{region}"):
            raise InputError("`path` needs {region} to tell regions apart.")
        return self

    @property
    def subject_path(self) -> str:
        return self.path.replace("{region}", self.regions[0])

    def tells_subjects_apart(self) -> bool:
        return self._tells_apart("{subject}")

    def _tells_apart(self, slot: str) -> bool:
        return slot in self.path or is_container(self.path)  # Such a file may hold many RDMs.

    def for_subject(self, subject: str) -> Self:
        """The slots stay, since those that the path lacks choose among a file's RDMs."""
        return self.model_copy(update={"subjects": (subject,)})

    def files(self) -> list[str]:
        files = (file for region in self.regions for file in matrix_files(*self._paths(region)))
        return list(dict.fromkeys(files))

    def read(self, wanted: Wanted = ALL) -> dict[str, RDM]:
        """Return one subject's RDM of each region."""
        return {region: read_rdm(*self._paths(region), self._choice(region), wanted) for region in self.regions}

    def stimuli(self) -> list[str]:
        """List the stimuli that the files name, without reading their values."""
        return listed_stimuli(*self._paths(self.regions[0]))

    def _paths(self, region: str) -> tuple[str, str | None]:
        return self._filled(self.path, region), self.names and self._filled(self.names, region)

    def _choice(self, region: str) -> str | list[str]:
        if self.rdm:
            return self._filled(self.rdm, region)
        return [self._filled(slot, region) for slot in ("{subject}", "{region}") if slot not in self.path]

    def _filled(self, text: str, region: str) -> str:
        return text.replace("{subject}", self.subjects[0]).replace("{region}", region)
