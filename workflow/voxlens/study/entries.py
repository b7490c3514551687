"""The entries of a config that an analysis may name, and the checks that analyses share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from voxlens.datasets.nifti import NiftiReader
from voxlens.datasets.reader import EVERYONE, Reader, Source
from voxlens.errors import InputError, suggestion
from voxlens.models.image_model import ImageModel
from voxlens.registry import Registry
from voxlens.results.analysis import AnalysisOptions
from voxlens.spaces.grid import A_LIST
from voxlens.spaces.places import Places
from voxlens.spaces.surface import GIVE_MESH
from voxlens.study.sweeps import Point

Entry = TypeVar("Entry")
Sweeps = dict[str, Mapping[str, Point]]  # Each entry's points.


class Catalogue(NamedTuple):
    """A section whose entries each have a `kind`, and may be sweeps."""

    kinds: Registry
    meaning: str


@dataclass(frozen=True)
class Entries:
    datasets: Mapping[str, Source]
    catalogues: Mapping[str, Sweeps]

    def source_and_subjects(self, analysis: AnalysisOptions) -> tuple[Source, tuple[str, ...]]:
        source = known(analysis.dataset, "datasets", self.datasets)
        if analysis.subjects == EVERYONE:
            return source, source.subjects
        for subject in analysis.subjects:
            known(subject, "dataset's subjects", dict.fromkeys(source.subjects))
        return source, analysis.subjects or source.subjects

    def models(self, names: Sequence[str], images: str | None) -> Sweeps:
        sweeps = {base: known(base, "models", self.catalogues["models"]) for base in names}
        for base, points in sweeps.items():
            if not images and any(isinstance(point.options, ImageModel) for point in points.values()):
                raise InputError(f"model '{base}' needs the folder of `images`.")
        return sweeps


def known(name: str, section: str, known: Mapping[str, Entry]) -> Entry:
    if name not in known:
        raise InputError(f"'{name}' is not among the {section}. {suggestion(name, known)}")
    return known[name]


def refuse_without_geometry(what: str, source: Source, fix: str = "") -> None:
    if isinstance(source, Reader) and source.has_geometry:
        return
    if isinstance(source, Reader) and source.is_surface:
        raise InputError(f"{what} needs the shape of the surface. {GIVE_MESH}")
    if isinstance(source, NiftiReader):
        raise InputError(f"{what} needs neighbours. {A_LIST}")
    raise InputError(f"{what} needs voxels with positions, and these data have none.{fix}")


def check_places(places: Places, searchlight: bool, source: Source, subjects: tuple[str, ...]) -> None:
    if searchlight:
        refuse_without_geometry("a `searchlight`", source)
    if places.shared_images and len(subjects) > 1 and not source.shares_space:
        raise InputError(
            f"{places.shared_images[0]} fits several subjects only in a shared space. Declare the dataset's `space`, "
            "or put {subject} in its path."
        )


def refuse_unlike(measures: Sequence[str]) -> None:
    if measures[0] != measures[-1]:
        raise InputError(f"{measures[0]} cannot be compared with {measures[-1]}. Name two analyses of one kind.")
