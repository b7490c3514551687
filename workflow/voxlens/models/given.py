"""Models that the user gives, with no images to look at."""

from abc import abstractmethod
from typing import Literal

import pandas as pd

from voxlens.errors import InputError
from voxlens.files.matrices import RDM, read_features, read_named_features, read_rdm
from voxlens.files.matrix_formats import matrix_files
from voxlens.files.names import ALL, Wanted
from voxlens.models.model import Compared, Model
from voxlens.models.rdms import feature_rdm
from voxlens.models.table import FeatureTable
from voxlens.options import File, planning


class GivenModel(Model):
    """A model that needs no images."""

    @property
    def from_trials(self) -> bool:
        """Is it built from each subject's trials? That happens in their own jobs, so it ties none to the others."""
        return False

    @abstractmethod
    def read(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> RDM:
        """Return the RDM of the wanted stimuli."""

    def features(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> FeatureTable:
        raise InputError(f"A model of `kind: {self.kind}` has no features to predict from. Compare it under `rsa`.")


class MatrixModel(GivenModel):
    path: File
    names: File | None = None
    """A file of stimulus names, one a line, for matrices that have none."""

    @planning
    def files(self) -> list[str]:
        return matrix_files(self.path, self.names)


class FeaturesModel(Compared, MatrixModel):
    kind: Literal["features"] = "features"
    path: File
    """Numbers for each stimulus."""

    def read(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> RDM:
        return feature_rdm(*read_features(self.path, self.names, wanted), self.distance, self.path)

    def features(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> FeatureTable:
        stimuli, values, columns = read_named_features(self.path, self.names, wanted)
        return FeatureTable(stimuli, values, self.path, columns)

    @planning
    def describe(self) -> str:
        return "a table of precomputed features"


class RDMModel(MatrixModel):
    kind: Literal["rdm"] = "rdm"
    path: File
    """An RDM with its stimulus names."""
    rdm: str | int | None = None
    """The name or number of the RDM, in a file of several. All that a pattern with `*` fits are averaged."""

    def read(self, trials: pd.DataFrame | None = None, wanted: Wanted = ALL) -> RDM:
        return read_rdm(self.path, self.names, () if self.rdm is None else str(self.rdm), wanted)

    @planning
    def describe(self) -> str:
        return "a precomputed RDM"
