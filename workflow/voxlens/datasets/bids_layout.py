"""Find the files of each run in a preprocessed BIDS folder."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted

from voxlens.errors import InputError, listing
from voxlens.spaces.hemispheres import HEMI, both_sides

_NIFTI = ("bold.nii.gz", "bold.nii")
_CIFTI, _GIFTI = "bold.dtseries.nii", "bold.func.gii"
_SCANS = ("ses", "task", "acq", "ce", "dir", "run")  # Files that differ in any other entity are versions of one scan.
_OPTIONS = {"task": "task", "ses": "sessions", "space": "space", "res": "resolution"}


@dataclass(frozen=True)
class Run:
    name: str
    bold: Path  # With {hemi}, if each hemisphere has a file.
    events: Path
    sidecars: list[Path]  # From the most general to the most specific.
    confounds: Path | None
    mask: Path | None


@dataclass(frozen=True)
class Choice:
    """The labels to use, by entity. No label means any."""

    by_option: Mapping[str, Sequence[str | None]]  # Of the entities that have an option of their own.
    entities: Mapping[str, Sequence[str | int]]


def entities(path: Path) -> dict[str, str]:
    pairs = (part.split("-", 1) for part in path.name.split(".")[0].split("_") if "-" in part)
    return {key: _label(key, label) for key, label in pairs}


def _label(key: str, label: object) -> str:
    text = str(label).removeprefix(f"{key}-")
    return (text.lstrip("0") or "0") if key in ("run", "echo") else text  # fMRIPrep has turned run-01 into run-1.


def subject_folder(root: Path, subject: str) -> Path:
    return root / f"sub-{subject.removeprefix('sub-')}"


def is_surface(folder: Path, space: str | None) -> bool:
    """Does `space` choose a subject's surfaces? Some pipelines give volumes such a name, and those come first."""
    if not re.fullmatch(r"fsaverage\d?|fsnative|fsLR|onavg", space or ""):
        return False
    return not any(path.name.endswith(_NIFTI) and entities(path).get("space") == space for path in _functional(folder))


def _functional(folder: Path) -> list[Path]:
    return natsorted([*folder.glob("func/sub-*"), *folder.glob("ses-*/func/sub-*")], key=str)


def with_both_sides(left: Path) -> Path:
    return left.with_name(left.name.replace("_hemi-L_", f"_hemi-{HEMI}_"))


def find_runs(root: Path, raw: Path | None, subject: str, choice: Choice) -> list[Run]:
    """Find a subject's runs under `root`. Their events and sidecars may lie under `raw` instead."""
    roots = [raw, root] if raw else [root]
    bolds = _bold_files(subject_folder(root, subject), choice)
    varying = [key for key in _SCANS if len({entities(bold).get(key) for bold in bolds}) > 1]
    runs = [_run(bold, root, roots, varying) for bold in bolds]
    if len({run.name for run in runs}) < len(runs):  # As with one file both zipped and not.
        raise InputError(f"{root} holds several versions of a run: {listing(b.name for b in bolds)}. Keep one of each.")
    return runs


def _run(bold: Path, root: Path, roots: list[Path], varying: list[str]) -> Run:
    labels, place = entities(bold), bold.parent.relative_to(root)
    if not (events := _inherited(roots, place, labels, ("events.tsv",))):
        raise InputError(f"{bold} has no events.tsv. If the events are in the raw BIDS folder, name it as `raw`.")
    if lacking := [path for path in both_sides(with_both_sides(bold)) if not os.path.lexists(path)]:
        raise InputError(f"{lacking[0]} is missing. Add it, or leave its run out with `entities`.")
    confounds = _inherited([root], place, labels | {"desc": "confounds"}, ("timeseries.tsv", "regressors.tsv"))
    masks = _inherited([root], place, labels | {"desc": "brain"}, ("mask.nii.gz", "mask.nii"))
    masks = [mask for mask in masks if entities(mask).get("space") == labels.get("space")]
    return Run(
        name="_".join(f"{key}-{labels[key]}" for key in varying if key in labels).removeprefix("run-") or "1",
        bold=with_both_sides(bold),
        events=events[-1],
        sidecars=_sidecars(bold, roots, place),
        confounds=confounds[-1] if confounds else None,
        mask=masks[-1] if masks else None,
    )


def _sidecars(bold: Path, roots: list[Path], place: Path) -> list[Path]:
    """A surface run's own sidecar may lack its timing, which that of the same scan's volume then gives."""
    labels = entities(bold)
    inherited = _inherited(roots, place, labels, ("bold.json",))
    if bold.name.endswith(_NIFTI):
        return inherited
    volumes = sorted(bold.parent.glob(f"sub-*_task-{labels['task']}_*desc-preproc_bold.json"))
    own = [path for path in inherited if "space" in entities(path)]
    return [
        *(path for path in inherited if path not in own),
        *[path for path in volumes if _scan(entities(path)) == _scan(labels)][:1],
        *own,
    ]


