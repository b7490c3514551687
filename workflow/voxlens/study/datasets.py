"""A dataset within a study: its checks, its size and each subject's import."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from hashlib import sha256

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Size
from voxlens.datasets.reader import MaskedReader, Outline, Reader, Source
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.errors import InputError, Problems, listing, suggestion
from voxlens.files.matrices import RDM
from voxlens.files.names import Wanted
from voxlens.results.analysis import DataFiles
from voxlens.results.units import GROUP
from voxlens.spaces.anatomy import may_be_brain, refuse_elsewhere
from voxlens.spaces.nifti import input_files
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.surface import GIVE_MESH, Surface
from voxlens.spaces.unplaced import Unplaced
from voxlens.study.demo import NOUNS_SIZE, SCENES_SIZE
from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.steps.import_dataset import ImportDataset


class Data(ABC):
    source: Source

    def __init__(self, setting: Setting, name: str) -> None:
        self.setting, self.name = setting, name
        self._analyses = [options for *_, options in setting.config.analyses if options.dataset == name]
        named = {subject for analysis in self._analyses for subject in analysis.subjects}
        # The subjects that some analysis names, or all of them if none names the dataset.
        self.subjects = [subject for subject in self.source.subjects if subject in named or not named]
        # The stimuli that every analysis excludes. No fault of theirs may stop the import.
        excluded = [set(analysis.excluded) for analysis in self._analyses]
        self.unused = sorted(set.intersection(*excluded)) if excluded else []

    @cached_property
    def is_simulated(self) -> bool:
        return self.setting.is_simulated(self.source.main_path)

    @abstractmethod
    def files(self, subject: str) -> list[str]: ...

    @abstractmethod
    def trials(self, subject: str) -> pd.DataFrame: ...

    def stimuli(self, subject: str) -> set[str]:
        """Return all of a subject's stimuli in lower case, those that are excluded among them."""
        return set(self.trials(subject)["stimulus"].str.casefold())

    def size(self, *subjects: str) -> Size:
        """Return the size of these subjects' data. Only the demo's has no header to tell it."""
        one = NOUNS_SIZE if self.source.format == "mitchell" else SCENES_SIZE
        return replace(one, trials=one.trials * len(subjects), subjects=len(subjects))

    def readable(self, subjects: Iterable[str]) -> dict[str, pd.DataFrame]:
        """Return these subjects' trials, or nothing if any has a fault or is not simulated yet."""
        subjects = list(subjects)
        if self.is_simulated or any(map(self._fault, subjects)):
            return {}
        return {subject: self.trials(subject) for subject in subjects}

    @cached
    def _fault(self, subject: str) -> InputError | None:
        try:
            self._check_subject(subject)
            self.setting.refuse_among_results(*self.files(subject))
        except InputError as error:
            return error
        return None

    def check(self, problems: Problems) -> None:
        """Check each subject's files, and then what only all of them can show."""
        for subject in [] if self.is_simulated else self.subjects:
            with problems.noting():
                if fault := self._fault(subject):
                    raise fault
        if self.readable(self.subjects):
            self._check_together(problems)

    @abstractmethod
    def _check_subject(self, subject: str) -> None: ...

    @abstractmethod
    def _check_together(self, problems: Problems) -> None: ...

    def notes(self) -> Iterator[str]:
        """Say what will be left out."""
        yield from ()

    def jobs(self) -> Iterator[Job]:
        yield from ()

    def result_files(self) -> DataFiles:
        return DataFiles(
            subjects=len(self.source.subjects),
            used=len(self.subjects),
            description=self.source.describe(),
            simulated=self.source.simulated,
            space=self.space,
            anatomy=self.anatomy,
            regions=self.regions(),
            quality=self.quality_files(),
        )

    @property
    def space(self) -> str | None:
        return None

    @property
    def anatomy(self) -> dict[str, str]:
        return {}

    def regions(self) -> list[str]:
        return []

    def quality_files(self) -> dict[str, str]:
        return {}


