"""The pieces that a page is made of. They hold plain text, which the template escapes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voxlens.types import Facts

MOST_NAMED = 3  # On the first screen. A section names all.
MOST_MODELS, MOST_REGIONS = 4, 3


@dataclass(frozen=True)
class Table:
    """Each row starts with its name, and goes on with the other cells."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    common: str = ""  # The names that all rows share.


@dataclass(frozen=True)
class Picture:
    source: str  # The SVG itself, as an address.
    file: str
    caption: str


@dataclass(frozen=True)
class Gallery:
    pictures: list[Picture]
    caption: str = ""


@dataclass(frozen=True)
class Viewer:
    views: list[Facts]
    backdrops: list[Facts]
    cortices: dict[str, Facts]
    clusters: Table | None = None
    targets: list[Facts | None] = field(default_factory=list)  # The view, layer and place of each row of that table.
    note: str = ""


@dataclass(frozen=True)
class Lead:
    """An analysis's answer, for the first screen."""

    text: str
    pictures: list[Picture] = field(default_factory=list)
    caption: str = ""

    @classmethod
    def joined(cls, leads: Sequence["Lead"]) -> "Lead":
        pictures = [picture for lead in leads for picture in lead.pictures]
        captions = " ".join(lead.caption for lead in leads)
        return cls(" ".join(lead.text for lead in leads), pictures, captions.strip())


@dataclass
class Section:
    title: str
    blocks: list["str | Table | Gallery | Viewer | Section"] = field(default_factory=list)
    lead: Lead | None = None
    warnings: list[str] = field(default_factory=list)  # They stand beside the lead.
    findings: list[str] = field(default_factory=list)  # They open the section.
    simulated: bool = False
    folded: bool = False
    defines_terms: bool = True

    @property
    def in_words(self) -> tuple[str, str]:
        """Return its title, and what the first screen says under it."""
        text = " ".join([self.lead.text if self.lead else "", *self.warnings]).strip()
        return self.title + (" (simulated data)" if self.simulated else ""), text


def unit_name(unit: str) -> str:
    names = {"average": "Averaged responses", "group": "Group", "all": "All subjects"}
    return names.get(unit, f"Subject {unit.removeprefix('sub-')}")
