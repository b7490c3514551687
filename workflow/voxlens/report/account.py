"""What the report asks of any analysis."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, runtime_checkable

import pandas as pd

from voxlens.errors import in_prose
from voxlens.report.content import Section
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures
from voxlens.report.group_figure import GroupPlot
from voxlens.report.maps import Layer
from voxlens.report.methods_phrases import named_region
from voxlens.report.nouns import worded_section
from voxlens.results.result import Files, Result
from voxlens.spaces.space import Space
from voxlens.types import Array


@dataclass(frozen=True)
class Page:
    """What an analysis's section may know of the page that it stands on."""

    allowance: int = 0  # Characters for one subject's maps in a viewer. With none, there is no viewer.
    accounts: Sequence["Account"] = ()


class Account(ABC, Generic[Files]):
    """An analysis's words and figures."""

    def __init__(self, result: Result[Files], data: DataReport, figures: Figures) -> None:
        self.result, self.files, self.name = result, result.files, result.name
        self.data, self.figures, self.noun, self.simulated = data, figures, data.noun, data.simulated

    @abstractmethod
    def section(self, page: Page) -> Section: ...

    def noted_section(self, page: Page) -> Section:
        """Return the section, with the notes that every analysis gets."""
        section, summary = self.section(page), self.summary()
        if summary is None:
            return section
        counts = summary.group.groupby(summary.group["place"].str.replace("\n", ", "), sort=False)["n"].max()
        if len(short := counts[counts < counts.max()]):
            places = (
                f"{named_region(str(place))} ({n:.0f} of {counts.max():.0f} remain)" for place, n in short.items()
            )
            section.warnings.append(f"Some subjects have no result in {in_prose(places, 4)}.")
        return section

    @classmethod
    def sections(cls, accounts: Sequence[Self], page: Page) -> list[Section]:
        """Return the sections of all analyses of this kind."""
        return [worded_section(account.noted_section(page), account.noun) for account in accounts]

    @abstractmethod
    def summary(self) -> GroupPlot | None:
        """Return the figure of its regions, if it has any."""

    @property
    @abstractmethod
    def mapped_units(self) -> list[str]:
        """Name those who have maps, the group first."""

    @abstractmethod
    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        """Return a unit's maps as they are drawn, the leading one first."""


@runtime_checkable
class ComparesModels(Protocol):
    """An account whose tests of models another can set beside its own."""

    options: Any
    simulated: bool

    def region_tests(self, part: str) -> pd.DataFrame:
        """Return, by `region` and `model`: the tested `value`, its `p`, and whether that `passed` or was `in_reach`."""

    def passing(self, unit: str, model: str, part: str) -> Array | None:
        """Mark the significant voxels of a map, if it has one."""
