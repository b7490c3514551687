"""The options of a study and of its analyses. Those of readers, models and decoders stand in their own files."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from voxlens.datasets.reader import Source
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.splits import SplitName
from voxlens.errors import InputError
from voxlens.models.model import Model
from voxlens.options import Distinct, File, Name, Options
from voxlens.rsa.options import Method


class AnalysisOptions(Options):
    dataset: str
    """The name of a dataset."""
    subjects: Distinct[Name] = ()
    """Some of its subjects; by default all."""


class DecodingOptions(AnalysisOptions):
    target: str = "category"
    """The trials column to predict. Trials with no value are left out."""
    classes: Distinct[str] = ()
    """Some of its values; by default all."""
    decoders: Distinct[str] = Field(min_length=1)
    """Names of decoders. The others are compared with the first."""
    splits: Distinct[SplitName] = ()
    """By default `runs` and, where every class has several stimuli, `stimuli`."""
    repeats: int = Field(default=10, ge=1)
    """Random test sets of the `paper` and `paper-pooled` splits."""
    permutations: int = Field(default=200, ge=0, le=100_000)
    """For p-values; 0 gives none."""
    save: bool = False
    """Also trains on all of each subject's trials, and saves the decoder and its map."""
    features: File | None = None
    """Features of the stimuli, for Mitchell's leave-two-words-out test."""


class ComparisonOptions(AnalysisOptions, Method):
    models: Distinct[str] = Field(min_length=1)
    """Names of the models to compare."""
    images: File | None = None
    """The folder of stimuli, for image models. A file's name without its suffix is its stimulus."""
    atlas: File | None = None
    """An image of region numbers in the data's space. It may contain `{subject}`."""
    atlas_labels: File | None = None
    """A table of regions' `index` and `name`, or the one that the atlas ships with."""

    @model_validator(mode="after")
    def _an_atlas_has_labels(self) -> Self:
        if bool(self.atlas) != bool(self.atlas_labels):
            raise InputError("give `atlas` and `atlas_labels` together.")
        return self


class SweptModel(Options):
    """A model's place in its sweep."""

    base: str
    values: dict[str, Any]


class ComparisonPoint(ComparisonOptions):
    """An analysis with one point of each of its swept models, whose other points would otherwise be their rivals."""

    family: str
    sweep: dict[str, SweptModel]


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
    """Whether networks use a GPU. `auto` asks SLURM or, without it, this machine."""
    published: File | None = None
    """A table of published scores to print beside ours, or `nathawani` for that paper's."""
    demo: Folder | None = None
    """Simulates the demo's files into this folder."""
    datasets: dict[str, Source] = Field(default={})
    """Brain data, by name."""
    models: dict[str, Model] = Field(default={})
    """Models of vision, by name. A list in place of one value is a sweep."""
    decoders: dict[str, StudyDecoder] = Field(default={})
    """Decoders, by name. A list in place of one value is a sweep."""
    decoding: dict[str, DecodingOptions] = Field(default={})
    """Decoding analyses, by name."""
    rsa: dict[str, ComparisonPoint] = Field(default={})
    """Model comparisons, by name."""
