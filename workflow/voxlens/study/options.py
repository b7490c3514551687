"""The options of a study as a whole. Those of analyses, readers, models and decoders stand in their own files."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from voxlens.datasets.conditions import Value
from voxlens.datasets.reader import Source
from voxlens.errors import InputError
from voxlens.models.model import Model
from voxlens.options import Distinct, File, Options
from voxlens.results.analysis import AnalysisOptions
from voxlens.study.kinds import analysis_kinds


class ContrastOptions(Options):
    analysis: Distinct[str] = Field(min_length=1, max_length=2)
    """The analysis whose regions' scores are compared, or two to compare within people."""
    regions: Distinct[str] = ()
    """Compares each two of these regions within people."""
    decoders: Distinct[str] = ()
    """Compares each two of these decoders within people."""
    between: str | None = None
    """A column of the dataset's `participants`. Compares its groups, in the scores or in one of those differences."""
    groups: tuple[Value, ...] = ()
    """Two of that column's values, needed if it has more. The contrast is the first minus the second, by default in
    the order of the alphabet."""

    @model_validator(mode="after")
    def _compares_one_thing(self) -> Self:
        within = [levels for levels in (self.regions, self.decoders) if levels]
        if len(self.analysis) > 1:
            within.append(self.analysis)
        if len(within) > 1 or not (within or self.between) or any(len(levels) < 2 for levels in within):
            raise InputError(
                "give two analyses, or two or more `regions` or `decoders`, and any `between`; or that alone."
            )
        if self.groups and (not self.between or len(self.groups) != 2):
            raise InputError("`groups` names two values of the column that `between` names.")
        return self

    @property
    def compares_data(self) -> bool:
        """Do its sides come from different trials, whose amounts may differ?"""
        return bool(self.between) or len(self.analysis) > 1

    @property
    def within(self) -> tuple[str | None, tuple[str, ...]]:
        """Return what is compared within people, and its levels."""
        levels = {"region": self.regions, "decoder": self.decoders, "analysis": self.analysis}
        return next(((column, names) for column, names in levels.items() if len(names) > 1), (None, ()))


def _without_braces(path: str) -> str:
    if "{" in path or "}" in path:
        raise InputError(f"Snakemake would read the braces in {path} as a wildcard. Choose another folder.")
    return path


Folder = Annotated[File, AfterValidator(_without_braces)]


class Config(Options):
    seed: int = Field(default=0, ge=0)
    """Every random draw derives from this and its job's names."""
    output: Folder = "results"
    """The folder for all results."""
    max_steps: int | None = Field(default=None, ge=1)
    """Cuts every network's training short, for a trial run. Results are labelled so."""
    gpu: Literal["auto", True, False] = "auto"
    """Whether networks ask for a GPU. `auto` does if the cluster or this machine has one that they can use."""
    job_hours: float = Field(default=2.0, gt=0)
    """Long trainings and maps are split among jobs of about this many core-hours. It changes no result."""
    published: File | None = None
    """A table of published scores to print beside ours, or `nathawani` for that paper's."""
    demo: Folder | None = None
    """Simulates the demo's files into this folder."""
    datasets: dict[str, Source] = Field(default={})
    models: dict[str, Model] = Field(default={})
    contrasts: dict[str, ContrastOptions] = Field(default={})

    def section(self, name: str) -> dict[str, Any]:
        """Return the entries of a section that an analysis brings."""
        return getattr(self, name)

    @property
    def analyses(self) -> list[tuple[str, str, AnalysisOptions]]:
        """List each analysis with its section and its name."""
        return [(section, *entry) for section in analysis_kinds() for entry in self.section(section).items()]
