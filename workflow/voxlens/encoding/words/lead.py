"""What an encoding analysis found in its regions, in words and in a figure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.report.content import MOST_MODELS, MOST_REGIONS
from voxlens.report.group_figure import GroupPlot, verdicts
from voxlens.report.methods_phrases import named_region
from voxlens.report.pvalues import family_phrase, floor_clause, p_phrase, passes
from voxlens.stats.options import Criterion

_LABELS = {"total": "Held-out r of the model alone", "pairwise": "Share of held-out pairs matched"}
LOW_R = 0.1  # A region with a lower mean may still have a few well-predicted voxels, which are then named.


@dataclass(frozen=True, eq=False)
class RegionScores:
    group: pd.DataFrame
    people: pd.DataFrame
    criterion: Criterion
    has_other_models: bool

    def _rows(self, part: str) -> pd.DataFrame:
        """Return a part's rows, with the tested score as their `mean`."""
        rows = self.group[self.group["effect"] == part].reset_index(drop=True)
        if part != "pairwise":
            rows = rows.assign(r2=rows["mean"], mean=rows["r"], ci_low=rows["r_ci_low"], ci_high=rows["r_ci_high"])
        test = rows[self.criterion.p_map or "p"]
        return rows.assign(test=test, passed=passes(test, self.criterion))

    @property
    def family(self) -> str:
        """Name what the corrected p covers."""
        measures = "fit, unique variance and matching" if self.has_other_models else "fit and matching"
        places = family_phrase(self.group.dropna(subset="p"), "region", "model")
        return f"{places}, with their tests of {measures}" if places else f"the tests of {measures}"

    def plot(self, part: str, colours: Mapping[str, str]) -> GroupPlot:
        rows, names = self._rows(part), {"region": "place", "model": "series"}
        tested = (
            {"fit": rows, "own": self._rows("unique")} if part == "total" and self.has_other_models else {"fit": rows}
        )
        for heading, theirs in tested.items():
            rows[heading] = verdicts(theirs["test"], theirs["smallest_p"], self.criterion)
        ceiling = dict.fromkeys(("ceiling_lower", "ceiling_upper"), np.sqrt(rows["ceiling"]))
        levels, column = (ceiling, "total_r") if part == "total" else ({"chance": 0.5}, part)
        people = self.people.assign(value=self.people[column]).rename(columns=names)
        return GroupPlot(rows.assign(**levels).rename(columns=names), people, colours, _LABELS[part], tuple(tested))

    def text(self) -> str:
        totals = self._rows("total").sort_values("mean", ascending=False)
        models = list(totals["model"].unique())
        clauses = [self._of_model(model, totals[totals["model"] == model]) for model in models[:MOST_MODELS]]
        clauses += [f"{counted(len(models) - MOST_MODELS, 'model')} scored lower"] if len(models) > MOST_MODELS else []
        opening = f"In {counted(int(totals['n'].max()), 'subject')}, {'; '.join(clauses)}."
        return " ".join([opening, *self._matching(), *self._basis()])

    def _of_model(self, model: str, totals: pd.DataFrame) -> str:
        unique = self._rows("unique").query("model == @model") if self.has_other_models else totals[:0]
        own = unique[unique["passed"]].sort_values("mean", ascending=False)
        own_places = in_prose(map(named_region, own["region"]), MOST_REGIONS)
        if len(fits := totals[totals["passed"]]):
            text = f"{model} predicted the responses to new stimuli in {_places(fits)}"
            if len(own):
                return f"{text}, with a part of its own in {own_places}"
            return f"{text}, with no significant part of its own" if self._could_pass(unique) else text
        best, several = _places(totals[:1]), len(totals) > 1
        if not self._could_pass(totals[:1]):
            return f"{model} {'did best' if several else 'was scored'} in {best}"
        text = f"{model} did not predict the responses significantly{', and did best' if several else ''} in {best}"
        return text + (f", though it had a part of its own in {own_places}" if len(own) else "")

    def _could_pass(self, rows: pd.DataFrame) -> bool:
        return bool((rows["test"].notna() & (rows["smallest_p"] <= self.criterion.alpha)).any())

    def _matching(self) -> Iterator[str]:
        """Matching asks about whole patterns, and so can pass where the voxels' fits do not."""
        matches, totals = self._rows("pairwise"), self._rows("total")
        news = matches[matches["passed"] & ~totals["passed"]].sort_values("mean", ascending=False)
        if len(news):
            found = (f"by {row.model} in {named_region(row.region)} ({row.mean:.0%})" for row in news.itertuples())
            word = "also" if totals["passed"].any() else "still"
            yield f"Pairs of new stimuli were {word} matched above chance {in_prose(found, MOST_REGIONS)}."

    def _basis(self) -> Iterator[str]:
        yield "Values are mean held-out r."
        rows = pd.concat(map(self._rows, ["total", "pairwise", *(["unique"] if self.has_other_models else [])]))
        if len(passed := rows[rows["passed"]]):
            p = p_phrase(passed["test"], passed["smallest_p"])
            p = f"{p}, corrected over {self.family}" if self.criterion.p_map == "pfwe" else f"uncorrected {p}"
            claim = "new people and new stimuli" if rows["n"].max() > 1 else "new stimuli in this subject"
            yield f"Significant results hold for {claim}, with {p}."
        totals = self._rows("total").drop_duplicates("region")
        if self.criterion.draws and len(capped := totals[totals["smallest_p"] > self.criterion.alpha]):
            places = (f"{named_region(row.region)} ({counted(int(row.n), 'subject')})" for row in capped.itertuples())
            where = "" if len(capped) == len(totals) else f" in {in_prose(places, MOST_REGIONS)}"
            limit = floor_clause(capped["smallest_p"].min(), "So few subjects allow", self.criterion.draws)
            yield f"{limit}{where}, which is no evidence of absence."


def _places(rows: pd.DataFrame) -> str:
    """Only the first is set against its ceiling."""
    scores = (f"{named_region(row.region)} ({_score(row, not place)})" for place, row in enumerate(rows.itertuples()))
    return in_prose(scores, MOST_REGIONS)


def _score(row: Any, in_full: bool) -> str:
    text = f"{'r = ' if in_full else ''}{row.mean:z.2f}"
    if row.mean < LOW_R and row.significant_voxels >= 1:
        size = f"a subject's {row.voxels:,.0f} voxels on average" if row.n > 1 else f"its {row.voxels:,.0f} voxels"
        return f"{text}; {row.significant_voxels:,.0f} of {size} passed alone, with r up to {row.best_r:.2f}"
    if in_full and row.mean >= LOW_R and np.isfinite(row.r_normalised):
        return f"{text}, {row.r_normalised:.0%} of the ceiling"
    return text