class ResponseData(Data):
    """Responses to trials, which a job imports for each subject."""

    source: Reader

    def __init__(self, setting: Setting, name: str, source: Reader) -> None:
        self.source = source
        super().__init__(setting, name)

    @cached
    def outline(self, subject: str) -> Outline:
        return self.source.for_subject(subject).outline(self.unused)

    @cached
    def files(self, subject: str) -> list[str]:
        return input_files(*self.source.for_subject(subject).files())

    def trials(self, subject: str) -> pd.DataFrame:
        return self.outline(subject).trials

    @property
    def has_confounds(self) -> bool:
        return self.source.has_confounds

    def imported(self, subject: str) -> str:
        return self.setting.layout.dataset(self.name, subject)

    @cached_property
    def map_suffix(self) -> str:
        return self.source.map_suffix

    @cached_property
    def is_surface(self) -> bool:
        return self.source.is_surface

    def surface(self, subjects: Iterable[str]) -> str | None:
        """Name the dataset that holds the mesh of these subjects' joint maps, if they lie on a surface."""
        return self.imported(min(subjects)) if self.is_surface else None

    def quality(self, subject: str) -> str:
        return self.setting.layout.dataset(self.name, subject, "json")

    @cached
    def size(self, *subjects: str) -> Size:
        if self.is_simulated:
            return super().size(*subjects)
        outlines = [self.outline(subject) for subject in subjects]
        first = outlines[0]
        return Size(
            trials=sum(len(outline.trials) for outline in outlines),
            voxels=max(outline.space.size for outline in outlines),
            shape=first.space.mask.shape,
            stimuli=first.trials["stimulus"].nunique(),
            runs=first.trials["run"].nunique(),
            subjects=len(subjects),
            scans=first.scans,
            on_surface=self.is_surface,
        )

    def neighbours(self, subject: str, near: Neighbourhood) -> int:
        if self.is_simulated:
            return near.width**3
        return self.outline(subject).space.searchlight_size(near.radius, near.width)

    def jobs(self) -> Iterator[Job]:
        return (ImportDataset.plan(self, subject) for subject in self.subjects)

    @property
    def space(self) -> str | None:
        return self.source.space if self.source.shares_space else None

    @property
    def _anatomy(self) -> str | None:
        return self.source.anatomy if isinstance(self.source, MaskedReader) else None

    @property
    def anatomy(self) -> dict[str, str]:
        """Name the images that the report may draw."""
        if not (path := self._anatomy):
            return {}
        own = {subject: path.replace("{subject}", subject) for subject in self.subjects if self._is_brain(subject)}
        return own if "{subject}" in path or len(own) < len(self.subjects) else own | {GROUP: path}

    def _is_brain(self, subject: str) -> bool:
        """Only a brain mask keeps the face out of what is drawn around the analysed voxels."""
        if self.is_simulated:
            return False
        outline = self.outline(subject)
        return bool(getattr(self.source, "mask", None) or outline.has_brain_mask) and may_be_brain(outline.space)

    def quality_files(self) -> dict[str, str]:
        return {subject: self.quality(subject) for subject in self.subjects}

    def notes(self) -> Iterator[str]:
        if self.is_surface and not self.source.has_geometry:
            yield f"{self.name} has no mesh, so it gets no searchlights, clusters or pictures of maps. {GIVE_MESH}"
        if self._anatomy and (bare := [each for each in self.readable(self.subjects) if not self._is_brain(each)]):
            yield (
                f"The report leaves out the anatomy of {self.name}, subject {listing(bare)}, as it could show a face. "
                "Give a brain mask as `mask`."
            )
        for subject in self.readable(self.subjects):
            if left_out := self.outline(subject).left_out:
                yield f"Left out of {self.name}, subject {subject}, as hardly estimable: {'; '.join(left_out)}."

    def _check_subject(self, subject: str) -> None:
        outline = self.outline(subject)
        if outline.wall_fault and any(analysis.uses_whole_mask for analysis in self._analyses):
            raise InputError(outline.wall_fault)
        if self._anatomy:
            self.setting.refuse_among_results(path := self._anatomy.replace("{subject}", subject))
            refuse_elsewhere(path, outline.space)

    def _check_together(self, problems: Problems) -> None:
        outlines = [self.outline(subject) for subject in self.subjects]
        known = {condition for outline in outlines for condition in outline.conditions}
        note_unmatched(problems, f"datasets.{self.name}.ignore", self.source.ignored, known)
        for fault in sorted(frozenset.intersection(*(outline.unmatched for outline in outlines))):
            problems.add(f"datasets.{self.name}.{fault}. Correct it.")
        surfaces = [(each.source, each.space) for each in outlines if isinstance(each.space, Surface)]
        for source, surface in surfaces[1:]:
            with problems.noting(f"datasets.{self.name}"):
                self._refuse_unlike(*surfaces[0], source, surface)
        for other in outlines[1:] if self.source.shares_space and isinstance(outlines[0].space, Unplaced) else []:
            with problems.noting(f"datasets.{self.name}, {outlines[0].source} and {other.source}"):
                outlines[0].space.positions_in(other.space)

    def _refuse_unlike(self, first_source: object, first: Surface, source: object, surface: Surface) -> None:
        if self.source.shares_space:
            first.places.refuse_other_mesh(surface.places, first_source, source)
        if first.suffix != surface.suffix:
            raise InputError(f"Of {first_source} and {source}, only one is CIFTI. Give subjects the same kind of file.")
        if bool(first.mesh) != bool(surface.mesh):
            raise InputError(
                f"{source if first.mesh else first_source} has no midthickness.surf.gii in its subject's anat folder, "
                "as other subjects have. Add it, or give `mesh`."
            )


