"""The condition betas of an SPM first-level folder."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from voxlens.datasets.nifti import survey_volumes
from voxlens.datasets.reader import GLMReader, Outline
from voxlens.datasets.spm_design import read_conditions
from voxlens.errors import InputError
from voxlens.options import File


class SPMReader(GLMReader):
    format: Literal["spm"] = "spm"
    path: File
    """A first-level folder, with `SPM.mat` and its betas."""

    def files(self) -> list[str]:
        others = [file for file in super().files() if file != self.path]
        return [str(self._design), *self._beta_files(read_conditions(self._design, self.ignore)), *others]

    def survey(self) -> Outline:
        conditions = read_conditions(self._design, self.ignore)
        if not (paths := self._beta_files(conditions)):
            raise InputError(f"{self._design} has only conditions that are ignored or empty. Check `ignore`.")
        wanted = conditions[~conditions["ignored"]]
        trials = wanted.loc[wanted["estimable"], ["run", "stimulus", "category", "onset"]].reset_index(drop=True)
        return replace(
            survey_volumes(trials, paths, self.mask, self.path),
            trials_source=self._design,
            conditions=frozenset(conditions["stimulus"].str.casefold()),
            left_out=tuple(f"{row.stimulus} in session {row.run}" for row in wanted[~wanted["estimable"]].itertuples()),
        )

    @property
    def _design(self) -> Path:
        return Path(self.path, "SPM.mat")

    def _beta_files(self, conditions: pd.DataFrame) -> list[str]:
        def beta_file(column: int) -> str:
            choices = [Path(self.path, f"beta_{column + 1:04}{suffix}") for suffix in (".nii", ".nii.gz", ".img")]
            return str(next(filter(os.path.lexists, choices), choices[0]))

        return list(map(beta_file, conditions.loc[conditions["estimable"] & ~conditions["ignored"], "column"]))
