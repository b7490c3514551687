"""The part of a model comparison that sets the models beside each other and beside the ceiling."""

from collections.abc import Mapping

import pandas as pd

from voxlens.errors import counted
from voxlens.files.storage import load_table
from voxlens.report.content import Gallery, Section, table
from voxlens.report.figures import Figures
from voxlens.report.group_figure import ALPHA, CAPTION, group_figure

MEASURES = {
    "pearson": "Pearson's r",
    "spearman": "Spearman's ρ",
    "kendall": "Kendall's τa",
    "whitened": "whitened Pearson's r",
    "whitened_cosine": "whitened cosine",
}
MOST_FINDINGS = 4
_PLACE = {"measure": "Measure", "region": "Region", "model": "Model"}
_TEST = {"interval": "95% interval", "p": "p|.2g", "pfwe": "Corrected|.2g"}
_CEILING = (
    "The ceiling runs from a subject's similarity with the mean of the others to that with the mean of all. “Below it” "
    "is the corrected p for falling short of the first."
)
_BOOTSTRAP = (
    "Intervals and p come from resampling subjects and stimuli, and Holm's method corrects over the rows of a measure."
)


def similarity_section(
    name: str, paths: Mapping[str, str], colours: Mapping[str, str], figures: Figures, drawn: bool = True
) -> Section:
    people, group, pairs = (load_table(paths[key]) for key in ("similarity", "similarity_group", "model_comparisons"))
    section = Section("Models against each other and the ceiling", simulated=bool(people["simulated"].any()))
    if group.empty:
        section.blocks.append("The subjects share too few stimuli or regions to be compared as a group.")
        return section
    pictures = []
    for measure, rows in group.groupby("measure", sort=False) if drawn else []:
        theirs = people[people["measure"] == measure].rename(columns={"similarity": "value"})
        figure = group_figure(rows, theirs, "model", colours, MEASURES[measure])
        pictures.append(figures.add(figure, f"{name}_regions_{measure}", "Models by region", section.simulated))
    columns = (
        _PLACE | {"n": "n|,", "mean": "Mean|+.3f"} | _TEST | {"ceiling": "Ceiling", "pfwe_ceiling": "Below it|.2g"}
    )
    ceilings = [
        None if pd.isna(low) else f"{low:.2f}–{high:.2f}"
        for low, high in zip(group["ceiling_lower"], group["ceiling_upper"])
    ]
    section.blocks += [Gallery(pictures, CAPTION)] if pictures else []
    section.blocks.append(table(_with_intervals(group.assign(ceiling=ceilings)), columns, f"{_CEILING} {_BOOTSTRAP}"))
    if len(pairs):
        columns = (
            _PLACE | {"rival": "Less", "difference": "Difference|+.3f"} | _TEST | {"pfwe_people": "People only|.3g"}
        )
        caption = f"Two-sided. {_BOOTSTRAP} “People only” holds for these stimuli, and is corrected likewise."
        section.blocks.append(table(_with_intervals(pairs), columns, caption))
    section.blocks += [f"No p-value is given where {reason}." for reason in group["withheld"].dropna().unique()]
    first = group["measure"].iloc[0]
    section.findings += _findings(group[group["measure"] == first], pairs[pairs["measure"] == first], MEASURES[first])
    return section


def _with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    texts = [
        None if pd.isna(low) else f"{low:+.3f} to {high:+.3f}" for low, high in zip(rows["ci_low"], rows["ci_high"])
    ]
    return rows.assign(interval=texts)


def _findings(group: pd.DataFrame, pairs: pd.DataFrame, measure: str) -> list[str]:
    """Say, for the best regions, which model fits best, which others it beats, and whether it reaches the ceiling."""
    sentences = []
    for best in (
        group.dropna(subset="mean")
        .sort_values("mean", ascending=False)
        .drop_duplicates("region")
        .head(MOST_FINDINGS)
        .itertuples()
    ):
        verb = "fitted best, with" if len(pairs) else "had"
        text = f"In {best.region}, {best.model} {verb} a {measure} of {best.mean:+.3f} in {counted(best.n, 'subject')}"
        if pd.notna(best.ceiling_lower):
            below = ", which it fell short of" if best.pfwe_ceiling <= ALPHA else ""
            text += f", beside a noise ceiling of {best.ceiling_lower:.3f} to {best.ceiling_upper:.3f}{below}"
        against = pairs[
            (pairs["region"] == best.region) & ((pairs["model"] == best.model) | (pairs["rival"] == best.model))
        ]
        if len(against := against.dropna(subset="pfwe")):
            beaten = sorted(
                {*against.loc[against["pfwe"] <= ALPHA, ["model", "rival"]].to_numpy().ravel()} - {best.model}
            )
            text += (
                f". It beat {', '.join(beaten)} (corrected p ≤ .05)"
                if beaten
                else ". It beat no other model significantly"
            )
        sentences.append(f"{text}.")
    return sentences
