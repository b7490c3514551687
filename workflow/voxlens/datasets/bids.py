"""Betas from preprocessed BOLD runs, by a general linear model per run."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from voxlens.costs import Cost, Size
from voxlens.datasets.bids_anatomy import find_cortex, find_mesh, refuse_other_anatomies
from voxlens.datasets.bids_layout import Choice, Run, entities, find_runs, is_surface, missing_runs, subject_folder
from voxlens.datasets.bids_scans import surface_scans, volume_scans
from voxlens.datasets.bids_timing import fmriprep_version, scan_times
from voxlens.datasets.confounds import AUTO, read_confounds
from voxlens.datasets.copies import noise_signature, refuse_copied_scans, sampled
from voxlens.datasets.events import read_events
from voxlens.datasets.glm import OWN_UNITS, PERCENT, RunModel, estimable, holds_signal
from voxlens.datasets.reader import Betas, GLMReader, Outline
from voxlens.datasets.task_motion import adapted, confound_betas
from voxlens.errors import InputError, Problems, in_prose
from voxlens.options import Distinct, File, planning
from voxlens.spaces.fsaverage import is_fsaverage5
from voxlens.spaces.hemispheres import CIFTI, GIFTI, is_cifti
from voxlens.spaces.surface import Surface
from voxlens.spaces.volume import Volume
from voxlens.types import Array

Entities = dict[str, Annotated[tuple[str | int, ...], Field(min_length=1)]]


class BIDSReader(GLMReader):
    has_confounds: ClassVar[bool] = True

    format: Literal["bids"] = "bids"
    root: File
    """The folder of preprocessed runs, as fMRIPrep writes it."""
    raw: File | None = None
    """The raw BIDS folder, if the events are there."""
    task: Distinct[str] = Field(min_length=1)
    """The `task-` label, or a list of several. The trials have it in their column `task`."""
    sessions: tuple[str, ...] = ()
    """The `ses-` labels to use; by default all."""
    space: str | None = None
    """The `space-` label, needed if there are several. Naming a template declares it shared. `fsaverage5`,
    `fsaverage`, `fsnative` and `fsLR` choose [the surface](surfaces.md)."""
    resolution: str | None = None
    """The `res-` label, needed if there are several."""
    entities: Entities = Field(default={})
    """The labels to use of any other entity, as in `{acq: mb4, run: [1, 2]}`. `none` is a file without it."""
    slice_time_ref: float | None = Field(default=None, ge=0, le=1)
    """When in the repetition a scan counts as taken, 0.5 after the usual slice-timing correction. By default the
    sidecars say."""
    condition: str = "trial_type"
    """The events column that names the stimulus."""
    betas: Literal["condition", "trial", "lss"] = "condition"
    """One beta per run and condition, or per event: from one model or [each from its own](inputs.md#single-trials)."""
    smoothing: float = Field(default=0, ge=0, le=30)
    """The full width at half maximum, in millimetres, of a Gaussian that smooths the scans within the mask."""
    confounds: tuple[str, ...] = (AUTO,)
    """What to regress out: columns, patterns such as `a_comp_cor_0[0-5]`, or the strategies `motion`,
    `spin_history`, `wm_csf`, `high_pass`, `compcor`, `ica_aroma`, `scrub`, `simple` and `scrubbing`.
    [`auto`](inputs.md#head-motion) is the six motion parameters or, for a subject whose motion differs between
    conditions, `motion` and `spin_history`."""
    hrf: Literal["glover", "spm"] = "glover"
    """The haemodynamic response."""
    high_pass: float = Field(default=1 / 128, ge=0)
    """The cut-off of the cosine drift model, in Hz. fMRIPrep's cosines take its place if `confounds` has them,
    unless they are fewer."""
    mask: File | None = None
    """A brain mask on any grid of the data's space. By default, what all runs' masks share."""
    mesh: File | None = None
    """On the surface, its midthickness or white mesh, with `{hemi}`. By default the one that fMRIPrep left."""

    @field_validator("entities")
    @classmethod
    def _other_entities(cls, entities: Entities) -> Entities:
        entities = dict(sorted((key.lower(), labels) for key, labels in entities.items()))
        if {"space", "sub"} & entities.keys():
            raise InputError("choose those with `space` and `subjects`, not `entities`.")
        return entities

    @property
    def is_surface(self) -> bool:
        return is_surface(subject_folder(Path(self.root), self.subjects[0]), self.space)

    @property
    def has_geometry(self) -> bool:
        with suppress(InputError):  # The check of inputs reports it.
            return not self.is_surface or is_fsaverage5(self.space) or bool(self._mesh(self._runs()[0]))
        return True

    @property
    def map_suffix(self) -> str:
        if not self.is_surface:
            return super().map_suffix
        with suppress(InputError):
            return CIFTI if is_cifti(self._runs()[0].bold) else GIFTI
        return GIFTI

    def _mesh(self, run: Run) -> str | None:
        if self.mesh or not self.is_surface or is_fsaverage5(self.space):
            return self.mesh
        return find_mesh(Path(self.root), run)

    def _mask(self, run: Run) -> str | None:
        return self.mask or (find_cortex(Path(self.root), run) if self.space == "fsnative" else None)

    @property
    def subject_path(self) -> str:
        return Path(self.root, "sub-{subject}").as_posix() + "/"

    def tells_subjects_apart(self) -> bool:
        return True

    def files(self) -> list[str]:
        paths: list[object] = []
        for run in (runs := self._runs()):
            paths += [run.bold, run.events, *run.sidecars, run.confounds, run.mask]
            if run.confounds and (sidecar := run.confounds.with_suffix(".json")).exists():
                paths.append(sidecar)
        if self._description.exists():
            paths.append(self._description)
        paths += [self._mask(runs[0]), self._mesh(runs[0]), self.labels]
        return list(dict.fromkeys(str(path) for path in paths if path))

    def survey(self) -> Outline:
        runs, problems, models, conditions = self._runs(), Problems(), [], set()
        fmriprep = fmriprep_version(self._description)
        refuse_other_anatomies(Path(self.root), runs)
        if self.is_surface:
            scans = surface_scans(runs, self._mesh(runs[0]), self.space, self._mask(runs[0]), fmriprep, problems)
        else:
            scans = volume_scans(runs, self.mask, fmriprep, problems)
            if self.mesh:
                problems.add(f"{runs[0].bold} is a volume. Leave `mesh` out, or choose a surface as `space`.")
        if self.smoothing and isinstance(scans.space, Surface) and not scans.space.mesh:
            problems.add(f"{runs[0].bold} comes without its mesh, which `smoothing` needs. Give `mesh`.")
        for run, count in scans.counts:
            with problems.noting():
                model, modelled = self._model(run, scan_times(run, count, self.slice_time_ref, fmriprep))
                models.append(model)
                conditions |= modelled
        problems.raise_all()

        space, kept = scans.space, estimable(models)
        trials, marks = (
            pd.concat([model.trials for model in models], ignore_index=True).fillna(""),
            np.concatenate(kept),
        )
        lost = trials[~marks].itertuples()
        trials = trials[marks].reset_index(drop=True)
        return Outline(
            trials,
            space,
            partial(_fit, models, kept, space, self.smoothing, trials=trials),
            source=runs[0].bold.parent,
            trials_source=runs[0].events.parent,
            simulated=scans.simulated,
            conditions=frozenset(conditions),
            left_out=tuple(f"{row.stimulus} in run {row.run}, at {float(row.onset):g} s" for row in lost),
            scans=tuple(len(model.wanted) for model in models),
            steps=(*scans.steps, *_steps(models)),
            unmatched=self._unmatched(models),
            has_brain_mask=scans.has_brain_mask,
            wall_fault=scans.wall_fault,
        )

    def outline(self, unused: Collection[str] = ()) -> Outline:
        found = super().outline(unused)  # Only now do the trials have all the labels that motion might follow.
        return replace(found, load=partial(found.load, trials=found.trials))  # type: ignore[call-arg]

    @property
    def _choice(self) -> Choice:
        labels = {"task": self.task, "ses": self.sessions, "space": (self.space,), "res": (self.resolution,)}
        return Choice(labels, self.entities)

    @property
    def _description(self) -> Path:
        return Path(self.root, "dataset_description.json")

    def _runs(self) -> list[Run]:
        return find_runs(Path(self.root), Path(self.raw) if self.raw else None, self.subjects[0], self._choice)

    def _model(self, run: Run, times: Array) -> tuple[RunModel, set[str]]:
        """Return a run's model, and all the conditions in it."""
        if self.confounds and run.confounds is None:
            raise InputError(f"{run.bold} has no desc-confounds_timeseries.tsv. Add it, or set `confounds: []`.")
        seconds = times[-1] + times[1] - times[0]
        events, trials = read_events(run, seconds, self.condition, self.ignore, per_event=self.betas != "condition")
        trials = self._with_task(trials, run)
        confounds = read_confounds(run.confounds, len(times), self.confounds)
        model = RunModel.of(run, times, events, trials, confounds, self.hrf, self.high_pass, self.betas == "lss")
        return model, set(events["condition"])

    def _unmatched(self, models: list[RunModel]) -> frozenset[str]:
        patterns = frozenset.intersection(*(model.confounds.unmatched for model in models))
        faults = {f"confounds: '{pattern}' matches no column in any run" for pattern in patterns}
        lacking = missing_runs([model.run for model in models], self._choice)
        return frozenset(faults | {f"entities: no subject has run-{label}" for label in lacking})

    def _with_task(self, trials: pd.DataFrame, run: Run) -> pd.DataFrame:
        """A column `task` of the events themselves gives way only where tasks must be told apart."""
        if "task" in trials and len(self.task) == 1:
            return trials
        return trials.rename(columns={"task": "events_task"}).assign(task=entities(run.bold)["task"])

    @planning
    def cost(self, size: Size) -> Cost:
        run = 4e-6 * size.voxels * max(size.scans, default=0)  # Megabytes.
        fitting = sum(size.scans) * (6e-7 * size.voxels + (8e-8 if self.smoothing else 2e-8) * prod(size.shape))
        if size.on_surface:  # A denser mesh has more vertices in each kernel too.
            fitting += 4e-12 * (self.smoothing * size.voxels) ** 2 * (5 * len(size.scans) + 0.01 * sum(size.scans))
        return Cost(100 + 5 * size.megabytes + 4 * run, 1.3 + fitting)

    @planning
    def describe(self) -> str:
        response = {"glover": "Glover's", "spm": "SPM's canonical"}[self.hrf]
        parts = [f"{response} haemodynamic response", "AR(1) noise"]
        parts += [f"cosine drifts slower than {1 / self.high_pass:.3g} s"] if self.high_pass else []
        named = [name for name in self.confounds if name.lower() != AUTO]
        parts += ["the six motion parameters"] if len(named) < len(self.confounds) else []
        parts += [f"the confounds {in_prose(named)}"] if named else []
        ignored = f" Events of {in_prose(self.ignore)} were modelled and not analysed." if self.ignore else ""
        smoothing = "without further smoothing"
        if self.smoothing:
            smoothing = f"after smoothing with a Gaussian of {self.smoothing:g} mm FWHM "
            smoothing += "along the cortex" if self.is_surface else "within the mask"
        each, model = self.betas, "a general linear model in nilearn (Abraham et al. 2014)"
        if self.betas == "lss":
            each, model = (
                "trial",
                "a general linear model of that trial and the sum of the others (Mumford et al. 2012)",
            )
        return (
            f"One response to each {each} in each run was estimated "
            f"{smoothing}, by {model}, with {in_prose(parts)}.{ignored}"
        )


def _steps(models: list[RunModel]) -> Iterator[str]:
    if not all(model.confounds.steady.all() for model in models):
        yield "Each scan that was flagged as non-steady-state had a regressor of its own."
    if any(model.confounds.cosines.size for model in models):
        yield "Drifts were modelled by one set of cosines: fMRIPrep's own, unless the cut-off called for more."


def _fit(
    models: list[RunModel], kept: list[Array], space: Volume | Surface, smoothing: float, trials: pd.DataFrame
) -> Betas:
    """Estimate the kept trials of every run, and refuse runs that are copies or differ in unit."""
    betas, run_in, signatures, checksums = [], {}, {}, {}
    models, motion = adapted(models, kept, trials)
    for model, theirs in zip(models, kept):
        path = model.run.bold
        bold = space.read_values(path)
        sample, checksums[path] = sampled(bold), hashlib.sha256(bold.data).digest()
        signatures[path] = noise_signature(model.residuals(sample - sample[0]))
        if smoothing:
            space.smooth(bold, holds_signal(bold), smoothing)
        values, unit = model.fit(bold, theirs)
        betas.append(values)
        run_in[unit] = path
    refuse_copied_scans(signatures, checksums)
    if len(run_in) > 1:
        raise InputError(
            f"{run_in[PERCENT]} has a baseline and {run_in[OWN_UNITS]} has none, so their betas would differ in unit. "
            "Give runs that were preprocessed alike."
        )
    return Betas(np.concatenate(betas), unit, confound_betas(models, kept), motion)
