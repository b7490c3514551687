"""The part of a model comparison that shows its searchlights."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.files.storage import load_json
from voxlens.report.content import Gallery, Lead, Section, Viewer, unit_name
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures
from voxlens.report.map_figures import MapFigures
from voxlens.report.maps import PEAK_PLACE, Layer
from voxlens.report.pvalues import floor_clause, level_phrase, p_text
from voxlens.report.tables import table
from voxlens.report.viewer import Views
from voxlens.results.result import Result
from voxlens.results.units import AVERAGE, GROUP, is_subject, subject_of
from voxlens.rsa.result_files import ComparisonFiles, SearchlightFiles
from voxlens.rsa.words.layers import read_layers
from voxlens.rsa.words.notes import NAMES, claim_note, notes_on_tests, withheld_notes
from voxlens.spaces.places import WHOLE
from voxlens.spaces.space import Space

DRAWN_UNITS, MOST_LEADING = 3, 2  # The viewer has the others.
_COUNTS = {"unit": "Map", "stimuli": "Stimuli|.0f", "centres": "Centres|,", "failed": "Not computed|,"}
_COUNTS |= {"ceiling": "Highest noise ceiling|.0%", "distance": "Distance"}


class MapReport:
    def __init__(
        self,
        result: Result[ComparisonFiles],
        files: SearchlightFiles,
        colours: Mapping[str, str],
        data: DataReport,
        figures: Figures,
    ) -> None:
        self.result, self.files, self.options, self.colours = result, files, result.files.options, colours
        self.data, self.figures, self.several = data, MapFigures(result.name, data, figures), len(colours) > 1
        self.units = {unit: files.units[unit] for unit in sorted(files.units, key=_rank)}
        self.effects = {unit: load_json(files.effects) for unit, files in self.units.items()}
        self.tests = {unit: load_json(files.tests) for unit, files in self.units.items() if files.tests}
        self.regions = self._read("regions")
        self.peak = {"peak_partial": "Peak partial|.3f", "peak": "Unique there|.1%"} | PEAK_PLACE
        if not self.several:
            self.peak |= {"peak_partial": "Peak r|.3f", "peak": "Variance there|.1%"}

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        return read_layers(self.units[unit].load, self.colours, self.options, self.tests.get(unit, {}))

    @property
    def ranked_units(self) -> list[str]:
        """Maps that cannot be significant come last."""
        return sorted(self.units, key=lambda unit: self._floor(unit) > self.options.alpha)

    def _read(self, name: str) -> pd.DataFrame:
        return self.result.table(name).sort_values("subject", key=lambda who: who.map(_rank), kind="stable")

    def _floor(self, unit: str) -> float:
        floors = self.tests.get(unit, {}).get("smallest_p", {})
        return min((floor for test, floor in floors.items() if test.endswith("_unique")), default=np.nan)

    @property
    def has_group_result(self) -> bool:
        return self._floor(GROUP) <= self.options.alpha

    def section(self, allowance: int) -> Section:
        options, section = self.options, Section("Searchlights", simulated=self.data.simulated)
        section.warnings += withheld_notes({GROUP: self.tests[GROUP]} if GROUP in self.tests else self.tests)
        if options.p_map == "p":
            section.warnings.append("The threshold is uncorrected, so pure noise also passes it in places.")
        section.findings += map(self._finding, self.colours)
        section.blocks.append(f"Only positive effects are coloured or listed, at: {options.wording}.")
        section.blocks += [*self._notes(), *notes_on_tests(self.tests, options)]

        drawn = [] if options.sweep else self.ranked_units
        views, galleries, on_template = Views(allowance, section.simulated), {}, list[Gallery]()
        for unit in self.units:
            layers, space = self.layers(unit)
            views.add(unit, layers, space, self.data)
            if unit in drawn[:DRAWN_UNITS]:
                galleries[unit] = self._gallery(unit, layers, space, with_truth=unit == drawn[0])
                on_template += self.figures.on_template(unit, layers, space) if unit == drawn[0] else []
        first, *others = [galleries[unit] for unit in drawn[:DRAWN_UNITS]] or [Gallery([])]
        leading = first.pictures[: min(len(self.colours), MOST_LEADING)]
        section.lead = Lead(" ".join(self._lead()), leading, self.figures.caption)
        section.blocks += [*([first] if first.pictures else []), *on_template, self._viewer(views)]
        section.blocks += [Section("More maps", list(others), folded=True)] if others else []
        section.blocks += self._tables()
        return section

    def _gallery(self, unit: str, layers: list[Layer], space: Space, with_truth: bool) -> Gallery:
        pictures = [self.figures.layer(unit, layer, space) for layer in layers]
        if with_truth and (planted := self.files.planted) and all(Path(file).is_file() for file in planted.files):
            pictures.append(self.figures.planted(planted.read(space).regions, np.isfinite(layers[0].values), space))
        claim = f" {claim_note(self.tests[unit])}" if unit == GROUP and self.tests else ""
        return Gallery(pictures, self.figures.caption + claim)

    def _viewer(self, views: Views) -> Viewer:
        rows = self._read("clusters")
        floors = {subject_of(unit): facts["smallest_p"] for unit, facts in self.tests.items()}
        rows["p_floor"] = [floors[row.subject].get(f"{row.model}_unique", np.nan) for row in rows.itertuples()]
        columns = {"subject": "Subject", "model": "Model", "voxels": "Voxels|,"} | self.peak
        rows = rows.assign(key=rows["model"], region=rows["region"].replace("n/a", None))
        return views.viewer(rows, columns | {"p": "Smallest p|p", "region": "Region"}, self.options)

    def _tables(self) -> list[Section]:
        counting = "Significant|,.0f" if self.options.draws else "Positive|,.0f"
        columns = NAMES | {"size": "Voxels|,", "voxels": counting} | self.peak | {"claim": "Holds for"}
        caption = f"At {self.options.wording}. Coordinates are in the image's millimetres."
        rows = []
        for unit, files in self.units.items():
            rows.append({"unit": unit_name(unit), **self.effects[unit]})
            if "noise_ceiling" in files.maps:
                rows[-1]["ceiling"] = np.fmax.reduce(files.load("noise_ceiling").values)
        about_counts = (
            "Centres that were not computed are NaN. A noise ceiling needs every stimulus in two runs or, for a "
            "distance between runs, in four."
        )
        return [
            Section("The maps by region", [table(self.regions, columns, caption)], folded=True),
            Section("Searchlight counts", [table(pd.DataFrame(rows), _COUNTS, about_counts)], folded=True),
        ]

    @property
    def _verb(self) -> str:
        return "had a part of its own in" if self.several else "fitted"

    def _whole(self, subject: str) -> pd.DataFrame:
        rows = self.regions
        return rows[(rows["region"] == WHOLE) & (rows["subject"] == subject)].dropna(subset="voxels")

    def _lead(self) -> Iterator[str]:
        """Speak of the group if its test can say anything, and otherwise of the subjects."""
        options, level = self.options, level_phrase(self.options)
        if all(facts["failed"] == facts["centres"] for facts in self.effects.values()):
            yield "No searchlight could be computed, as each had too few voxels or a flat pattern."
            return
        if not options.draws:
            yield "The searchlight maps were not tested."
            return
        if self.has_group_result or len(options.subjects) == 1:
            who = GROUP if self.has_group_result else options.subjects[0]
            counts = {row.model: counted(int(row.voxels), "voxel") for row in self._whole(who).itertuples()}
            claims = [f"for {claim}" for claim in self._whole(who)["claim"].dropna().unique()]
            whose = "the group's" if who == GROUP else "the subject's"
            basis = f"{level}, {claims[0]}" if len(claims) == 1 else level
        else:
            single = pd.concat(map(self._whole, options.subjects)).groupby("model", sort=False)["voxels"]
            counts = {model: f"some voxels of {(some > 0).sum()} of {len(some)}" for model, some in single}
            whose, basis = "the subjects'", level
        floors = [self._floor(unit) for unit in self.units if is_subject(unit)]
        if not self.has_group_result and (floor := np.fmin.reduce(floors)) > options.alpha:
            yield (
                "One subject's searchlights cannot be significant, as "
                f"{floor_clause(floor, 'these stimuli allow', options.draws)}."
            )
        elif counts:
            verbs = [self._verb, *[self._verb.split()[-1]] * len(counts)]
            clauses = (f"{model} {verb} {count}" for (model, count), verb in zip(counts.items(), verbs))
            yield f"In {whose} searchlights, {in_prose(clauses, 4)} ({basis})."
        else:
            yield "The searchlight maps have no p-values."
        if self._floor(GROUP) > options.alpha:
            yield f"{floor_clause(self._floor(GROUP), 'So few subjects allow', options.draws, 'group p')}."
        elif GROUP not in self.units and len(options.subjects) > 1:
            yield "A group result needs `regions`, or a shared `space`."

    def _finding(self, model: str) -> str:
        regions = self.regions[self.regions["model"] == model]
        whole = regions[regions["region"] == WHOLE].set_index("subject")
        single = whole.loc[list(self.options.subjects)].dropna(subset="voxels")
        floors = [self.tests[unit]["smallest_p"].get(f"{model}_unique", 1) for unit in filter(is_subject, self.tests)]
        if not self.options.draws or single.empty:
            text = f"{model} was not tested in single subjects' searchlights."
        elif min(floors) > self.options.alpha:
            text = f"{model} cannot be significant in one subject's searchlights: no p is below {p_text(min(floors))}."
        else:
            found = f"{(single['voxels'] > 0).sum()} of {counted(len(single), 'subject')}"
            text = f"{model} {self._verb} some searchlights of {found} ({self.options.wording})."
        if self.tests.get(GROUP, {}).get("smallest_p", {}).get(f"{model}_unique", 1) <= self.options.alpha:
            voxels, claim = whole.loc[GROUP, ["voxels", "claim"]]
            text += f" In the group, {counted(int(voxels), 'voxel')} passed the test for {claim}."
        if len(peaks := whole["peak_partial"].dropna()):
            who = GROUP if GROUP in peaks else peaks.idxmax()
            named = regions[(regions["subject"] == who) & (regions["peak_partial"] == peaks[who])]["region"].iloc[-1]
            place = "" if named == WHOLE else f", in the region “{named}”"
            where = unit_name(who).lower() if who in (GROUP, AVERAGE) else f"subject {who}"
            text += f" Its peak {'partial' if self.several else 'r'} was {peaks[who]:.2f} ({where}){place}."
        return text

    def _notes(self) -> Iterator[str]:
        """Say what a reader needs to judge the maps."""
        facts = self.effects
        if GROUP in facts:
            shared, covered = facts[GROUP]["centres"], facts[GROUP]["covered"]
            yield f"Maps across subjects use the {shared:,} voxels that all subjects have, of {covered:,} that any has."
            if AVERAGE not in facts:
                yield (
                    "Responses were not averaged, as the subjects share too few stimuli or label them differently. "
                    "A category model whose labels differ is drawn for the first subject."
                )
        elif len(self.options.subjects) > 1:
            yield "Subjects were analysed singly, because the dataset declares no shared `space`."
        if failed := sum(facts[unit]["failed"] for unit in filter(is_subject, facts)):
            yield f"{counted(failed, 'centre')} had too few voxels or a flat pattern, and are NaN."


def _rank(unit: str) -> int:
    """The group comes first, then the average."""
    return {GROUP: 0, AVERAGE: 1}.get(unit, 2)
