"""Which columns of an SPM design hold the conditions' responses, read from its structure."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from pymatreader import read_mat

from voxlens.datasets.design_matrix import SINGULAR, inflation, inflation_limit, span
from voxlens.errors import InputError, reading
from voxlens.types import Array, Facts

_SHORTEST_SESSION = 20  # Scans.


def read_conditions(path: Path, ignore: Collection[str] = ()) -> pd.DataFrame:
    """Return each condition in each session: run, stimulus, category, onset, column, ignored and estimable."""
    with reading(path, "an estimated SPM design"):
        model = read_mat(str(path), variable_names=["SPM"])["SPM"]
        rows = list(_conditions(model, ignore, path)) if "Sess" in model else []
    if not rows:
        raise InputError(f"{path} has no condition regressors. Give the folder of a first-level model.")
    table = pd.DataFrame(rows)
    recorded = table["inflation"] < SINGULAR
    limit = inflation_limit(table["inflation"][recorded].to_numpy()) if recorded.any() else 0
    return table.assign(category=table["stimulus"], estimable=table.pop("inflation") <= limit)


def _conditions(model: Facts, ignore: Collection[str], path: Path) -> Iterator[Facts]:
    basis, matrix = model["xBF"], np.asarray(model["xX"]["X"], float)
    if basis["order"] > 1 and not basis["name"].startswith("hrf"):
        raise InputError(
            f"{path} uses the basis set '{basis['name']}', in which no single beta is a condition's response. "
            "Estimate it with the canonical HRF, or list the images that you want under `format: nifti`."
        )
    sessions = _structs(model["Sess"], "U")
    edges = _joins(model, matrix) if len(sessions) == 1 else np.empty(0)
    for number, session in enumerate(sessions, start=1):
        if not isinstance(session["U"], dict) or not (conditions := _structs(session["U"], "ons")):
            continue
        # Fc lists the conditions' columns first, then their Volterra terms. A condition's first is its canonical one.
        contrasts = _structs(session["Fc"], "name")[: len(conditions)]
        columns = [int(np.ravel(session["col"])[int(np.ravel(contrast["i"])[0]) - 1]) - 1 for contrast in contrasts]
        scans = matrix[np.ravel(session["row"]).astype(int) - 1]
        sizes = np.array([_lone_size(model, condition["dur"]) for condition in conditions])
        inflations = inflation(scans[:, columns], sizes, span(np.delete(scans, columns, axis=1)))
        for condition, contrast, column, inflated in zip(conditions, contrasts, columns, inflations):
            name, onsets = " ".join(str(contrast["name"]).split()), np.ravel(condition["ons"]).astype(float)
            onsets, ignored = onsets[np.isfinite(onsets)], name.casefold() in ignore
            parts = np.unique(np.searchsorted(edges, onsets * _seconds(model) / model["xY"]["RT"], side="right"))
            if len(parts) > 1 and not ignored:
                raise InputError(
                    f"{path} has concatenated sessions, as from spm_fmri_concatenate, and one beta for '{name}' in "
                    f"{len(parts)} of them. Specify separate sessions, or each session's own conditions."
                )
            yield {
                "run": str(number + sum(parts[:1])),
                "stimulus": name,
                "onset": f"{onsets.mean():.10g}" if len(onsets) else "",
                "column": column,
                "ignored": ignored,
                "inflation": inflated if len(onsets) else np.inf,
            }


def _structs(fields: Facts, telling: str) -> list[Facts]:
    """Turn a MATLAB struct array into a list. With one element, its `telling` field arrives without a list."""
    if not isinstance(fields[telling], list):
        return [fields]
    return [dict(zip(fields, values)) for values in zip(*fields.values())]


def _seconds(model: Facts) -> float:
    """Return the length of the unit of onsets and durations."""
    return model["xY"]["RT"] if model["xBF"]["UNITS"] == "scans" else 1


def _lone_size(model: Facts, durations: Array) -> float:
    """Return the norm of the regressor that SPM would build for the longest event alone."""
    step, functions = model["xBF"]["dt"], np.asarray(model["xBF"]["bf"], float)
    longest = np.nan_to_num(np.ravel(durations).astype(float)).max(initial=0) * _seconds(model)
    stimulus = np.ones(round(longest / step) + 1) if longest else [1 / step]
    response = np.convolve(stimulus, functions.reshape(len(functions), -1)[:, 0])
    return float(np.linalg.norm(response) * np.sqrt(step / model["xY"]["RT"]))


def _joins(model: Facts, matrix: Array) -> Array:
    """Return the scans at which sessions were joined into one, by SPM or by hand with a regressor for each."""
    if np.size(model["nscan"]) > 1:
        return np.cumsum(np.ravel(model["nscan"]).astype(int))[:-1]
    blocks = (np.flatnonzero(column) for column in matrix.T if np.isin(column, (0, 1)).all())
    blocks_of_scans = [scans for scans in blocks if _SHORTEST_SESSION <= len(scans) == np.ptp(scans) + 1 < len(matrix)]
    edges = np.unique([0, len(matrix), *(edge for scans in blocks_of_scans for edge in (scans[0], scans[-1] + 1))])
    # Session regressors cover all scans but those of one session, which the constant stands for.
    tiled, lengths = len(blocks_of_scans) >= len(edges) - 2, np.diff(edges)
    return edges[1:-1] if tiled and 3 * lengths.min() >= lengths.max() else np.empty(0)  # Else it marks an artefact.
