"""The part of a model comparison that sets the models beside each other and beside the ceiling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from voxlens.report.content import Gallery, Section
from voxlens.report.figures import Figures
from voxlens.report.group_figure import MOST_POINTS, GroupPlot
from voxlens.report.tables import table, with_intervals

MEASURES = {
    "pearson": "Pearson's r",
    "spearman": "Spearman's ρ",
    "kendall": "Kendall's τa",
    "whitened": "whitened Pearson's r",
    "whitened_cosine": "whitened cosine",
}
_PLACE = {"measure": "Measure", "region": "Region", "model": "Model"}
_TEST = {"interval": "95% interval|s", "p": "p|p", "pfwe": "Corrected|p"}
_CEILING = (
    "The ceiling runs from a subject's similarity with the mean of the others to that with the mean of all. “Below it” "
    "is the corrected p for falling short of the first."
)
_BOOTSTRAP = "The bootstrap is conservative with few stimuli, and its p is corrected over the rows of a measure."
_TESTS = "A permutation test is that of the model's fit above, with its correction. Intervals are not corrected."


@dataclass(frozen=True, eq=False)
class Similarities:
    people: pd.DataFrame
    group: pd.DataFrame
    pairs: pd.DataFrame

    def by(self, measure: str) -> "Similarities":
        return Similarities(*(rows[rows["measure"] == measure] for rows in (self.people, self.group, self.pairs)))


def similarity_section(
    name: str, found: Similarities, colours: Mapping[str, str], drawn: Sequence[str], figures: Figures
) -> Section:
    """`drawn` names the measures that get a figure."""
    section = Section("Models against each other and the ceiling", simulated=bool(found.people["simulated"].any()))
    if (group := found.group).empty:
        section.blocks.append("The subjects share too few stimuli or regions to be compared as a group.")
        return section
    pictures, names = [], {"region": "place", "model": "series", "similarity": "value"}
    for measure in drawn:
        some = found.by(measure)
        plot = GroupPlot(
            some.group.rename(columns=names), some.people.rename(columns=names), colours, MEASURES[measure]
        )
        figure = plot.figure(MOST_POINTS)
        pictures.append(figures.add(figure, f"{name}_regions_{measure}", "Models by region", section.simulated))
    section.blocks += [Gallery(pictures, plot.caption(MOST_POINTS))] if pictures else []

    bounds = zip(group["ceiling_lower"], group["ceiling_upper"])
    group = group.assign(ceiling=[None if pd.isna(low) else f"{low:.2f} to {high:.2f}" for low, high in bounds])
    columns = _PLACE | {"n": "Subjects|,", "mean": "Mean|+.3f"} | _TEST
    columns |= {"test": "Test|s", "ceiling": "Ceiling|s", "pfwe_ceiling": "Below it|p"}
    caption = f"{_CEILING * bool(group['ceiling'].notna().any())} {_TESTS} {_BOOTSTRAP}"
    section.blocks.append(table(with_intervals(group, "+.3f"), columns, caption))
    if len(pairs := found.pairs):
        pairs = with_intervals(pairs.assign(model=pairs["model"] + " minus " + pairs["rival"]), "+.3f")
        columns = _PLACE | {"difference": "Difference|+.3f"} | _TEST | {"pfwe_people": "People only|p"}
        section.blocks.append(table(pairs, columns, f"Two-sided. {_BOOTSTRAP}"))
    section.blocks += [f"No p-value is given where {reason}." for reason in group["withheld"].dropna().unique()]
    return section
