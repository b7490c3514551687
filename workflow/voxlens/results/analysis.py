"""What is known of any analysis and its dataset: their options, and the files of their results."""

from abc import abstractmethod

import pandas as pd

from voxlens.options import Distinct, Name
from voxlens.results.records import Given, Input, Record
from voxlens.spaces.places import Places


class AnalysisOptions(Places):
    dataset: str
    """The name of a dataset."""
    subjects: Distinct[Name] = ()
    """Some of its subjects; by default all."""

    @property
    def excluded(self) -> tuple[str, ...]:
        """Name the stimuli that it never looks at, in lower case."""
        return ()

    @property
    def uses_whole_mask(self) -> bool:
        """Does it look beyond named regions?"""
        return True


class DataFiles(Record):
    subjects: int  # In the config,
    used: int  # and in an analysis.
    description: str
    simulated: bool
    space: str | None  # Named only if the subjects share it.
    anatomy: dict[str, Given]  # By subject, and under `group` if one image serves all.
    regions: list[str]  # Of a dataset of RDMs.
    quality: dict[str, Input]  # Of any other, by subject.


class AnalysisFiles(Record):
    """The report and Python are told every result by its name, and work out no path themselves."""

    name: str
    options: AnalysisOptions
    tables: dict[str, Input]  # By the names of their files.


class Effects(Record):
    """The files from which a contrast takes an analysis's scores."""

    @abstractmethod
    def load(self) -> pd.DataFrame:
        """Return each subject's `effect` above chance in each region, with the columns that `contrast` takes."""
