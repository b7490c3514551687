"""The outcome of one cross-validation, and the file that carries a job's outcomes to the scoring job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from voxlens.files.storage import load_arrays, save_arrays
from voxlens.stats.pvalues import strictest
from voxlens.types import Array, Facts, PathLike

_TABLES = ("predictions", "pairs")


@dataclass(frozen=True, eq=False)
class Decoded:
    predictions: pd.DataFrame  # One row for each test trial of each fold and repeat.
    score: float  # Their balanced accuracy or, for a numeric target, their correlation with it.
    nulls: list[list[float]] = field(default_factory=list)  # The same after refitting, for each way to permute.
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    curve: list[tuple[int, float]] = field(default_factory=list)  # A network's test accuracy by step.
    steps: int | None = None
    calibration: dict[str, str] = field(default_factory=dict)  # The runs that aligned each new subject.
    centred: bool = False
    simulated: bool = False
    variants: list[str] = field(default_factory=list)  # The forms that the decoder took.
    devices: list[str] = field(default_factory=list)  # What a network's folds trained on.
    procedure: Facts = field(default_factory=dict)
    sharing: Sequence[Sequence[str]] = ()  # The fields of each null's `Sharing`.

    @property
    def null(self) -> list[float]:
        """Return the refits' scores under the null that is hardest to beat."""
        return list(strictest(self.score, np.array(self.nulls))) if self.nulls else []


class Place(NamedTuple):
    region: str
    direction: str


def save_outcomes(path: PathLike, outcomes: Mapping[Place, Decoded | None]) -> None:
    """Write one file. A region without features has None."""
    found = [decoded for decoded in outcomes.values() if decoded]
    arrays: dict[str, Array] = {}
    for name in _TABLES if found else ():
        table = pd.concat([getattr(decoded, name) for decoded in found])
        for column, cells in table.items():
            arrays[f"{name}.{column}"] = cells.to_numpy(None if cells.dtype.kind in "biuf" else str)
    facts = [
        {"place": place, "facts": decoded and vars(decoded) | {name: len(getattr(decoded, name)) for name in _TABLES}}
        for place, decoded in outcomes.items()
    ]
    save_arrays(path, {"outcomes": facts}, **arrays)


def load_outcomes(path: PathLike) -> dict[Place, Decoded | None]:
    stored, arrays = load_arrays(path)
    tables = {
        name: pd.DataFrame(
            {key.removeprefix(f"{name}."): cells for key, cells in arrays.items() if key.startswith(name)}
        )
        for name in _TABLES
    }
    outcomes, starts = {}, dict.fromkeys(_TABLES, 0)
    for outcome in stored["outcomes"]:
        facts = outcome["facts"]
        for name in _TABLES if facts else ():
            start, starts[name] = starts[name], starts[name] + facts[name]
            facts[name] = tables[name].iloc[start : starts[name]].reset_index(drop=True)
        outcomes[Place(*outcome["place"])] = Decoded(**facts) if facts else None
    return outcomes
