"""What the workflow asks of any source of brain data."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from math import prod
from typing import Annotated, ClassVar, Self

import pandas as pd
from pydantic import AfterValidator, Field, model_validator

from voxlens.costs import Cost, Size
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.motion import RunMotion
from voxlens.datasets.subjects import find_subjects
from voxlens.datasets.trials import tidy_trials, with_labels
from voxlens.errors import InputError
from voxlens.files.names import refuse_case_twins
from voxlens.options import Distinct, File, Later, Name, Options, planning
from voxlens.spaces.hemispheres import both_sides
from voxlens.spaces.space import Space
from voxlens.types import Array

EVERYONE = ("all",)
_JOINT = {"all", "average", "group"}
_UNREAD = ("participants", "anatomy")  # Files that no import reads.
# Names of a subject's own space, alone or joined as in T1w-acpc. MNI152_T1_2mm is none of them.
_NATIVE = re.compile(
    r".*native.*|(space|t[12]w?|acpc|anat(omical)?|struct(ural)?|func(tional)?|orig(inal)?|run|session|epi|bold|sb|ref"
    r"|individual|subj(ect)?|participant|scanner|own|none|highres|mean|example|res|\d+mm)+"
)


@dataclass(frozen=True, eq=False)
class Betas:
    values: Array  # (trials, features)
    unit: str | None = None  # Given only for betas that voxlens estimated.
    confounds: pd.DataFrame | None = None  # (trials, confounds): the same betas of the confounds' time courses.
    motion: tuple[RunMotion, ...] = ()


@dataclass(frozen=True, eq=False)
class Outline:
    """What a subject's headers and tables tell, before any response is read."""

    trials: pd.DataFrame  # Columns: run, stimulus and any labels.
    space: Space
    load: Callable[[], Betas]
    source: object  # Names the responses in messages.
    trials_source: object = None  # Names the trials, if they have a file of their own.
    simulated: bool = False
    conditions: frozenset[str] = frozenset()  # Of a GLM, in lower case and with those that are ignored.
    left_out: tuple[str, ...] = ()  # Names the betas that the GLM can hardly estimate.
    scans: tuple[int, ...] = ()  # In each run, if the responses are estimated from those.
    steps: tuple[str, ...] = ()  # Sentences for the methods text, on what the files call for beyond the options.
    unmatched: frozenset[str] = frozenset()  # Options that found nothing here: a fault if so for every subject.
    has_brain_mask: bool = False  # Do the files bring one, whatever `mask` is?
    wall_fault: str | None = None  # Why the medial wall is still in: a fault for an analysis of the whole cortex.


class Source(Options):
    """An entry under `datasets`."""

    format: str
    subjects: Distinct[Name] = Field(min_length=1)
    """Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes."""
    participants: Later[File | None] = None
    """A table with a row for each `participant_id`, whose columns a contrast may use."""
    simulated: bool = False
    """Labels every result from these data as simulated."""

    @model_validator(mode="after")
    def _subjects_differ(self) -> Self:
        if self.subjects == EVERYONE:
            return self
        refuse_case_twins(self.subjects, "`subjects`")
        if _JOINT & set(self.subjects):
            raise InputError("all, average and group name joint results, not subjects.")
        if len(self.subjects) > 1 and not self.tells_subjects_apart():
            raise InputError(f"`{self.main_option()}` needs {{subject}} to tell subjects apart.")
        return self

    def main_option(self) -> str:
        """Name the option that leads to the data: the first path that the format adds, and that is given."""
        added = (name for name in self.path_options() if name not in ("labels", "mask", *_UNREAD))
        return next(name for name in added if getattr(self, name))

    @property
    def main_path(self) -> str:
        return getattr(self, self.main_option())

    def with_subjects(self) -> Self:
        """Spell `subjects: all` out."""
        if self.subjects != EVERYONE:
            return self
        return self.but(subjects=[name for name in find_subjects(self.subject_path) if name not in _JOINT])

    @property
    def subject_path(self) -> str:
        """Return a path with {subject} that exists for every subject."""
        return both_sides(self.main_path)[0]

    def tells_subjects_apart(self) -> bool:
        return "{subject}" in self.main_path

    @property
    def shares_space(self) -> bool:
        return False

    def for_subject(self, subject: str) -> Self:
        """Return just what decides one subject's data, with their name filled in."""
        filled = {name: value.replace("{subject}", subject) for name, value in self if isinstance(value, str)}
        return self.model_copy(update={**filled, "subjects": (subject,)}).first_stage()

    @abstractmethod
    def files(self) -> list[str]:
        """List the files that hold one subject's data."""

    @planning
    def describe(self) -> str:
        """Return what the methods text says of the format, in whole sentences."""
        return ""


class Reader(Source):
    """A source of responses to trials. Its methods are those of one subject: see `for_subject`."""

    has_confounds: ClassVar[bool] = False  # Do its `Betas` come with those of the confounds?

    labels: File | None = None
    """A table with one row per `stimulus`, whose other columns are added to the trials."""
    space: Later[str | None] = None
    """The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it."""

    @abstractmethod
    def survey(self) -> Outline:
        """Check the files from their headers, and say how to load the responses."""

    @property
    def shares_space(self) -> bool:
        return not _NATIVE.fullmatch(re.sub(r"[\W_]", "", str(self.space).lower()))

    @property
    def is_surface(self) -> bool:
        return False

    @property
    def has_geometry(self) -> bool:
        """Do the features have the positions that searchlights and clusters need?"""
        return True

    @property
    def map_suffix(self) -> str:
        return ".nii.gz"

    def files(self) -> list[str]:
        return [path for name in self.path_options() if name not in _UNREAD and (path := getattr(self, name))]

    def outline(self, unused: Collection[str] = ()) -> Outline:
        """Return the survey with tidy, labelled trials. No fault of an `unused` stimulus counts."""
        found = self.survey()
        trials = tidy_trials(found.trials, found.trials_source or found.source, unused)
        return replace(found, trials=with_labels(trials, self.labels, unused))

    def read(self, unused: Collection[str] = ()) -> Dataset:
        found = self.outline(unused)
        betas = found.load()
        if betas.values.shape != (len(found.trials), found.space.size):
            raise InputError(
                f"{found.source} has responses of shape {betas.values.shape}, for {len(found.trials)} trials and "
                f"{found.space.size} features. Give one row per trial."
            )
        # Where voxlens fitted the GLM, it has already looked for copies among the scans.
        dataset = Dataset.cleaned(
            betas.values, found.trials, found.space, found.source, unused, betas.unit is None, betas.confounds
        )
        dataset = replace(dataset, unit=betas.unit, left_out=found.left_out, steps=found.steps, motion=betas.motion)
        return replace(dataset, simulated=found.simulated or self.simulated)

    @property
    def ignored(self) -> tuple[str, ...]:
        """Name the conditions that give no responses, in lower case."""
        return ()

    @planning
    def cost(self, size: Size) -> Cost:
        return Cost(min(5 * size.megabytes, 600), 0.025 * size.megabytes + 2e-8 * size.trials * prod(size.shape))


class MaskedReader(Reader):
    mask: File | None = None
    """A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used."""
    anatomy: Later[File | None] = None
    """A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
    It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template."""


def _folded(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({name.casefold() for name in names}))


class GLMReader(MaskedReader):
    ignore: Annotated[tuple[str, ...], AfterValidator(_folded)] = ()
    """Conditions that are modelled but give no responses, such as button presses."""

    @property
    def ignored(self) -> tuple[str, ...]:
        return self.ignore
