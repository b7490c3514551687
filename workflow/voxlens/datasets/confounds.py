"""Choose confounds from fMRIPrep's table, by column, pattern or named strategy."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from voxlens.errors import InputError, reading, suggestion
from voxlens.files.tables import column_name, numbers, read_table
from voxlens.types import Array


def _expanded(*columns: str) -> list[str]:
    return [f"{name}{term}" for name in columns for term in ("", "_derivative1", "_power2", "_derivative1_power2")]


# The names and defaults of nilearn's load_confounds and load_confounds_strategy. `global_signal` is a column anyway.
STRATEGIES = {
    "motion": _expanded(*(f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz")),
    "wm_csf": ["white_matter", "csf"],
    "high_pass": ["cosine*"],
    "compcor": ["compcor", "cosine*"],  # fMRIPrep filters the data with these cosines before it finds the components.
    "scrub": ["scrub"],
    "ica_aroma": ["aroma_motion*"],  # nilearn's "basic". Its "full" means reading a smoothed image.
    "non_steady_state": [],  # Always modelled.
}
STRATEGIES["simple"] = ["cosine*", *STRATEGIES["motion"], *STRATEGIES["wm_csf"]]
STRATEGIES["scrubbing"] = ["cosine*", *STRATEGIES["motion"], *_expanded("white_matter", "csf"), "scrub"]
SCRUB_LIMITS = {"framewise_displacement": 0.5, "std_dvars": 1.5}
SHORTEST_SEGMENT = 5

# fMRIPrep writes these columns only at need: a quiet or short run has none.
_AT_NEED = [
    f"{stem}{joint}{number:02}"
    for stem in ("motion_outlier", "non_steady_state_outlier", "cosine")
    for joint in ("", "_")
    for number in range(100)
]
_NON_STEADY = re.compile(r"non_?steady_?state")


@dataclass(frozen=True, eq=False)
class Confounds:
    values: Array  # (scans, regressors)
    steady: Array  # Marks the scans that fMRIPrep did not flag as non-steady-state.
    unmatched: frozenset[str] = frozenset()  # The patterns that should match a column somewhere, and do not here.


def read_confounds(path: Path | None, scans: int, asked: Sequence[str]) -> Confounds:
    """Scans flagged as non-steady-state get a regressor each, whatever is asked for."""
    table = pd.DataFrame() if path is None else read_table(path)
    flags = [name for name in table if _NON_STEADY.match(name)]
    if path is None or not (asked or flags):
        return Confounds(np.empty((scans, 0)), np.ones(scans, bool))
    if len(table) != scans:
        raise InputError(f"{path} has {len(table)} rows for {scans} scans. Give one row per scan.")
    unsteady: Array = np.nan_to_num(numbers(table[flags], path, blanks=True)).sum(axis=1) > 0
    columns, censored, unmatched = [], unsteady.copy(), set()
    for given in asked:
        name = _spelling(given)
        for entry in [name] if name in table else STRATEGIES.get(name, [name]):
            if entry in table:
                columns.append(entry)
            elif entry == "scrub":
                censored |= _scrubbed(table, path)
            elif entry == "compcor":
                columns += _anatomical_components(table, path)
            elif set(entry) & set("*?[") or entry in _AT_NEED:
                columns += (found := [column for column in table if fnmatchcase(column, entry)])
                if not found and not any(fnmatchcase(column, entry) for column in _AT_NEED):
                    unmatched.add(given)
            else:
                _require(entry, table, path)
    values = pd.DataFrame(numbers(table[list(dict.fromkeys(columns))], path, blanks=True))
    spikes = np.arange(scans)[:, None] == np.flatnonzero(censored)
    return Confounds(np.hstack([values.fillna(values.mean()).fillna(0), spikes]), ~unsteady, frozenset(unmatched))


def _spelling(pattern: str) -> str:
    """Spell a pattern as headers are compared, but keep the hyphen of a range such as [0-5]."""
    return "".join(part.lower() if part[:1] == "[" else column_name(part) for part in re.split(r"(\[.*?\])", pattern))


def _require(column: str, table: pd.DataFrame, path: Path) -> None:
    if column not in table:
        raise InputError(f"{path} has no column '{column}'. {suggestion(column, [*table, *STRATEGIES])}")


def _scrubbed(table: pd.DataFrame, path: Path) -> Array:
    """Mark the scans that moved, and those of segments between them that are too short to trust (Power et al. 2014)."""
    for column in SCRUB_LIMITS:
        _require(column, table, path)
    moved = (numbers(table[list(SCRUB_LIMITS)], path, blanks=True) > list(SCRUB_LIMITS.values())).any(axis=1)
    return ~scipy.ndimage.binary_opening(~moved, np.ones(SHORTEST_SEGMENT))


def _anatomical_components(table: pd.DataFrame, path: Path) -> list[str]:
    """Name the CompCor components of white matter and CSF together. Only the sidecar tells them from the others."""
    with reading(sidecar := path.with_suffix(".json"), "JSON"):
        masks = {column_name(name): facts.get("Mask") for name, facts in json.loads(sidecar.read_bytes()).items()}
    if columns := [name for name in table if name.startswith("a_comp_cor") and masks.get(name) == "combined"]:
        return columns
    raise InputError(f"{path} has no a_comp_cor column that {sidecar.name} lists as `combined`. Name the columns.")
