"""When a run's scans were taken, and which fMRIPrep wrote them."""

import json
import re
from pathlib import Path

import numpy as np

from voxlens.datasets.bids_layout import Run
from voxlens.errors import InputError, reading
from voxlens.types import Array, Facts

Version = tuple[int, ...]


def fmriprep_version(description: Path) -> Version | None:
    """Read it from dataset_description.json. It is None for any other pipeline, and empty if it is not stated."""
    if not description.exists():
        return None
    with reading(description, "JSON"):
        facts = json.loads(description.read_bytes())
        pipeline = (facts.get("GeneratedBy") or [facts.get("PipelineDescription", {})])[0]
        version = tuple(map(int, re.findall(r"\d+", pipeline.get("Version", ""))[:3]))
        return version if pipeline.get("Name", "").lower() == "fmriprep" else None


def scan_times(run: Run, scans: int, slice_time_ref: float | None, fmriprep: Version | None) -> Array:
    sidecar: Facts = {}
    for path in run.sidecars:
        with reading(path, "JSON"):
            sidecar |= json.loads(path.read_bytes())
    repetition = sidecar.get("RepetitionTime")
    if not isinstance(repetition, int | float) or not 0 < repetition < 100:
        raise InputError(f"{run.bold} needs a JSON sidecar with its RepetitionTime in seconds, not {repetition}.")
    if scans < 2:
        raise InputError(f"{run.bold} has one scan. Remove it, or choose runs with `entities`.")
    # Slice-timing correction moves every slice to one moment of the repetition: StartTime, by default the middle.
    if slice_time_ref is not None:
        start = slice_time_ref * repetition
    else:
        # Before 20.2.4, fMRIPrep corrected slice timing wherever it knew the slices' times, and did not record it.
        unrecorded = "SliceTiming" in sidecar and (1,) <= (fmriprep or ()) < (20, 2, 4)
        start = sidecar.get("StartTime", repetition / 2 if sidecar.get("SliceTimingCorrected", unrecorded) else 0)
    return start + repetition * np.arange(scans)
