"""Sentences and a table on what a group's decoding shows."""

import pandas as pd

from voxlens.errors import counted
from voxlens.report.content import Table
from voxlens.report.pvalues import ALPHA, p_phrase, p_text
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.spaces.places import WHOLE

MOST_LISTED = 4
_CAPTION = "A significant p says that the effect exists in this group, and not that most people have it."


def group_table(group: pd.DataFrame, numeric: bool) -> Table:
    style = "+.3f" if numeric else ".1%"
    columns = {"split": "Split", "direction": "Direction", "decoder": "Decoder", "region": "Region", "n": "Subjects|,"}
    columns |= {"mean": f"Mean|{style}", "interval": "95% interval|s", "chance": f"Chance|{style}", "p": "p|p"}
    columns |= {"pfwe": "Corrected|p"} if group["region"].nunique() > 1 else {}
    columns |= {"prevalence": "Prevalence|.0%", "pfwe_people": "People only|p"}
    return table(with_floors(with_intervals(without_whole(group), style)), columns, _CAPTION)


def without_whole(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="region") if (rows["region"] == WHOLE).all() else rows


def group_finding(rows: pd.DataFrame, numeric: bool) -> str:
    """Describe the rows of one split and direction, the best first."""
    style, count, regions = "+.2f" if numeric else ".1%", rows["n"].max(), rows["region"].nunique()
    parts = [_one(row, style, regions > 1) for row in rows.nlargest(MOST_LISTED, "mean").to_dict("records")]
    who = f"Over {counted(count, 'subject')}" if count > 1 else "In one subject"
    text = f"{who}: {'; '.join(parts)}."
    if len(rows) > MOST_LISTED:
        passed = rows.loc[rows["pfwe"] <= ALPHA, "region"].nunique()
        text += f" These are the best of {len(rows)}"
        text += f"; {passed} of {regions} regions beat chance." if regions > 1 and rows["p"].notna().any() else "."
    if (floor := rows["smallest_p"].min()) > ALPHA:
        text += f" This design allows no p below about {p_text(floor)}, which is no evidence of absence."
    for reason in rows["withheld"].dropna().unique():
        text += f" No p-value is given where {reason}."
    return text


def _one(row: dict, style: str, is_corrected: bool) -> str:
    place = "" if row["region"] == WHOLE else f" in {row['region']}"
    notes = [f"{row['ci_low']:{style}} to {row['ci_high']:{style}}"]
    if pd.notna(row["pfwe"]):
        notes.append(p_phrase([row["pfwe"]], [row["smallest_p"]], is_corrected))
    if row["smallest_p"] > ALPHA and pd.notna(row["pfwe_people"]):
        notes.append(f"{p_text(row['pfwe_people'])} for just these stimuli")
    if row["prevalence"] > 0:
        notes.append(f"in at least {row['prevalence']:.0%} of people")
    return f"{row['decoder']}{place} {row['mean']:{style}} ({', '.join(notes)})"
