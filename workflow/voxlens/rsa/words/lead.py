"""What a model comparison found in its regions, in a sentence and a figure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from voxlens.errors import counted, in_prose
from voxlens.report.content import MOST_MODELS
from voxlens.report.group_figure import PASSED, PASSED_NARROWLY, GroupPlot, verdicts
from voxlens.report.methods_phrases import named_region
from voxlens.report.pvalues import family_phrase, floor_clause, p_phrase, passes
from voxlens.results.units import AVERAGE
from voxlens.rsa.options import tested_measure
from voxlens.rsa.plan.options import ComparisonPoint
from voxlens.rsa.words.geometry import MOST_REGIONS
from voxlens.rsa.words.similarity import MEASURES, Similarities
from voxlens.stats.intervals import agreeing
from voxlens.stats.people import BOTH, PEOPLE

_KEYS = ["region", "model"]
_CLAIMS = {BOTH: "for new people and new stimuli", PEOPLE: "for new people but just these stimuli"}


@dataclass(frozen=True, eq=False)
class RegionFits:
    """Each region's and model's `mean` similarity, beside the permutation tests of its `total` and `unique` part."""

    rows: pd.DataFrame
    people: pd.DataFrame
    pairs: pd.DataFrame
    measure: str
    options: ComparisonPoint

    @classmethod
    def of(
        cls, tested: pd.DataFrame, subjects: pd.DataFrame, similar: Similarities | None, options: ComparisonPoint
    ) -> "RegionFits":
        """`similar` is of the measure that was tested. Without it, the interval is Student's over people."""
        tested = tested.dropna(subset="r").drop(columns="n", errors="ignore")
        for part in ("total", "unique"):
            names = {f"{part}_test": tested.get(f"{part}_{options.p_map}", np.nan)}
            tested = tested.assign(**names, **{f"{part}_claim": tested.get(f"{part}_claim", "")})
        measure = MEASURES[tested_measure(options.rank)]
        if similar and len(similar.group):
            columns = ["n", "mean", "ci_low", "ci_high", "ceiling_lower", "ceiling_upper", "pfwe_ceiling"]
            rows, people = tested.merge(similar.group[_KEYS + columns], on=_KEYS), similar.people
            return cls(rows, people.assign(value=people["similarity"]), similar.pairs, measure, options)
        people = subjects[subjects["subject"] != AVERAGE].assign(value=subjects["r"])
        spread = people.groupby(_KEYS)["value"].agg(n="count", error="sem").reset_index()
        rows = tested.merge(spread, on=_KEYS).assign(mean=lambda rows: rows["r"])
        half = stdtrit(rows["n"].astype(float) - 1, 0.975) * rows["error"]
        low = agreeing(rows["r"] - half, rows["r"], rows.get("total_p", np.nan), rows["total_p_floor"])
        return cls(rows.assign(ci_low=low, ci_high=rows["r"] + half), people, pd.DataFrame(), measure, options)

    @property
    def _parts(self) -> dict[str, str]:
        """Return the tested parts, by their headings in the figure."""
        return {"fit": "total", "own": "unique"} if len(self.options.models) > 1 else {"fit": "total"}

    def _passed(self, rows: pd.DataFrame, part: str) -> pd.Series:
        return passes(rows[f"{part}_test"], self.options)

    def best_regions(self) -> list[str]:
        return list(self.rows.sort_values("mean", ascending=False)["region"].unique())

    def plot(self, colours: Mapping[str, str]) -> GroupPlot:
        rows, names = self.rows.copy(), {"region": "place", "model": "series"}
        for heading, part in self._parts.items():
            marks = verdicts(rows[f"{part}_test"], rows[f"{part}_p_floor"], self.options)
            rows[heading] = np.where((marks == PASSED) & (rows[f"{part}_claim"] == PEOPLE), PASSED_NARROWLY, marks)
        people = self.people.rename(columns=names)
        return GroupPlot(rows.rename(columns=names), people, colours, self.measure, tuple(self._parts))

    def text(self) -> str:
        rows = self.rows.sort_values("mean", ascending=False)
        models = [some for _, some in rows.groupby("model", sort=False)]
        clauses = [self._of_model(some) for some in models[:MOST_MODELS]]
        if others := [self._passed(some, "total").any() for some in models[MOST_MODELS:]]:
            clauses.append(f"{counted(len(others), 'model')} scored lower, of which {sum(others)} fitted somewhere")
        opening = f"In {counted(int(rows['n'].max()), 'subject')}, {'; '.join(clauses)}."
        return " ".join([opening, self._basis(), *self._limits(), *self._comparisons()])

    def _of_model(self, rows: pd.DataFrame) -> str:
        model, fits, best = rows["model"].iloc[0], rows[self._passed(rows, "total")], _places(rows[:1])
        own = rows[self._passed(rows, "unique")] if len(self._parts) > 1 else rows[:0]
        own_places = _places(own.sort_values("partial", ascending=False), "partial")
        if fits.empty:
            if len(own):
                return (
                    f"{model} had a part of its own in {own_places}, though no significant fit as a whole, at "
                    f"best to {best}"
                )
            if rows["total_test"].isna().all():
                return f"{model} was not tested, and came closest to {best}"
            is_testable = rows["total_p_floor"].min() <= self.options.alpha
            return f"{model} {'had no significant fit, and ' if is_testable else ''}came closest to {best}"
        text = f"{model} fitted {_places(fits)}"
        if len(self._parts) == 1:
            others = rows.drop(fits.index).dropna(subset="total_test")
            return text + (f", but not {_places(others)}" if len(others) else "")
        if len(own):
            return f"{text}, with a part of its own in {own_places}"
        is_testable = (fits["unique_p_floor"] <= self.options.alpha).any()
        return f"{text}, with no significant part of its own" if is_testable else text

    def _basis(self) -> str:
        """Name the measure, and sum up the tests that passed."""
        passed, tests = defaultdict(list), []
        for part in self._parts.values():
            for row in self.rows[self._passed(self.rows, part)].to_dict("records"):
                passed[row[f"{part}_claim"]].append((row[f"{part}_test"], row[f"{part}_p_floor"]))
        family = family_of(self.rows)
        for claim, found in passed.items():
            values, floors = zip(*found)
            text = p_phrase(values, floors, corrected=bool(family) and self.options.p_map == "pfwe")
            text = f"uncorrected {text}" if family and self.options.p_map == "p" else text
            tests.append(f"{text}, {_CLAIMS.get(claim, 'in this subject')}")
        partial = ", total or semipartial" if len(self._parts) > 1 else ""
        text = "; ".join([f"Values are {self.measure}{partial}", *tests]) + "."
        is_corrected = family and self.options.p_map == "pfwe" and self.rows["total_test"].notna().any()
        return f"{text} The correction covers {family}." if is_corrected else text

    def _limits(self) -> Iterator[str]:
        if (floor := self.rows["total_p_floor"].min()) > self.options.alpha:
            limit = floor_clause(floor, "These subjects and stimuli allow", self.options.draws)
            yield f"{limit}, which is no evidence of absence."

    def _comparisons(self) -> Iterator[str]:
        if len(self.pairs) and self.pairs["pfwe"].notna().any():
            wins = defaultdict(list)
            for row in self.pairs[self.pairs["pfwe"] <= self.options.alpha].sort_values("pfwe").itertuples():
                best, other = (row.model, row.rival) if row.difference > 0 else (row.rival, row.model)
                wins[f"{best} beat {other}"].append(named_region(row.region))
            beaten = [f"{win} in {in_prose(places, MOST_REGIONS)}" for win, places in wins.items()]
            beaten[MOST_MODELS:] = ["further pairs differed too"] if len(beaten) > MOST_MODELS else []
            yield f"Side by side, {'; '.join(beaten) or 'no two models differed significantly'}."
        if "pfwe_ceiling" in self.rows and (self.rows["pfwe_ceiling"] <= self.options.alpha).all():
            yield f"{'Every model' if len(self._parts) > 1 else 'It'} fell short of the noise ceiling."


def family_of(rows: pd.DataFrame) -> str:
    """Name what the corrected p of a partition's table covers, or nothing for a single test."""
    parts = ", with each model's fit and unique variance" if rows["model"].nunique() > 1 else ""
    return family_phrase(rows, "region", "model") + parts


def _places(rows: pd.DataFrame, effect: str = "mean") -> str:
    places = (f"{named_region(region)} ({value:z.2f})" for region, value in zip(rows["region"], rows[effect]))
    return in_prose(places, MOST_REGIONS)
