"""The options of a study and of its analyses. Those of readers, models and decoders stand in their own files."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from voxlens import limits
from voxlens.datasets.conditions import Conditions, Value
from voxlens.datasets.reader import Source
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.splits import SCHEMES, SplitName
from voxlens.decoding.target import Target
from voxlens.encoding.options import Method as EncodingMethod
from voxlens.errors import InputError
from voxlens.models.model import Model
from voxlens.options import Distinct, File, Name, Options
from voxlens.rsa.options import Method
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.places import Places
from voxlens.stats.options import Correcting


class AnalysisOptions(Options):
    dataset: str
    """The name of a dataset."""
    subjects: Distinct[Name] = ()
    """Some of its subjects; by default all."""


class DecodingOptions(AnalysisOptions, Target, Places, Neighbourhood, Correcting):
    decoders: Distinct[str] = Field(default=("auto",), min_length=1)
    """Names of decoders, or kinds with their defaults. The others are compared with the first."""
    searchlight: bool = False
    """Maps the accuracy around every voxel. The whole mask is decoded only without a searchlight or regions."""
    splits: Distinct[SplitName] = ()
    """By default `runs` and, where every class has several stimuli and nothing is cross-decoded, `stimuli`."""
    repeats: int = Field(default=10, ge=1)
    """Random test sets of the `paper` and `paper-pooled` splits."""
    permutations: int = Field(default=200, ge=0, le=limits.DRAWS)
    """For p-values; 0 gives none."""
    save: bool = False
    """Also trains on all of each subject's trials, and saves the decoder and its map."""
    features: File | None = None
    """Features of the stimuli, for Mitchell's leave-two-words-out test."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.searchlight and (self.radius or self.width != 3):
            raise InputError("`radius` and `width` need `searchlight: true`.")
        if self.train and any(SCHEMES[split].is_repeated for split in self.splits):
            raise InputError("a cross-decoding holds out runs, stimuli or people. Leave out the paper's splits.")
        for option in ("save", "features"):
            if getattr(self, option) and (self.region_images or self.train):
                raise InputError(
                    f"`{option}` uses the whole mask and all trials. Give it an analysis without regions or `train`."
                )
        return self


class ComparisonOptions(AnalysisOptions, Method, Places):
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


class EncodingOptions(AnalysisOptions, EncodingMethod, Places):
    models: Distinct[str] = Field(min_length=1)
    """Names of models that have features. A sweep's points all join this one analysis."""
    images: File | None = None
    """The folder of stimuli, for image models. A file's name without its suffix is its stimulus."""
    save: bool = False
    """Also fits all models together to all of each subject's stimuli, and saves them for `voxlens apply`."""


class EncodingPoint(EncodingOptions):
    """An analysis with its sweeps' points spelt out."""

    families: dict[str, str]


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
        within = [levels for levels in (self.regions, self.decoders) if levels] + [self.analysis][
            : len(self.analysis) - 1
        ]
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
    """Whether networks ask for a GPU. `auto` does if the cluster or this machine has one that they can use."""
    job_hours: float = Field(default=2.0, gt=0)
    """Long trainings and maps are split among jobs of about this many core-hours. It changes no result."""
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
    encoding: dict[str, EncodingPoint] = Field(default={})
    """Encoding analyses, by name."""
    contrasts: dict[str, ContrastOptions] = Field(default={})
    """Differences between regions, decoders, analyses or groups of people, by name."""
