"""What an encoding analysis found in its regions, in words and in a figure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.report.group_figure import FAILED, PASSED, GroupPlot
from voxlens.report.pvalues import floor_clause, p_phrase, passes
from voxlens.report.rsa_lead import MOST_MODELS, MOST_REGIONS, named_region
from voxlens.stats.options import Criterion

_LABELS = {"total": "Held-out R² of the model alone", "pairwise": "Share of held-out pairs matched"}


@dataclass(frozen=True, eq=False)
class RegionScores:
    group: pd.DataFrame
    people: pd.DataFrame
    criterion: Criterion
    has_rivals: bool

    def _rows(self, part: str) -> pd.DataFrame:
        rows = self.group[self.group["effect"] == part].reset_index(drop=True)
        test = rows[self.criterion.p_map or "p"]
        return rows.assign(test=test, passed=passes(test, self.criterion))

    def plot(self, part: str, colours: Mapping[str, str]) -> GroupPlot:
        rows, names = self._rows(part), {"region": "place", "model": "series"}
        tested = {"fit": rows, "own": self._rows("unique")} if part == "total" and self.has_rivals else {"fit": rows}
        for heading, theirs in tested.items():
            rows[heading] = np.select([theirs["passed"], theirs["test"].notna()], [PASSED, FAILED], "")
        levels = (
            dict.fromkeys(("ceiling_lower", "ceiling_upper"), rows["ceiling"]) if part == "total" else {"chance": 0.5}
        )
        people = self.people.assign(value=self.people[part]).rename(columns=names)
        return GroupPlot(rows.assign(**levels).rename(columns=names), people, colours, _LABELS[part], tuple(tested))

    def text(self) -> str:
        totals = self._rows("total").sort_values("mean", ascending=False)
        models = list(totals["model"].unique())
        clauses = [self._of_model(model, totals[totals["model"] == model]) for model in models[:MOST_MODELS]]
        clauses += [f"{counted(len(models) - MOST_MODELS, 'model')} scored lower"] * (len(models) > MOST_MODELS)
        opening = f"In {counted(int(totals['n'].max()), 'subject')}, {'; '.join(clauses)}."
        return " ".join([opening, *self._matching(), *self._basis()])

    def _of_model(self, model: str, totals: pd.DataFrame) -> str:
        own = self._rows("unique").query("passed and model == @model") if self.has_rivals else totals[:0]
        own_places = in_prose(map(named_region, own.sort_values("mean", ascending=False)["region"]), MOST_REGIONS)
        if len(fits := totals[totals["passed"]]):
            text = f"{model} predicted the responses to new stimuli in {_places(fits)}"
            if not self.has_rivals:
                return text
            return text + (f", with a part of its own in {own_places}" if len(own) else ", with no part of its own")
        best, several = _places(totals[:1]), len(totals) > 1
        if totals["test"].isna().all() or totals["smallest_p"].iloc[0] > self.criterion.alpha:
            return f"{model} {'did best' if several else 'was scored'} in {best}"
        text = f"{model} predicted no significant share of the variance{', and did best' * several} in {best}"
        return text + (f", though it had a part of its own in {own_places}" if len(own) else "")

    def _matching(self) -> Iterator[str]:
        """Matching weighs a region's better voxels more, and so can pass where their mean R² does not."""
        matches, totals = self._rows("pairwise"), self._rows("total")
        news = matches[matches["passed"] & ~totals["passed"]].sort_values("mean", ascending=False)
        if len(news):
            found = (f"by {row.model} in {named_region(row.region)} ({row.mean:.0%})" for row in news.itertuples())
            word = "also" if totals["passed"].any() else "still"
            yield f"Pairs of new stimuli were {word} matched above chance {in_prose(found, MOST_REGIONS)}."

    def _basis(self) -> Iterator[str]:
        rows = pd.concat(map(self._rows, ["total", "pairwise", *["unique"] * self.has_rivals]))
        if len(passed := rows[rows["passed"]]):
            several = rows["region"].nunique() > 1
            p = p_phrase(passed["test"], passed["smallest_p"], several and self.criterion.p_map == "pfwe")
            claim = "new people and new stimuli" if rows["n"].max() > 1 else "new stimuli in this subject"
            yield f"These hold for {claim}, with {'uncorrected ' * (several and self.criterion.p_map == 'p')}{p}."
        totals = self._rows("total").drop_duplicates("region")
        if self.criterion.draws and len(capped := totals[totals["smallest_p"] > self.criterion.alpha]):
            places = (f"{named_region(row.region)} ({counted(int(row.n), 'subject')})" for row in capped.itertuples())
            where = "" if len(capped) == len(totals) else f" in {in_prose(places, MOST_REGIONS)}"
            limit = floor_clause(capped["smallest_p"].min(), "So few subjects allow", self.criterion.draws)
            yield f"{limit}{where}, which is no evidence of absence."


def _places(rows: pd.DataFrame) -> str:
    places = (f"{named_region(row.region)} (R² {row.mean:z.{2 + (abs(row.mean) < 0.1)}f})" for row in rows.itertuples())
    return in_prose(places, MOST_REGIONS)
