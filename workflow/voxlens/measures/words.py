"""What the report says of such an analysis."""

from collections.abc import Iterator

from voxlens.errors import counted, in_prose
from voxlens.measures.result_files import MeasureFiles
from voxlens.report.account import Account, Page
from voxlens.report.content import MOST_REGIONS, Lead, Section
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures
from voxlens.report.group_figure import MOST_POINTS, GroupPlot, verdicts
from voxlens.report.map_figures import MapFigures
from voxlens.report.maps import PEAK_PLACE, Layer
from voxlens.report.methods_phrases import (
    STEP_DOWN,
    correction_phrase,
    data_phrase,
    named_region,
    quoted,
    regions_phrase,
    searchlight_phrase,
)
from voxlens.report.pvalues import floor_clause, level_phrase, passes
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.report.viewer import Views
from voxlens.results.result import Result
from voxlens.results.units import GROUP, subject_of
from voxlens.spaces.space import Space

_COLOUR = "#17456e"
_TESTS = {"p": "p|p", "pfwe": "Corrected|p"}


class MeasureAccount(Account[MeasureFiles]):
    def __init__(self, result: Result[MeasureFiles], data: DataReport, figures: Figures) -> None:
        super().__init__(result, data, figures)
        self.options, self.label = self.files.options, self.files.label
        self.group, self.scores = result.table("group"), result.table("scores")

    def summary(self) -> GroupPlot | None:
        if self.group.empty:
            return None
        marks = verdicts(self.group[self.options.p_map or "p"], self.group["smallest_p"], self.options)
        group = self.group.assign(place=self.group["region"], series=self.name, mark=marks)
        people = self.scores.assign(place=self.scores["region"], series=self.name, value=self.scores["effect"])
        return GroupPlot(group, people, {self.name: _COLOUR}, self.label, ("mark",))

    @property
    def mapped_units(self) -> list[str]:
        return list(self.files.units)

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        found, draws = self.files.units[unit].effect(self.options), max(self.options.draws, 1)
        floor = max(1 / draws, 0.5 ** len(self.options.subjects) if unit == GROUP else 0) if self.options.draws else 0
        how = (found.effect, found.clusters, self.options, found.p)
        return [Layer("map", self.name, _COLOUR, self.label, *how, floor=floor)], found.space

    def section(self, page: Page) -> Section:
        section, leads = Section(f"{self.label}: {self.name}", simulated=self.simulated), []
        if plot := self.summary():
            picture = self.figures.add(plot.figure(MOST_POINTS), f"{self.name}_summary", self.name, self.simulated)
            leads.append(Lead(self._in_regions(), [picture], plot.caption(MOST_POINTS)))
            columns = {"region": "Region", "n": "Subjects|,", "mean": "Mean|+.3f", "interval": "95% interval|s"}
            columns |= _TESTS | {"p_people": "p, people only|p", "p_stimuli": "p, stimuli only|p"}
            each = {"subject": "Subject", "region": "Region", "effect": "Effect|+.3f", **_TESTS, "withheld": "No p, as"}
            section.blocks.append(table(with_floors(with_intervals(self.group, "+.3f")), columns))
            section.blocks.append(Section("Each subject", [table(with_floors(self.scores), each)], folded=True))
        if self.mapped_units:
            leads.append(self._add_maps(section, page))
        section.lead = Lead.joined(leads)
        return section

    def _in_regions(self) -> str:
        rows = self.group.sort_values("mean", ascending=False)
        opening, test = f"In {counted(int(rows['n'].max()), 'subject')}, {self.label}", rows[self.options.p_map or "p"]
        passed = rows[passes(test, self.options)]
        named = (
            f"{named_region(row.region)} ({row.mean:.3g})" for row in (passed if len(passed) else rows).itertuples()
        )
        places = in_prose(named, MOST_REGIONS)
        if len(passed):
            return f"{opening} was above zero in {places}, at {level_phrase(self.options)}."
        if test.isna().all():
            reasons = in_prose(rows["withheld"].dropna().unique())
            return f"{opening} was measured in {places}, and " + (
                f"has no p-value as {reasons}." if reasons else "not tested."
            )
        if (floor := rows["smallest_p"].min()) > self.options.alpha:
            return f"{opening} was measured in {places}, but {floor_clause(floor, 'so few allow', self.options.draws)}."
        return f"{opening} was not significantly above zero in {places}."

    def _add_maps(self, section: Section, page: Page) -> Lead:
        views, drawing = Views(page.allowance, self.simulated), MapFigures(self.name, self.data, self.figures)
        for unit in self.mapped_units:
            views.add(unit, *self.layers(unit), self.data)
        columns = {"subject": "Subject", "voxels": "Voxels|,", "peak": "Peak|.3f", **PEAK_PLACE, "p": "Smallest p|p"}
        clusters = self.result.table("clusters").assign(key="map")
        section.blocks.append(Section("Searchlights", [views.viewer(clusters, columns, self.options)]))
        unit = self.mapped_units[0]
        (layer,), space = self.layers(unit)
        whose = "the group's map" if unit == GROUP else f"the map of subject {subject_of(unit)}"
        passing = f"{counted(int(layer.shown.sum()), 'voxel')} met the criterion ({self.options.wording})."
        return Lead(f"In {whose}: {layer.why_empty or passing}", [drawing.layer(unit, layer, space)], drawing.caption)

    def methods(self) -> Iterator[str]:
        options = self.options
        places = [regions_phrase(self.group["region"])] if len(self.group) else []
        places += [searchlight_phrase(options, self.noun)] if options.searchlight else []
        data = data_phrase(options.dataset, options.subjects, {})
        yield f"The analysis {quoted(self.name)} took {data} in {in_prose(places)}. {self.files.description}"
        if not options.draws:
            return
        yield f"Tests were one-sided, with {options.draws:,} draws."
        if len(options.subjects) > 1:
            yield (
                "The group's mean had to beat the mean of the subjects' draws, with and without the variance between "
                "subjects, and flips of the subjects' signs."
            )
        if len(self.group) > 1:
            yield f"Regions were corrected by {STEP_DOWN}."
        if options.searchlight:
            yield f"Each map was corrected by {correction_phrase(options, self.noun)}."
