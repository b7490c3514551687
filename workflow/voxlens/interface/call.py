"""One analysis from Python, as a study of its own. It has the workflow's checks and steps, and runs in this process."""

import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from voxlens.datasets.held import Held, HeldResponses
from voxlens.datasets.reader import Source
from voxlens.errors import InputError, listing
from voxlens.files.tables import column_name
from voxlens.interface.inputs import marks_of, mesh_of, read_responses, trial_table
from voxlens.interface.repeats import unnamed_stimuli
from voxlens.models.held import HeldModel
from voxlens.parallel import usable_threads
from voxlens.results.folder import ResultsFolder, description
from voxlens.results.units import ALL, AVERAGE, GROUP, unit_of
from voxlens.spaces.hemispheres import HEMI
from voxlens.spaces.space import Space
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.study.job import Job
from voxlens.study.step import Context
from voxlens.study.study import Study
from voxlens.types import Facts

DATASET, ONLY_SUBJECT = "data", "1"


class Call:
    """Gathers the config of the study. Its results stay in a temporary folder while anything refers to them."""

    def __init__(self, section: str, name: str | None, subjects: Iterable[object]) -> None:
        self.section, self.name = section, name or section
        self.subjects = list(map(str, subjects))
        self.folder = ResultsFolder(tempfile.mkdtemp(prefix="voxlens-"), [], {}, is_temporary=True)
        self.config: Facts = {"output": str(self.folder.root), "job_hours": 1e9}
        self.meshes: Facts = {}

    @classmethod
    def on(cls, section: str, name: str | None, responses: Any) -> Self:
        """A dictionary by subject makes a group."""
        if isinstance(responses, Mapping) and not responses:
            raise InputError("`responses` is empty. Give each subject's, by their name.")
        return cls(section, name, responses if isinstance(responses, Mapping) else [ONLY_SUBJECT])

    def is_by_subject(self, value: Any) -> bool:
        return isinstance(value, Mapping) and bool(value) and set(map(str, value)) >= set(self.subjects)

    def own(self, value: Any, subject: str) -> Any:
        """Return a subject's part of an argument, which is one for all or a dictionary by subject."""
        return {str(key): each for key, each in value.items()}[subject] if self.is_by_subject(value) else value

    def read(self, responses: Any, mask: Any, mesh: Any, columns: Mapping[str, Any], trials: Any) -> dict[str, Held]:
        """`columns` are arguments with a value for each trial, and `trials` holds any further ones."""
        held = {}
        for subject in self.subjects:
            theirs, where, on, further = (self.own(value, subject) for value in (responses, mask, mesh, trials))
            given = {name: self.own(value, subject) for name, value in columns.items() if value is not None}
            if unnamed := [name for name, value in given.items() if isinstance(value, Mapping)]:
                raise InputError(f"The dictionary of {unnamed[0]} lacks a subject. It needs {listing(self.subjects)}.")
            with self._of(subject):
                values, space, simulated = read_responses(theirs, where, on)
                further = {column_name(str(name)): each for name, each in ({} if further is None else further).items()}
                held[subject] = Held(values, trial_table(len(values), further | given), space, simulated)
            self.meshes[unit_of(subject)] = mesh_of(theirs)
        return held

    @contextmanager
    def _of(self, subject: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"Subject {subject}: {error}" if len(self.subjects) > 1 else str(error)) from None

    def hold(self, held: Mapping[str, Held], space: str | None) -> None:
        if len({type(one.space) for one in held.values()}) > 1:
            raise InputError("The subjects' `responses` are of different kinds. Give all as images, or all as arrays.")
        self.held, space = held, space or ("one" if _lie_alike([one.space for one in held.values()]) else None)
        self.source = HeldResponses.of({"subjects": self.subjects, "space": space, "held": held}, "`responses`")
        self.use(self.source)

    def use(self, source: Source) -> None:
        self.config["datasets"] = {DATASET: source}

    def hold_models(self, models: Mapping[str, Any] | None) -> list[str]:
        if not models:
            raise InputError("`models` is empty. Give at least one, by its name.")
        if len(self.subjects) > 1 and self.is_by_subject(models):
            raise InputError("`models` is by subject, but all subjects share their models. Give each by its name.")
        held = {str(name): HeldModel(values=model, source=f"Model '{name}'") for name, model in models.items()}
        self.config["models"] = held
        return list(held)

    def places(self, regions: Any) -> Facts:
        """Return the options that name the regions, as files."""
        if regions is None:
            return {}
        if hasattr(regions, "labels_img"):
            regions = _regions_of_masker(regions)
        if len(self.subjects) > 1 and self.is_by_subject(regions):
            by_subject = {subject: self.own(regions, subject) for subject in self.subjects}
            names = dict.fromkeys(name for theirs in by_subject.values() for name in theirs)
            regions = {name: {who: theirs.get(name) for who, theirs in by_subject.items()} for name in names}
        files = (self._region_file(number, *named) for number, named in enumerate(regions.items(), start=1))
        return {"regions": dict(zip(map(str, regions), files))}

    def _region_file(self, number: int, name: object, region: Any) -> str:
        if isinstance(region, str | PathLike):
            return str(region)
        stem = f"{self.folder.root}/regions/{number}-" + re.sub(r"\W+", "_", str(name))[:40]
        is_one = self.source.shares_space and not self.is_by_subject(region)
        stem += "" if is_one else "_sub-{subject}"
        for subject in self.subjects[:1] if is_one else self.subjects:
            space, theirs = _all_places(self.held[subject].space), self.own(region, subject)
            with self._of(subject):
                marks = np.zeros(space.size) if theirs is None else marks_of(theirs, f"Region '{name}'", space)
            space.write_map(stem.replace("{subject}", subject) + self.source.map_suffix, marks.astype(np.float32))
        return stem + self.source.map_suffix.replace("_hemi-L", f"_hemi-{HEMI}")

    def run(self, options: Facts, seed: int, threads: int | None) -> tuple[Any, Any]:
        """Return the result, and the analysis that was planned for it."""
        config = self.config | {"seed": seed, self.section: {self.name: {"dataset": DATASET} | options}}
        try:
            study = Study(config)
            for note in study.check():
                warnings.warn(self._plain(note), stacklevel=3)
            (analysis,) = study.listed
            self._run_jobs([*study.data[DATASET].jobs(), *study.vision.jobs(), *analysis.jobs()], threads)
        except InputError as error:
            raise InputError(self._plain(str(error))) from None
        folder, data = self.folder, {DATASET: study.data[DATASET].result_files()}
        outputs = (Path(path).relative_to(folder.root) for job in analysis.jobs() for path in job.outputs)
        folder.paths = [path for path in outputs if path.parts[0] == self.section]
        folder.described = description(str(folder.root), data, {self.section: [analysis.files()]})
        result = analysis.Result(folder, self.section, self.name)
        result.held["meshes"] = self.meshes | dict.fromkeys(
            (ALL, AVERAGE, GROUP), next(iter(self.meshes.values()), None)
        )
        return result, analysis

    def _plain(self, message: str) -> str:
        """Leave out the places of a folder and a config that the caller never saw."""
        entry = re.escape(f"{self.section}.{self.name}")
        return re.sub(rf"^{entry}(: |, |\.)", "", message.replace(f"{self.folder.root}/", ""), flags=re.MULTILINE)

    def _run_jobs(self, jobs: Sequence[Job], threads: int | None) -> None:
        context = Context(usable_threads(threads), self.folder.root / "checkpoints", self.name)
        layout, total = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}", sum(job.cost.seconds for job in jobs)
        with tqdm(total=total, bar_format=layout, delay=3, leave=False) as progress:
            for job in jobs:
                progress.set_description_str(job.name, refresh=False)
                progress.update(0)
                job.step.run(context)
                progress.update(min(job.cost.seconds, total - progress.n))


