"""The section on contrasts."""

import pandas as pd

from voxlens.errors import counted
from voxlens.files.storage import load_table
from voxlens.report.content import Section, table
from voxlens.report.group_figure import ALPHA
from voxlens.spaces.places import WHOLE
from voxlens.stats.contrasts import CELL

_COLUMNS = {"compared": "Difference of"} | {name: name.title() for name in CELL}
_COLUMNS |= {"n": "Subjects|,", "difference": "Difference|+.3f", "interval": "95% interval", "p": "p|.3g"}
_COLUMNS |= {"pfwe": "Corrected|.3g", "withheld": "No p, as"}
_CAPTION = "Differences in accuracy above chance, r or similarity. Two-sided, and corrected over the table's rows."


def contrasts_section(path: str) -> Section:
    rows = load_table(path).replace(
        {"first": {"n/a": None}, "second": {"n/a": None}} | {name: {"n/a": None} for name in CELL}
    )
    rows["compared"] = list(map(_compared, rows.to_dict("records")))
    rows["interval"] = [
        None if pd.isna(low) else f"{low:+.3f} to {high:+.3f}" for low, high in zip(rows["ci_low"], rows["ci_high"])
    ]
    section = Section("Contrasts", simulated=bool(rows["simulated"].any()))
    for name, some in rows.groupby("contrast", sort=False):
        section.blocks.append(Section(str(name), [table(some, _COLUMNS, _CAPTION)]))
        section.findings.append(_finding(str(name), some))
    return section


def _compared(row: dict) -> str:
    within = f"{row['first']} minus {row['second']}" if pd.notna(row["first"]) else None
    return ", in ".join(str(text) for text in (within, row["groups"]) if pd.notna(text))


def _finding(name: str, rows: pd.DataFrame) -> str:
    if rows["p"].isna().all():
        return f"{name} has no p-value: {next(iter(rows['withheld'].dropna()), 'too few subjects have both scores')}."
    best = rows.sort_values(["pfwe", "p"]).iloc[0]
    place = ", ".join(best[column] for column in CELL if pd.notna(best[column]) and best[column] != WHOLE)
    text = f"{name}: {best['compared']} was {best['difference']:+.3f} ({place}; {best['interval']}, "
    if len(rows) > 1:
        text += f"corrected p = {best['pfwe']:.2g}), the clearest of {counted(len(rows), 'difference')}, of which "
        text += f"{(rows['pfwe'] <= ALPHA).sum()} passed."
    else:
        text += f"p = {best['p']:.2g})."
    floor = rows["smallest_p"].min()
    return text + (f" So few subjects allow no p below {floor:.2g}." if floor > ALPHA else "")
