"""The pieces that a page is made of. They hold plain text, which the template escapes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

MOST_ROWS = 300


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]


@dataclass(frozen=True)
class Picture:
    source: str
    file: str
    caption: str


@dataclass(frozen=True)
class Gallery:
    pictures: list[Picture]
    caption: str = ""


@dataclass(frozen=True)
class Viewer:
    views: list[dict[str, Any]]


@dataclass
class Section:
    title: str
    blocks: list["str | Table | Gallery | Viewer | Section"] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # Sentences for the top of the page.
    simulated: bool = False
    folded: bool = False


def table(frame: pd.DataFrame, columns: Mapping[str, str], caption: str) -> Table:
    """Format a frame. `columns` maps each column to 'Heading' or 'Heading|format'; empty columns are left out."""
    shown = {name: spec.partition("|") for name, spec in columns.items() if name in frame and frame[name].notna().any()}
    rows = [
        ["–" if pd.isna(row[name]) else format(row[name], style) for name, (_, _, style) in shown.items()]
        for row in frame.head(MOST_ROWS).to_dict("records")
    ]
    if len(frame) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {len(frame):,} rows."
    return Table(caption, [heading for heading, _, _ in shown.values()], rows, [bool(s) for _, _, s in shown.values()])


def unit_name(unit: str) -> str:
    names = {"average": "Averaged responses", "group": "Group", "all": "All subjects"}
    return names.get(unit, f"Subject {unit.removeprefix('sub-')}")
