"""The options of a model comparison."""

from typing import Any, Literal

from pydantic import Field

from voxlens.datasets.conditions import Conditions
from voxlens.options import Distinct, File, Options
from voxlens.results.analysis import AnalysisOptions
from voxlens.rsa.options import Method


class ComparisonOptions(AnalysisOptions, Method):
    models: Distinct[str] = Field(min_length=1)
    """Names of the models to compare."""
    images: File | None = None
    """The folder of stimuli, for image models. A file's name without its suffix is its stimulus."""
    only: Conditions = Field(default={})
    """Keeps the trials with these values, as in `{session: [a, b]}`."""
    searchlight: Literal["auto", True, False] = "auto"
    """Maps every voxel; `auto` does unless the data have no geometry. Without it or regions, the whole mask is one."""
    similarity: Distinct[Literal["pearson", "spearman", "kendall", "whitened", "whitened_cosine"]] = Field(
        default=("pearson",), min_length=1
    )
    """The measures by which regions' RDMs are compared with the models', each with its ceiling and tests."""

    @property
    def excluded(self) -> tuple[str, ...]:
        return self.exclude

    @property
    def uses_whole_mask(self) -> bool:
        return bool(self.searchlight) or not self.region_images


class SweptModel(Options):
    """A model's place in its sweep."""

    base: str
    values: dict[str, Any]


class ComparisonPoint(ComparisonOptions):
    """An analysis with one point of each of its swept models, whose other points would otherwise compete with it."""

    family: str
    sweep: dict[str, SweptModel]
