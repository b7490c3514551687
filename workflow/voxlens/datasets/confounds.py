"""Choose confounds from fMRIPrep's table, by column, pattern or named strategy."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from voxlens.datasets.motion import (
    DISPLACEMENT,
    DISPLACEMENT_LIMIT,
    EXPANSION,
    PARAMETERS,
    SPIN_HISTORY,
    derivative,
    expanded,
    framewise_displacement,
    lagged,
)
from voxlens.errors import InputError, reading, suggestion
from voxlens.files.tables import column_name, numbers, read_table
from voxlens.types import Array

AUTO = "auto"
# The names and defaults of nilearn's load_confounds and load_confounds_strategy. `global_signal` is a column anyway.
STRATEGIES = {
    "motion": expanded(*PARAMETERS),
    "wm_csf": ["white_matter", "csf"],
    "high_pass": ["cosine*"],
    "compcor": ["compcor", "cosine*"],  # fMRIPrep filters the data with these cosines before it finds the components.
    "scrub": ["scrub"],
    "ica_aroma": ["aroma_motion*"],  # nilearn's "basic". Its "full" means reading a smoothed image.
    "non_steady_state": [],  # Always modelled.
}
STRATEGIES["simple"] = ["cosine*", *STRATEGIES["motion"], *STRATEGIES["wm_csf"]]
STRATEGIES["scrubbing"] = ["cosine*", *STRATEGIES["motion"], *expanded("white_matter", "csf"), "scrub"]
STRATEGIES["spin_history"] = SPIN_HISTORY
STRATEGIES[AUTO] = PARAMETERS  # To begin with: see `task_motion`.
SCRUB_LIMITS = {DISPLACEMENT: DISPLACEMENT_LIMIT, "std_dvars": 1.5}
SHORTEST_SEGMENT = 5

# fMRIPrep writes these columns only at need: a quiet or short run has none.
_AT_NEED = [
    f"{stem}{joint}{number:02}"
    for stem in ("motion_outlier", "non_steady_state_outlier", "cosine")
    for joint in ("", "_")
    for number in range(100)
]
_COSINE = re.compile(r"cosine_?\d+")
_NON_STEADY = re.compile(r"non_?steady_?state")
_TERMS: dict[str, Callable[[Array], Array]] = {"derivative1": derivative, "power2": np.square, "lag1": lagged}
_DERIVED = re.compile(f"(.+)_({'|'.join(_TERMS)})")


@dataclass(frozen=True, eq=False)
class Confounds:
    values: Array  # (scans, regressors)
    steady: Array  # Marks the scans that fMRIPrep did not flag as non-steady-state.
    unmatched: frozenset[str] = frozenset()  # The patterns that should match a column somewhere, and do not here.
    # The time courses that were measured, by name: those among the `values`, and all of the motion in any case.
    measured: pd.DataFrame = field(default_factory=pd.DataFrame)
    displacement: Array = field(default_factory=lambda: np.empty(0))  # Of the steady scans, where it is known.
    adapts: bool = False  # Was `auto` asked for?
    cosines: Array = field(default_factory=lambda: np.empty((0, 0)))  # fMRIPrep's, which are not among the `values`.

    def with_expansion(self) -> "Confounds":
        """Add the rest of the strategies `motion` and `spin_history` to the six parameters."""
        return replace(self, values=np.hstack([self.values, self.measured[EXPANSION]]))


def read_confounds(path: Path | None, scans: int, asked: Sequence[str]) -> Confounds:
    """Scans flagged as non-steady-state get a regressor each, whatever is asked for."""
    table = pd.DataFrame() if path is None else read_table(path)
    flags = [name for name in table if _NON_STEADY.match(name)]
    if path is None or not (asked or flags or len(table) == scans):
        return Confounds(np.empty((scans, 0)), np.ones(scans, bool), measured=_filled({}, scans))
    if len(table) != scans:
        raise InputError(f"{path} has {len(table)} rows for {scans} scans. Give one row per scan.")
    unsteady: Array = np.nan_to_num(numbers(table[flags], path, blanks=True)).sum(axis=1) > 0
    columns, read, censored, unmatched = [], _Columns(table, path), unsteady.copy(), set()
    for given in asked:
        name = _spelling(given)
        for entry in [name] if name in table else STRATEGIES.get(name, [name]):
            if entry in table:
                columns.append(entry)
            elif entry == "scrub":
                censored |= _scrubbed(read)
            elif entry == "compcor":
                columns += _anatomical_components(table, path)
            elif set(entry) & set("*?[") or entry in _AT_NEED:
                columns += (found := [column for column in table if fnmatchcase(column, entry)])
                if not found and not any(fnmatchcase(column, entry) for column in _AT_NEED):
                    unmatched.add(given)
            else:
                columns.append(entry)
    chosen = {name: read[name] for name in columns if not _COSINE.fullmatch(name)}
    cosines = {name: read[name] for name in columns if _COSINE.fullmatch(name)}
    motion = {}
    for name in (*PARAMETERS, *EXPANSION):
        with suppress(InputError):  # A fault in a column that nobody asked for stops nothing.
            motion[name] = read[name]
    measured = {name: values for name, values in chosen.items() if name not in _AT_NEED} | motion
    displacement = motion.get(DISPLACEMENT, np.full(scans, np.nan))
    spikes = np.arange(scans)[:, None] == np.flatnonzero(censored)
    return Confounds(
        np.hstack([_filled(chosen, scans), spikes]),
        ~unsteady,
        frozenset(unmatched),
        _filled(measured, scans),
        displacement[~unsteady & np.isfinite(displacement)],
        AUTO in map(_spelling, asked) and set(EXPANSION) <= set(motion),
        _filled(cosines, scans).to_numpy(),
    )


class _Columns(dict[str, Array]):
    """Reads each column once, or works it out as fMRIPrep would if the table lacks it. An unknown value is NaN."""

    def __init__(self, table: pd.DataFrame, path: Path) -> None:
        self.table, self.path = table, path

    def __missing__(self, name: str) -> Array:
        if name in self.table:
            self[name] = numbers(self.table[name].to_frame(), self.path, blanks=True)[:, 0]
        elif derived := _DERIVED.fullmatch(name):
            self[name] = _TERMS[derived[2]](self[derived[1]])
        elif name == DISPLACEMENT and set(PARAMETERS) <= set(self.table):
            self[name] = framewise_displacement(np.column_stack([self[each] for each in PARAMETERS]))
        else:
            raise InputError(f"{self.path} has no column '{name}'. {suggestion(name, [*self.table, *STRATEGIES])}")
        return self[name]


def _filled(columns: dict[str, Array], scans: int) -> pd.DataFrame:
    """Give each unknown value its column's mean."""
    values = np.reshape(list(columns.values()), (len(columns), scans)).T
    means = np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0).clip(min=1)
    return pd.DataFrame(np.where(np.isfinite(values), values, means), columns=list(columns))


def _spelling(pattern: str) -> str:
    """Spell a pattern as headers are compared, but keep the hyphen of a range such as [0-5]."""
    return "".join(part.lower() if part[:1] == "[" else column_name(part) for part in re.split(r"(\[.*?\])", pattern))


def _scrubbed(read: _Columns) -> Array:
    """Mark the scans that moved, and those of segments between them that are too short to trust (Power et al. 2014)."""
    moved = np.any([read[name] > limit for name, limit in SCRUB_LIMITS.items()], axis=0)
    return ~scipy.ndimage.binary_opening(~moved, np.ones(SHORTEST_SEGMENT))


def _anatomical_components(table: pd.DataFrame, path: Path) -> list[str]:
    """Name the CompCor components of white matter and CSF together. Only the sidecar tells them from the others."""
    with reading(sidecar := path.with_suffix(".json"), "JSON"):
        masks = {column_name(name): facts.get("Mask") for name, facts in json.loads(sidecar.read_bytes()).items()}
    if columns := [name for name in table if name.startswith("a_comp_cor") and masks.get(name) == "combined"]:
        return columns
    raise InputError(f"{path} has no a_comp_cor column that {sidecar.name} lists as `combined`. Name the columns.")
