"""The section on one encoding analysis."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.result_files import EncodingFiles
from voxlens.encoding.words.lead import RegionScores
from voxlens.encoding.words.maps import EncodingMaps
from voxlens.encoding.words.side_by_side import side_by_side
from voxlens.errors import counted, in_prose
from voxlens.report.account import Account, ComparesModels, Page
from voxlens.report.content import Gallery, Lead, Picture, Section, Table
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures, model_colours
from voxlens.report.group_figure import LEAD_POINTS, MOST_POINTS, GroupPlot
from voxlens.report.maps import Layer
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.results.result import Result
from voxlens.results.units import GROUP, is_subject, subject_of
from voxlens.spaces.space import Space

_TITLES = {"total": "Responses predicted", "pairwise": "Pairs of stimuli matched"}
_EFFECTS = {"total": "Alone", "unique": "Unique", "combined": "Together", "pairwise": "Matching"}
_GROUP = {"region": "Region", "model": "Model", "effect": "Effect", "r": "r|+.3f", "matched": "Matched|.3f"}
_GROUP |= {"interval": "95% interval|s", "p": "p|p", "pfwe": "Corrected|p"}
_GROUP |= {"p_people": "p, people only|p", "p_stimuli": "p, stimuli only|p", "r2": "R²|+.3f", "ceiling": "Ceiling|.2f"}
_GROUP |= {"r_normalised": "r over its ceiling|.2f"}
_CAPTION = "r and R² are means over the region's voxels, in stimuli that the fit never saw. R² is not tested."


class EncodingAccount(Account[EncodingFiles]):
    def __init__(self, result: Result[EncodingFiles], data: DataReport, figures: Figures) -> None:
        super().__init__(result, data, figures)
        files, self.options = self.files, self.files.options
        self.lineup, self.colours = Lineup(self.options.families), model_colours(files.kinds)
        self.facts = {unit: theirs.about() for unit, theirs in files.units.items()}
        self.people = [facts for unit, facts in self.facts.items() if is_subject(unit)]
        self.scores, self.group = result.table("scores"), result.table("group")
        self.regions = RegionScores(self.group, self.scores, self.options, self.lineup.has_other_models)
        self.maps = EncodingMaps(result, self.facts, self.colours, data) if "clusters" in files.tables else None

    def summary(self) -> GroupPlot:
        return self.regions.plot("total", self.colours)

    @property
    def mapped_units(self) -> list[str]:
        return list(self.maps.units) if self.maps else []

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        assert self.maps
        return self.maps.layers(unit)

    def section(self, page: Page) -> Section:
        section = Section(f"Encoding: {self.name}", simulated=self.data.simulated, warnings=list(self._warnings()))
        if self.data.is_surface and not self.maps:
            section.warnings.append(
                "The data have no mesh, so the maps are not drawn or summed up here. Open their files."
            )
        plots = {part: self.regions.plot(part, self.colours) for part in _TITLES}
        leading = [self._picture(part, plot, LEAD_POINTS, "summary") for part, plot in plots.items()]
        section.blocks += [
            Gallery([self._picture(part, plot, MOST_POINTS, "regions")], plot.caption(MOST_POINTS))
            for part, plot in plots.items()
            if len(plot.group) > LEAD_POINTS
        ]
        sentences = [self.regions.text(), *(self.maps.lead() if self.maps else [])]
        comparisons = [account for account in page.accounts if isinstance(account, ComparesModels)]
        both = side_by_side(self.group, self.options, self.maps, comparisons)
        sentences += [part.lead.text for part in both if part.lead]
        section.lead = Lead(" ".join(sentences), leading, plots["total"].caption(LEAD_POINTS, plots["pairwise"]))
        section.blocks += [*self._tables(), *both]
        section.blocks += [self.maps.section(self.figures, page.allowance)] if self.maps else []
        return section

    def _picture(self, part: str, plot: GroupPlot, most: int, word: str) -> Picture:
        name = f"{self.name}_encoding_{part}_{word}"
        return self.figures.add(plot.figure(most), name, _TITLES[part], self.data.simulated)

    def _warnings(self) -> Iterator[str]:
        reasons: dict[str, dict[str, list[str]]] = {}
        for unit, facts in self.facts.items():
            for model in self.lineup.models:
                if reason := facts["withheld"][f"{model}_total"]:
                    reasons.setdefault(reason, {}).setdefault(model, []).append(unit)
        for reason, models in reasons.items() if self.options.draws else ():
            units = dict.fromkeys(unit for theirs in models.values() for unit in theirs)
            who = (
                "" if GROUP in units or len(self.people) == 1 else f" in subject {in_prose(map(subject_of, units), 4)}"
            )
            yield f"There is no p-value for {in_prose(models, 4)}{who}, and r and R² may be too high, as {reason}."
        if left_out := len(self.people) - self.facts.get(GROUP, {}).get("people", len(self.people)):
            yield f"The group's results leave out {counted(left_out, 'subject')} whose order of trials follows a model."
        if self.options.penalties and self.lineup.has_other_models:
            yield "The penalties were fixed, so a unique r and R² can come from making up for another's penalty."
        if self.options.p_map == "p":
            yield "The threshold is uncorrected, so pure noise also passes it in places."

    def _tables(self) -> list[Table | Section]:
        parts = [part for part in _EFFECTS if self._is_worth_showing(part)]
        rows = self.group[self.group["effect"].isin(parts)]
        rows = rows.assign(model=rows["model"].mask(rows["effect"] == "combined", "all"))
        rows = rows.drop_duplicates(["region", "model", "effect"]).assign(
            effect=lambda rows: rows["effect"].map(_EFFECTS)
        )
        rows = rows.iloc[np.lexsort((rows["model"] == "all", rows["region"].factorize()[0]))]
        is_fit = rows["r"].notna()
        rows = rows.assign(r2=rows["mean"].where(is_fit), matched=rows["mean"].mask(is_fit))
        rows = rows.assign(**{end: rows[f"r_{end}"].where(is_fit, rows[end]) for end in ("ci_low", "ci_high")})
        family = f" The corrected p covers {self.regions.family}." if rows["p"].notna().any() else ""
        summary = table(with_floors(with_intervals(rows, "+.3f")), _GROUP, _CAPTION + family)
        if len(self.people) == 1:
            return [summary]
        columns = {"subject": "Subject", "region": "Region", "model": "Model", "voxels": "Voxels|,"}
        for part in parts:
            score = {part: "Matching|.3f"} if part == "pairwise" else {f"{part}_r": f"{_EFFECTS[part]}: r|+.3f"}
            columns |= score | {f"{part}_pfwe": "Corrected|p"}
        caption = "Each subject's p is corrected over their own rows. The result file has R² too."
        return [summary, Section("Each subject", [table(self._floored(parts), columns, caption)], folded=True)]

    def _floored(self, parts: list[str]) -> pd.DataFrame:
        floors = {subject_of(unit): facts["smallest_p"] for unit, facts in self.facts.items()}
        return self.scores.assign(**{f"{part}_pfwe_floor": self.scores["subject"].map(floors) for part in parts})

    def _is_worth_showing(self, part: str) -> bool:
        return {"unique": self.lineup.has_other_models, "combined": len(self.lineup.models) > 1}.get(part, True)