def _lie_alike(spaces: Sequence[Space]) -> bool:
    """Images on one grid, or surfaces with the same vertices, are in one space. Arrays cannot show that they are."""
    first = spaces[0]
    if isinstance(first, Volume):
        return bool(first.grid.code) and all(isinstance(one, Volume) and one.grid.matches(first.grid) for one in spaces)
    if isinstance(first, Surface):
        return all(isinstance(one, Surface) and one.places.vertices == first.places.vertices for one in spaces)
    return False


def _all_places(space: Space) -> Space:
    """One file of a region serves people whose masks differ."""
    if isinstance(space, Volume):
        return Volume.on(space.grid)
    return replace(space, mask=space.listed) if isinstance(space, Surface) else space


def _regions_of_masker(masker: Any) -> Facts:
    """Split the atlas of nilearn's NiftiLabelsMasker, under the names that it gives its regions."""
    from nilearn.image import math_img
    from sklearn.base import clone

    fitted = clone(masker).fit()
    rows = fitted.lut_[fitted.lut_["index"] != fitted.background_label]
    atlas = fitted.labels_img_
    masks = {name: math_img(f"atlas == {int(index)}", atlas=atlas) for index, name in zip(rows["index"], rows["name"])}
    return {name: mask for name, mask in masks.items() if mask.get_fdata().any()}


def with_stimuli(held: Mapping[str, Held], models: Mapping[str, Any] | None) -> dict[str, Held]:
    """By default trials lie in one run, and show the stimuli of the models' rows."""
    for one in held.values():
        if "run" not in one.trials:
            one.trials["run"] = "1"
        if "stimulus" not in one.trials:
            one.trials["stimulus"] = unnamed_stimuli(models or {}, len(one.trials)).astype(str)
    return dict(held)