class RDMData(Data):
    """Regions' RDMs, which the analyses read for themselves."""

    source: RegionRDMs

    def __init__(self, setting: Setting, name: str, source: RegionRDMs) -> None:
        self.source = source
        super().__init__(setting, name)

    @cached
    def rdms(self, subject: str) -> dict[str, RDM]:
        return self.source.for_subject(subject).read(Wanted(self.unused))

    def files(self, subject: str) -> list[str]:
        return self.source.for_subject(subject).files()

    def trials(self, subject: str) -> pd.DataFrame:
        return pd.DataFrame({"run": "1", "stimulus": next(iter(self.rdms(subject).values())).stimuli})

    def stimuli(self, subject: str) -> set[str]:
        if not self.unused:
            return super().stimuli(subject)
        return {name.casefold() for name in self.source.for_subject(subject).stimuli()}

    def size(self, *subjects: str) -> Size:
        if self.is_simulated:
            return super().size(*subjects)
        stimuli = len(self.trials(subjects[0]))
        return Size(stimuli * len(subjects), stimuli * len(self.source.regions), (1,), stimuli, 1, len(subjects))

    def regions(self) -> list[str]:
        return list(self.source.regions)

    def _check_subject(self, subject: str) -> None:
        first, *others = self.rdms(subject).values()
        for other in others:  # Each must hold the other's stimuli.
            other.pairs(first.stimuli)
            first.pairs(other.stimuli)

    def _check_together(self, problems: Problems) -> None:
        first: dict[tuple[str, bytes], str] = {}
        for subject in self.subjects:
            for region, rdm in self.rdms(subject).items():
                who = f"{region} of subject {subject}"
                if (other := first.setdefault((rdm.source, sha256(rdm.square.tobytes()).digest()), who)) != who:
                    problems.add(
                        f"{rdm.source} gives {other} and {who} the same RDM. "
                        "Put {subject} and {region} in `path` or in `rdm`."
                    )
                    return


def note_unmatched(problems: Problems, option: str, names: Collection[str], known: set[str]) -> None:
    for name in sorted(set(names) - known):
        problems.add(f"{option}: no subject has '{name}'. {suggestion(name, sorted(known))}")
