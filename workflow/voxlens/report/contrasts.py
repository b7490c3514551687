"""The section on contrasts."""

import pandas as pd

from voxlens.errors import counted
from voxlens.files.storage import load_table
from voxlens.report.content import Lead, Section
from voxlens.report.pvalues import p_phrase, p_text
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.spaces.places import WHOLE
from voxlens.stats.contrasts import CELL
from voxlens.stats.pvalues import ALPHA

_COLUMNS = {"compared": "Difference of"} | {name: name.title() for name in CELL}
_COLUMNS |= {"n": "Subjects|,", "difference": "Difference|+.3f", "interval": "95% interval|s", "p": "p|p"}
_COLUMNS |= {"pfwe": "Corrected|p", "withheld": "No p, as"}
_CAPTION = "Differences in accuracy above chance, r or similarity. Two-sided, and corrected over the table's rows."


def read_contrasts(path: str) -> pd.DataFrame:
    rows = load_table(path).replace({name: {"n/a": None} for name in ("first", "second", *CELL)})
    return with_floors(with_intervals(rows.assign(compared=list(map(_compared, rows.to_dict("records")))), "+.3f"))


def contrasts_section(rows: pd.DataFrame) -> Section:
    parts = dict(list(rows.groupby("contrast", sort=False)))
    blocks: list = [Section(name, [table(some, _COLUMNS, _CAPTION)]) for name, some in parts.items()]
    lead = Lead(" ".join(_finding(name, some) for name, some in parts.items()))
    return Section("Contrasts", blocks, lead, simulated=bool(rows["simulated"].any()))


def _compared(row: dict) -> str:
    within = f"{row['first']} minus {row['second']}" if pd.notna(row["first"]) else None
    return ", in ".join(str(text) for text in (within, row["groups"]) if pd.notna(text))


def _finding(name: str, rows: pd.DataFrame) -> str:
    if rows["p"].isna().all():
        return f"“{name}” has no p-value: {next(iter(rows['withheld'].dropna()), 'too few subjects have both scores')}."
    best = rows.assign(smallness=-rows["difference"].abs()).sort_values(["pfwe", "p", "smallness"]).iloc[0]
    place = ", ".join(best[column] for column in CELL if pd.notna(best[column]) and best[column] != WHOLE)
    verdict = "significant" if best["pfwe"] <= ALPHA else "not significant"
    test = p_phrase([best["pfwe"]], [best["smallest_p"]], corrected=len(rows) > 1)
    text = (
        f"In “{name}”, {best['compared']} was {best['difference']:+.3f} ({place}; {best['interval']}): {verdict}, "
        f"with {test}."
    )
    if len(rows) > 1:
        text += (
            f" That is the clearest of {counted(len(rows), 'difference')}, of which "
            f"{(rows['pfwe'] <= ALPHA).sum()} passed."
        )
    floor = rows["smallest_p"].min()
    return text + (f" So few subjects allow no p below {p_text(floor)}." if floor > ALPHA else "")
