"""Matrices and their stimulus names, as tables, NumPy, MATLAB, HDF5 and rsatoolbox files hold them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from voxlens.errors import InputError, reading
from voxlens.files.containers import is_container, is_numeric, open_hdf5, open_variables, variable_names
from voxlens.files.names import stimulus_name
from voxlens.files.tables import column_name, is_row_index, read_rows, read_table, read_text, refuse_blanks
from voxlens.types import Array, PathLike

_NAME_VARIABLES = ("stimuli", "stimulus", "names")


@dataclass(frozen=True, eq=False)
class Stored:
    """What a binary file holds."""

    stimuli: list[str]
    matrices: list[tuple[str, Array]]  # Each with its name.


def matrix_files(path: PathLike, names: PathLike | None = None) -> list[str]:
    """Return the files that hold a matrix. Without a file of `names`, an .npy file has them beside it."""
    beside = Path(path).with_suffix(".txt") if Path(path).suffix.lower() == ".npy" else None
    return [str(file) for file in (path, names or beside) if file]


def read_binary(path: PathLike, names: PathLike | None = None) -> Stored:
    """An .npy file stays on disk."""
    is_rsatoolbox = "pattern_descriptors" in variable_names(path)
    held_names, matrices = _rsatoolbox(path) if is_rsatoolbox else _variables(path)
    _, *listing_file = matrix_files(path, names)
    if names or (listing_file and Path(listing_file[0]).is_file()):
        return Stored(read_names(listing_file[0]), matrices)
    if held_names is None:
        beside = f", or in {listing_file[0]}" if listing_file else ""
        raise InputError(f"{path} does not name its stimuli. List them one a line in a file given as `names`{beside}.")
    return Stored(_clean(held_names), matrices)


def listed_stimuli(path: PathLike, names: PathLike | None = None) -> list[str]:
    return read_binary(path, names).stimuli if is_container(path) else read_text_matrix(path, names)[0]


def read_names(path: PathLike) -> list[str]:
    """Read names one a line, or a table's `stimulus` column."""
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if Path(path).suffix.lower() in (".tsv", ".csv") and any("stimulus" in line.lower() for line in lines[:1]):
        header = [column_name(cell) for cell in read_rows(path)[0][1]]
        lines = list(read_table(path, ["stimulus"])["stimulus"]) if "stimulus" in header else lines
    return _clean(lines)


def read_text_matrix(path: PathLike, names: PathLike | None = None) -> tuple[list[str], pd.DataFrame]:
    """Return a table's row names and its other cells. With a file of `names`, it holds numbers alone."""
    if names:
        stimuli, rows = read_names(names), read_rows(path, separators="\t;, ")
        if len(rows) != len(stimuli):
            raise InputError(
                f"{path} has {len(rows)} rows for the {len(stimuli)} names of {names}. Give numbers alone."
            )
        return stimuli, pd.DataFrame([cells for _, cells in rows], [line for line, _ in rows], dtype=object).fillna("")
    table = read_table(path, keep_header=True)
    if table.shape[1] < 2:
        raise InputError(f"{path} has one column. Give a stimulus column, then numbers, separated by tabs or commas.")
    # In an RDM, a later column may be that of a stimulus which is called "stimulus".
    headed = [place for place, name in enumerate(table) if column_name(name) == "stimulus"]
    place = headed[0] if headed and "stimulus" not in map(column_name, _clean(table.iloc[:, 0])) else 0
    refuse_blanks(table.iloc[:, [place]].set_axis(["stimulus"], axis=1), "stimulus", path)
    stimuli = _clean(table.iloc[:, place])
    named = {name.casefold() for name in stimuli}
    others = [
        column
        for column, (name, cells) in enumerate(table.items())
        if column != place and (name.casefold() in named or not is_row_index(name, cells))
    ]
    return stimuli, table.iloc[:, others]


def _clean(names: Iterable[object]) -> list[str]:
    return [stimulus_name(f"{name:.15g}" if isinstance(name, float) else _text(name)) for name in names]


def _text(name: object) -> str:
    return name.decode() if isinstance(name, bytes) else str(name)


def _variables(path: PathLike) -> tuple[list | None, list[tuple[str, Array]]]:
    """Return any variable of stimulus names, and the MATLAB RSA toolbox's RDMs or else all arrays of numbers."""
    with open_variables(path) as held:
        key = next((name for name in held if name.lower().rpartition("/")[2] in _NAME_VARIABLES), None)
        stimuli = None if key is None else np.ravel(held.pop(key)).tolist()
        matrices = [pair for value in held.values() for pair in _toolbox_rdms(value)]
        matrices = matrices or [(name, value[()]) for name, value in held.items() if is_numeric(value)]
    if not matrices:
        raise InputError(f"{path} holds no array of numbers. Save one in it.")
    return stimuli, matrices


def _toolbox_rdms(value: Any) -> list[tuple[str, Array]]:
    """Unpack the MATLAB RSA toolbox's structs, which have the fields `RDM` and `name`."""
    if isinstance(value, dict) and {"RDM", "name"} <= value.keys():
        names, rdms = value["name"], value["RDM"]
        if isinstance(names, str):
            names, rdms = [names], [rdms]
        return [(str(name), np.asarray(rdm)) for name, rdm in zip(_flat(names), _flat(rdms), strict=True)]
    if isinstance(value, np.ndarray) and {"RDM", "name"} <= set(value.dtype.names or ()):
        return [(str(struct["name"]), np.asarray(struct["RDM"])) for struct in value.ravel()]
    return []


def _flat(nested: list) -> list:
    return [item for part in nested for item in (_flat(part) if isinstance(part, list) else [part])]


def _rsatoolbox(path: PathLike) -> tuple[list | None, list[tuple[str, Array]]]:
    with reading(path, "rsatoolbox RDMs"), open_hdf5(path) as file:
        patterns, about = (_descriptors(file[group]) for group in ("pattern_descriptors", "rdm_descriptors"))
        stimuli = patterns.get("stimulus", next(iter(patterns.values())) if len(patterns) == 1 else None)
        values = file["dissimilarities"][()]

    def name_of(row: int) -> str:
        fields = [_text(held[row]) if key == "name" else f"{key}: {_text(held[row])}" for key, held in about.items()]
        return " | ".join(fields) or str(row + 1)

    return stimuli, [(name_of(row), rdm) for row, rdm in enumerate(values)]


def _descriptors(group: h5py.Group) -> dict[str, list]:
    stored = dict(group) | dict(group.attrs)
    return {key: np.ravel(values[()]).tolist() for key, values in stored.items() if key != "index"}
