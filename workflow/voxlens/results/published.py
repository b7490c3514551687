"""Published scores beside ours."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from voxlens.files.tables import numbers, read_table
from voxlens.spaces.places import WHOLE
from voxlens.types import PathLike

COLUMNS = ("table", "row", "analysis", "subject", "split", "decoder", "measure", "published")


def read_published(path: PathLike) -> pd.DataFrame:
    table = read_table(path, COLUMNS)[list(COLUMNS)]
    return table.assign(published=numbers(table[["published"]], path, blanks=True).ravel())


def compare(
    published: pd.DataFrame,
    scores: Mapping[str, pd.DataFrame],
    pairs: Mapping[str, pd.DataFrame],
    max_steps: int | None,
) -> pd.DataFrame:
    """Add our figure to each row, with a note wherever it is no reproduction. `scores` and `pairs` are by analysis."""
    matchings = {name: table.assign(split="leave-two-out", decoder="encoding") for name, table in pairs.items()}
    ours = {
        (analysis, row["subject"], row["split"], row["decoder"]): row
        for analysis, table in [*scores.items(), *matchings.items()]
        for row in table.to_dict("records")
        if row.get("region", WHOLE) == WHOLE
    }
    rows = []
    for row in published.to_dict("records"):
        found = ours.get((row["analysis"], row["subject"], row["split"], row["decoder"]), {})
        notes = {
            "not run": not found,
            "simulated data": found.get("simulated"),
            f"steps cut to {max_steps}": max_steps and found.get("steps") == max_steps,
        }
        rows.append(row | {"ours": found.get(row["measure"], np.nan), "note": "; ".join(filter(notes.get, notes))})
    return pd.DataFrame(rows)