def missing_runs(runs: list[Run], choice: Choice) -> set[str]:
    """Return the chosen `run` labels that a subject lacks."""
    chosen = {_label("run", label) for label in choice.entities.get("run", [])}
    return chosen - {entities(run.bold).get("run", "none") for run in runs}


def _candidates(folder: Path, choice: Choice) -> dict[Path, dict[str, str]]:
    """Return the volumes or the surfaces, whichever `space` names. Of a pair of files, the left stands for both."""
    paths, (space,) = _functional(folder), choice.by_option["space"]
    surfaces = {path: entities(path) for path in paths if path.name.endswith((_CIFTI, _GIFTI))}
    spaces = natsorted({labels.get("space", "none") for labels in surfaces.values()})
    if not is_surface(folder, space):
        found = {path: entities(path) for path in paths if path.name.endswith(_NIFTI)}
        if not any(labels.get("desc") == "preproc" or "desc" in choice.entities for labels in found.values()):
            fix = f"Set `space` to a surface: {listing(spaces)}" if spaces else "Check `root` and `subjects`"
            if not spaces and any("boldref" in path.name for path in paths):
                fix = "Run fMRIPrep with `--level full`, as lower levels resample no BOLD"
            raise InputError(f"{folder} has no func/*_desc-preproc_bold.nii.gz. {fix}.")
        return found
    if space not in spaces:
        others = f", only {listing(spaces)}" if spaces else ""
        raise InputError(f"{folder} has no surface BOLD in space-{space}{others}. Correct `space`.")
    found = {path: labels for path, labels in surfaces.items() if labels.get("space") == space}
    if whole := {path: labels for path, labels in found.items() if path.name.endswith(_CIFTI)}:
        return whole
    lefts = (path.with_name(path.name.replace("_hemi-R_", "_hemi-L_")) for path in found)
    return {path: entities(path) for path in lefts}


def _bold_files(folder: Path, choice: Choice) -> list[Path]:
    found = _candidates(folder, choice)
    preprocessed = {"desc": ["preproc"]} if next(iter(found)).name.endswith(_NIFTI) else {}
    for key, given in {**preprocessed, **choice.by_option, **choice.entities}.items():
        wanted = [_label(key, label) for label in given if label is not None]
        present = natsorted({labels.get(key, "none") for labels in found.values()})
        # A subject may lack some of the chosen runs, but not all.
        if (missing := [label for label in wanted if label not in present]) and (key != "run" or missing == wanted):
            option = "entities" if key in choice.entities else _OPTIONS[key]
            raise InputError(f"{folder} has no {key}-{missing[0]}, only {listing(present)}. Correct `{option}`.")
        found = {path: labels for path, labels in found.items() if not wanted or labels.get(key, "none") in wanted}
    # fMRIPrep combines a multi-echo scan's echoes into a file without `echo`.
    combined = {_scan(labels) for labels in found.values() if "echo" not in labels}
    found = {path: labels for path, labels in found.items() if "echo" not in labels or _scan(labels) not in combined}
    _refuse_versions(list(found.values()), folder)
    return list(found)


def _scan(labels: dict[str, str]) -> tuple[str | None, ...]:
    return tuple(map(labels.get, _SCANS))


def _refuse_versions(found: list[dict[str, str]], folder: Path) -> None:
    """Runs must share their space, and no scan may be there in two versions."""
    for key in (key for key in (*_OPTIONS, *sorted(set().union(*found))) if key not in _SCANS):
        versions: dict[object, set[str]] = {}
        for labels in found:
            scope = "all runs" if key in (*_OPTIONS, "cohort") else _scan(labels)
            versions.setdefault(scope, set()).add(labels.get(key, "none"))
        if present := next((natsorted(labels) for labels in versions.values() if len(labels) > 1), None):
            option = _OPTIONS.get(key, f"entities: {{{key}: ...}}")
            raise InputError(f"{folder} has BOLD files for {key} {listing(present)}. Choose one with `{option}`.")


def _inherited(roots: list[Path], place: Path, labels: dict[str, str], endings: tuple[str, ...]) -> list[Path]:
    """Return the files that apply to a run under BIDS inheritance, the most specific last."""
    found = []
    for root in roots:
        for level in [*reversed(place.parents), place]:
            named = [path for ending in endings for path in sorted((root / level).glob(f"*{ending}"))]
            fitting = [path for path in named if path.name[0] != "." and entities(path).items() <= labels.items()]
            found += sorted(fitting, key=lambda path: len(entities(path)))
    return found
