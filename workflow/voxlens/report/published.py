"""The section on published scores."""

from pathlib import Path

from voxlens.files.storage import load_table
from voxlens.report.content import Section
from voxlens.report.tables import table


def published_section(path: Path, simulated: bool) -> Section:
    columns = {"row": "Row", "subject": "Subject", "measure": "Measure", "published": "Published|.4f"}
    columns |= {"ours": "Ours|.4f", "note": "Note"}
    rows = load_table(path).replace({"note": {"": None}})
    parts = [Section(str(name), [table(some, columns)]) for name, some in rows.groupby("table", sort=False)]
    return Section("Published scores beside ours", list(parts), simulated=simulated)
