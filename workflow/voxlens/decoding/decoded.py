"""The outcome of one cross-validation, and the file that carries it to the scoring job."""

from dataclasses import dataclass, field

import pandas as pd

from voxlens.files.storage import load_arrays, save_arrays
from voxlens.types import PathLike


@dataclass(frozen=True, eq=False)
class Decoded:
    predictions: pd.DataFrame  # One row for each test trial of each fold and repeat.
    null: list[float] = field(default_factory=list)  # Balanced accuracies after refitting to permuted labels.
    curve: list[tuple[int, float]] = field(default_factory=list)  # A network's test accuracy by step.
    steps: int | None = None
    calibration: dict[str, str] = field(default_factory=dict)  # The runs that aligned each new subject.
    simulated: bool = False

    def save(self, path: PathLike) -> None:
        facts = {name: value for name, value in vars(self).items() if name != "predictions"}
        numbers = self.predictions.select_dtypes("number")
        columns = {name: cells.to_numpy(None if name in numbers else str) for name, cells in self.predictions.items()}
        save_arrays(path, facts, **columns)

    @classmethod
    def load(cls, path: PathLike) -> "Decoded":
        facts, columns = load_arrays(path)
        return cls(pd.DataFrame(columns), **facts)
