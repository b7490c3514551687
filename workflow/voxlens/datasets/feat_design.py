"""Which parameter estimates of a first-level FEAT folder are the conditions' responses."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.datasets.design_matrix import SINGULAR, inflation, span
from voxlens.errors import InputError, reading
from voxlens.files.tables import read_text
from voxlens.types import Array

_SETTING = re.compile(r'^\s*set\s+(?:fmri\((\S+)\)|(\S+))[ \t]+"?(.*?)"?\s*$', re.M)
_INTERACTION, _VOXELWISE = 4, 9  # An EV's `shape`.
_BASIS_SETS = {4: "gamma", 5: "sinusoid", 6: "FIR", 7: "custom"}  # By an EV's `convolve`.


class FeatDesign:
    """The design of one run. Its explanatory variables, or EVs, are numbered from 1."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "design.fsf"
        self.settings = {key or other: value for key, other, value in _SETTING.findall(read_text(self.path))}

    def files(self) -> list[Path]:
        return [self.path, self.folder / "design.mat", *sorted(self.folder.glob("custom_timing_files/ev*.txt"))]

    def conditions(self, ignore: Collection[str] = ()) -> pd.DataFrame:
        """Return each condition's stimulus, onset, `estimate` (the number of its pe image), ignored and estimable."""
        with reading(self.path, "a FEAT design"):
            if self._number("level") != 1:
                raise InputError(f"{self.folder} is a higher-level analysis. Give the runs' first-level folders.")
            names = {ev: self._name(ev) for ev in self._events()}
            if not names:
                raise InputError(f"{self.path} has no EV that stands for a condition. Give a model of the task.")
            wanted = [ev for ev, name in names.items() if name.casefold() not in ignore]
            for ev in wanted:
                self._refuse_no_response(ev, names)
            columns = [self._columns[ev] for ev in names]
            regressors, others = self._matrix[:, columns], np.delete(self._matrix, columns, axis=1)
            sizes = np.linalg.norm(regressors, axis=0).clip(min=1e-6)
            return pd.DataFrame(
                {
                    "stimulus": list(names.values()),
                    "onset": [f"{self._number('tr') * _middle(regressor):.10g}" for regressor in regressors.T],
                    "estimate": np.add(columns, 1),
                    "ignored": [ev not in wanted for ev in names],
                    "estimable": inflation(regressors, sizes, span(others, np.ones(len(others)))) < SINGULAR,
                }
            )

    @property
    def was_aligned_before(self) -> bool:
        """Did FEAT get runs that were aligned already, or align each to a reference that the user gave?"""
        is_resampled = re.search(r"_space-(?!boldref|func|run|sbref)", self.settings.get("feat_files(1)", ""))
        return bool(is_resampled or not self._number("mc", 1) or self.settings.get("alt_ex_func(1)"))

    def _number(self, name: str, default: float | None = None) -> float:
        return float(self.settings[name] if default is None else self.settings.get(name, default))

    def _name(self, ev: int) -> str:
        return " ".join(self.settings.get(f"evtitle{ev}", "").split()) or f"EV{ev}"

    @cached_property
    def _matrix(self) -> Array:
        with reading(path := self.folder / "design.mat", "a FEAT design matrix"):
            return np.loadtxt(path, comments="/", ndmin=2)

    @cached_property
    def _columns(self) -> dict[int, int]:
        """Give each EV its first column. Its further basis functions and its derivative follow it."""
        columns, taken = {}, 0
        for ev in range(1, int(self._number("evs_orig")) + 1):
            columns[ev] = taken
            taken += self._basis_functions(ev) + int(self._number(f"deriv_yn{ev}"))
        if taken != self._number("evs_real") or taken > self._matrix.shape[1]:
            raise InputError(f"The EVs of {self.path} do not fit the design.mat beside it. Run FEAT again.")
        return columns

    def _basis_functions(self, ev: int) -> int:
        return int(self._number(f"basisfnum{ev}")) if self._number(f"convolve{ev}") in _BASIS_SETS else 1

    def _events(self) -> list[int]:
        """Leave out modulators and interactions. Beside convolved EVs, one that is not convolved is a confound."""
        evs = [ev for ev in self._columns if self._number(f"shape{ev}") not in (_INTERACTION, _VOXELWISE)]
        evs = [ev for ev in evs if not self._is_modulator(ev)]
        return [ev for ev in evs if self._number(f"convolve{ev}")] or evs

    def _is_modulator(self, ev: int) -> bool:
        """Do its events differ in height?"""
        timing = self.folder / f"custom_timing_files/ev{ev}.txt"
        rows = [line.split() for line in read_text(timing).splitlines()] if timing.exists() else []
        return len({float(row[2]) for row in rows if len(row) == 3} - {0}) > 1

    def _refuse_no_response(self, ev: int, names: dict[int, str]) -> None:
        if self._basis_functions(ev) > 1:
            raise InputError(
                f"{self.path} models '{names[ev]}' with {_BASIS_SETS[int(self._number(f'convolve{ev}'))]} basis "
                "functions, of which no single estimate is its response. Use one response function, or list the "
                "images that you want under `format: nifti`."
            )
        for other in names:
            if other != ev and self._number(f"ortho{other}.{ev}", 0):
                raise InputError(
                    f"{self.path} orthogonalises '{names[other]}' to '{names[ev]}', whose estimate then holds some "
                    "of the response to both. Run FEAT without that."
                )


def _middle(regressor: Array) -> float:
    """Return the mean scan of a regressor's upper half. It lags the events, but keeps their order."""
    return float(np.flatnonzero(regressor >= (regressor.min() + regressor.max()) / 2).mean())
