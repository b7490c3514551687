"""A group's decoding as a table, and how to read it."""

import pandas as pd

from voxlens.decoding.words.lead import family_of, marks_of
from voxlens.errors import in_prose
from voxlens.files.tables import column_name
from voxlens.report.content import Table
from voxlens.report.group_figure import FAILED, PASSED
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.spaces.places import WHOLE
from voxlens.stats.options import Criterion

_SHARED = (
    "Test trials share runs and stimuli with training, so a score may reflect single stimuli and is no evidence of a "
    "category code."
)
_READINGS = {
    "runs": "Patterns tied to single stimuli also score here, so this alone is no evidence of a category code.",
    "stimuli": "Only a pattern common to a class scores here.",
    "pooled": "Every subject and stimulus was also in training.",
    "subjects": "No scored trial of that person trained the decoder.",
    "paper": _SHARED,
    "paper-pooled": _SHARED,
}
_CAPTION = "A significant p says that the effect exists in this group, and not that most people have it."


def group_table(group: pd.DataFrame, numeric: bool) -> Table:
    style = "+.3f" if numeric else ".1%"
    columns = {"split": "Split", "direction": "Direction", "decoder": "Decoder", "region": "Region", "n": "Subjects|,"}
    columns |= {"mean": f"Mean|{style}", "inflated": "Inflated|s", "interval": "95% interval|s"}
    columns |= {"chance": f"Chance|{style}", "p": "p|p"}
    caption = _CAPTION
    if family := family_of(group):
        columns["pfwe"] = "Corrected|p"
        caption += f" The corrected p covers {family}; p and the interval do not."
    columns |= {"prevalence": "Prevalence|.0%", "pfwe_people": "People only|p"}
    return score_table(group, columns, style, caption)


def score_table(rows: pd.DataFrame, columns: dict[str, str], style: str, caption: str) -> Table:
    """Show scores with their intervals. An inflated one is marked, and the caption says why."""
    if reasons := in_prose(rows["inflated"].dropna().unique()):
        caption += f" A score is inflated where {reasons}."
    marked = rows.assign(inflated=rows["inflated"].map(lambda _: "yes", na_action="ignore"))
    return table(with_floors(with_intervals(without_whole(marked), style)), columns, caption)


def without_whole(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="region") if (rows["region"] == WHOLE).all() else rows


def what_it_shows(split: str, group: pd.DataFrame, target: str, numeric: bool, criterion: Criterion) -> str:
    """Say how to read the rows of one split and direction."""
    if group["direction"].iloc[0]:
        return "Only a code that both sides share scores here; whether other classes would is not tested."
    if split == "runs" and column_name(target) == "stimulus":
        return ""
    if numeric and split != "subjects":
        return "" if split == "stimuli" else "Where each stimulus has one value, telling stimuli apart scores too."
    if split == "stimuli" and (marks_of(group, criterion) == PASSED).any():
        return "This points to a code for the classes themselves."
    if split == "stimuli" and (marks_of(group, criterion) == FAILED).all():
        return "There is no evidence of a category code."
    return _READINGS.get(split, "")
