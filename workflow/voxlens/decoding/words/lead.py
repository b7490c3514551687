"""What a decoding analysis found, in a sentence and a figure."""

from collections.abc import Iterator, Mapping

import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.report.group_figure import FAILED, OUT_OF_REACH, PASSED, PASSED_NARROWLY, GroupPlot, verdicts
from voxlens.report.pvalues import family_phrase, floor_clause, p_phrase
from voxlens.spaces.places import WHOLE
from voxlens.stats.options import Criterion

MOST_SCORES = 4
SETTINGS = {
    "runs": "in a new run",
    "stimuli": "for new stimuli",
    "pooled": "in a new run of pooled subjects",
    "subjects": "in a new person",
    "paper": "in random trials",
    "paper-pooled": "in random trials of pooled subjects",
    "given": "in the given folds",
    "given-pooled": "in the given folds of pooled subjects",
}


def setting(split: str, direction: str) -> str:
    return f"from {direction.replace('-to-', ' to ')} {SETTINGS[split]}" if direction else SETTINGS[split]


def measure_name(numeric: bool) -> str:
    return "Correlation r of predicted and true values" if numeric else "Balanced accuracy"


def family_of(group: pd.DataFrame) -> str:
    """Name what the corrected p covers."""
    return family_phrase(group.dropna(subset="pfwe"), "region", "decoder", "direction", "split")


def marks_of(group: pd.DataFrame, criterion: Criterion) -> pd.Series:
    marks = pd.Series(verdicts(group["pfwe"], group["smallest_p"], criterion), group.index)
    return marks.mask((marks == OUT_OF_REACH) & (group["pfwe_people"] <= criterion.alpha), PASSED_NARROWLY)


def group_plot(
    group: pd.DataFrame, scores: pd.DataFrame, colours: Mapping[str, str], numeric: bool, criterion: Criterion
) -> GroupPlot:
    """Name each place by all that tells it from the others."""
    several = [name for name in ("region", "direction", "split") if group[name].nunique() > 1] or ["region"]

    def placed(rows: pd.DataFrame) -> pd.DataFrame:
        names = rows.assign(split=rows["split"].map(SETTINGS).str.replace(r"^(in a|in|for) ", "", regex=True))
        return rows.assign(place=list(map("\n".join, names[several].to_numpy())), series=rows["decoder"])

    marked = placed(group.assign(mark=marks_of(group, criterion)))
    people = placed(scores.assign(value=scores["r" if numeric else "balanced"])[scores["subject"] != "all"])
    label, is_inflated = measure_name(numeric), marked["inflated"].notna()
    if is_inflated.all():
        label += " (inflated)"
    else:
        renamed = {"place": {place: f"{place}\n(inflated)" for place in marked.loc[is_inflated, "place"]}}
        marked, people = marked.replace(renamed), people.replace(renamed)
    return GroupPlot(marked, people, colours, label, ("mark",), percent=not numeric)


def lead_text(target: str, group: pd.DataFrame, numeric: bool, criterion: Criterion) -> str:
    """Sort the group's rows by what their tests can say, and give each kind a sentence."""
    style, family = "+.2f" if numeric else ".1%", family_of(group)
    marks, people = marks_of(group, criterion), int(group["n"].max())

    def scores(rows: pd.DataFrame) -> str:
        parts = rows.groupby(["split", "direction"], sort=False)
        return in_prose(f"{setting(*key)} ({_best_scores(some, style, people)})" for key, some in parts)

    def sentences() -> Iterator[str]:
        if len(rows := group[marks == PASSED]):
            yield f"was decoded {scores(rows)}, with {p_phrase(rows['pfwe'], rows['smallest_p'], bool(family))}."
        if len(rows := group[marks.isin([PASSED_NARROWLY, OUT_OF_REACH])]):
            text = (
                f"scored {scores(rows)}, but "
                f"{floor_clause(rows['smallest_p'].min(), 'this design allows', criterion.draws - 1)}"
            )
            narrower, these = rows["pfwe_people"].dropna(), "classes" if rows["direction"].iloc[0] else "stimuli"
            yield text + (
                f"; for just these {these}, {p_phrase(narrower, (), bool(family))}." if len(narrower) else "."
            )
        if len(rows := group[marks == FAILED]):
            yield f"was not significantly decoded {scores(rows)}."
        if len(rows := group[marks == ""]):
            reasons = in_prose(rows["withheld"].dropna().unique())
            yield f"scored {scores(rows)}, " + (f"and has no p-value as {reasons}." if reasons else "untested.")

    chance = " to ".join(dict.fromkeys(f"{level:.1%}" for level in (group["chance"].min(), group["chance"].max())))
    unit = "Scores are r." if numeric else f"Scores are balanced accuracy, and chance is {chance}."
    notes = [
        f"An inflated score can lie above chance without any effect, as {reason}."
        for reason in group.loc[marks != "", "inflated"].dropna().unique()
    ]
    notes += [unit, f"P-values are corrected over {family}." if family else ""]
    notes.append("The best of so many decoders is optimistic." if group["decoder"].nunique() > MOST_SCORES else "")
    return f"In {counted(people, 'subject')}, {target} {' It '.join(sentences())} {' '.join(filter(None, notes))}"


def _best_scores(rows: pd.DataFrame, style: str, people: int) -> str:
    """List scores by decoder, as in 'auto 83.3% in EV and 67.7% in VT; svm 53.1% in EV'."""
    best, parts = rows.nlargest(MOST_SCORES, "mean"), []
    for decoder, some in best.groupby("decoder", sort=False):
        places = ["" if region == WHOLE else f" in {region}" for region in some["region"]]
        places = [
            place + (f" of {counted(int(n), 'subject')}" if n < people else "") for place, n in zip(places, some["n"])
        ]
        parts.append(f"{decoder} {in_prose(f'{mean:{style}}{place}' for mean, place in zip(some['mean'], places))}")
    parts += [f"{len(rows) - len(best)} more"] if len(rows) > len(best) else []
    return ("inflated: " if rows["inflated"].notna().any() else "") + "; ".join(parts)
