"""The part of a decoding section that shows its searchlights."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from voxlens.decoding.result_files import AccuracyMap, DecodingFiles, SearchlightFiles
from voxlens.decoding.words.lead import setting
from voxlens.errors import counted
from voxlens.report.content import Gallery, Lead, Picture, Section, Viewer
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures
from voxlens.report.map_figures import MapFigures
from voxlens.report.maps import PEAK_PLACE, Layer
from voxlens.report.pvalues import floor_clause
from voxlens.report.viewer import Views
from voxlens.results.result import Result
from voxlens.results.units import ALL, GROUP, is_subject, subject_of
from voxlens.spaces.space import Space
from voxlens.types import Facts

COLOUR = "#d7191c"
MOST_PICTURES, MOST_LEADING = 8, 2  # The viewer has the others.


@dataclass(frozen=True)
class _Found:
    voxels: int
    peak: float
    facts: Facts


class AccuracyReport:
    def __init__(
        self, result: Result[DecodingFiles], files: SearchlightFiles, data: DataReport, figures: Figures
    ) -> None:
        self.result, self.data, self.figures = result, data, MapFigures(f"{result.name}_map", data, figures)
        self.criterion, self.numeric = result.files.options.criterion, result.files.numeric
        self.style = "+.3f" if self.numeric else ".1%"
        self.units: dict[str, list[AccuracyMap]] = {}
        for one in sorted(files.mapped, key=lambda one: is_subject(one.unit)):
            self.units.setdefault(one.unit, []).append(one)

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        layers, spaces = zip(*map(self._layer, self.units[unit]))
        return list(layers), spaces[0]

    def _layer(self, one: AccuracyMap) -> tuple[Layer, Space]:
        found, facts = one.above_chance(self.criterion), one.about()
        layer = Layer(
            key=_key(one.decoder, one.split, one.direction),
            title=f"{one.decoder}, {setting(one.split, one.direction)}",
            colour=COLOUR,
            measure="r" if self.numeric else "accuracy",
            values=found.at_peak["peak"],
            clusters=found.clusters,
            criterion=self.criterion,
            p=found.p,
            base=facts["chance"],
            floor=facts["smallest_p"] if self.criterion.draws else 0,
            withheld=facts["withheld"],
        )
        return layer, found.space

    def section(self, target: str, allowance: int) -> Section:
        simulated = self.data.simulated
        views, pictures, on_template = Views(allowance, simulated), list[Picture](), list[Gallery]()
        found: dict[str, dict[str, _Found]] = defaultdict(dict)  # By layer and unit.
        for unit, mapped in self.units.items():
            layers, space = self.layers(unit)
            for one, layer in zip(mapped, layers):
                found[layer.title][unit] = _Found(int(layer.shown.sum()), layer.top, one.about())
                if len(pictures) < MOST_PICTURES:
                    pictures.append(self.figures.layer(unit, layer, space))
            on_template = on_template or self.figures.on_template(unit, layers, space)
            views.add(unit, layers, space, self.data)
        sentences = [self._finding(target, title, units) for title, units in found.items()]
        leading = min(len(sentences), MOST_LEADING)
        lead = Lead(" ".join(sentences[:leading]), pictures[:leading], self.figures.caption)
        blocks: list = [Gallery(pictures[leading:], self.figures.caption)] if pictures[leading:] else []
        return Section(
            "Searchlights", [*blocks, *on_template, self._viewer(views)], lead, [], sentences[leading:], simulated
        )

    def _viewer(self, views: Views) -> Viewer:
        rows = self.result.table("clusters").copy()
        floors = {
            (subject_of(one.unit), _key(one.decoder, one.split, one.direction)): one.about()["smallest_p"]
            for mapped in self.units.values()
            for one in mapped
        }
        rows["key"] = [_key(*names) for names in rows[["decoder", "split", "direction"]].to_numpy()]
        rows["p_floor"] = [floors[names] for names in zip(rows["subject"], rows["key"])]
        rows = rows.sort_values("subject", key=lambda who: ~who.isin([ALL, GROUP]), kind="stable")
        columns = {key: key.title() for key in ("subject", "split", "direction", "decoder")}
        columns |= {"voxels": "Voxels|,", "peak": f"Peak|{self.style}"} | PEAK_PLACE | {"p": "Smallest p|p"}
        return views.viewer(rows, columns, self.criterion)

    def _finding(self, target: str, title: str, units: dict[str, _Found]) -> str:
        """Speak of the joint map if there is one, and otherwise of the subjects'."""
        opening = f"Searchlights ({title})"
        if not self.criterion.draws:
            return f"{opening} were not tested."
        tested = {unit: found for unit, found in units.items() if not found.facts["withheld"]}
        reasons = dict.fromkeys(found.facts["withheld"] for found in units.values() if found.facts["withheld"])
        notes = [f"{'Some maps' if tested else opening} get no p-value, as {reason}." for reason in reasons]
        if not tested:
            return " ".join(notes)
        for reason in dict.fromkeys(filter(None, (found.facts["inflated"] for found in tested.values()))):
            notes.append(f"Their scores are inflated where {reason}.")
        unit, first = next(iter(tested.items()))
        floors = [found.facts["smallest_p"] for found in tested.values()] if is_subject(unit) else []
        if (floor := min(floors, default=first.facts["smallest_p"])) > self.criterion.alpha:
            limit = floor_clause(floor, "this design allows", self.criterion.draws)
            return " ".join([f"{opening} cannot be significant, as {limit}.", *notes])
        if is_subject(unit) and len(units) > 1:
            in_reach = sum(floor <= self.criterion.alpha for floor in floors)
            result = f"in {sum(found.voxels > 0 for found in tested.values())} of {counted(in_reach, 'subject')}"
            if beyond := len(floors) - in_reach:
                notes.append(f"The design of {counted(beyond, 'other subject')} allows no significant result.")
        else:
            whose = {ALL: "the map of all subjects", GROUP: "the group's map"}.get(unit, f"subject {subject_of(unit)}")
            result = f"in {counted(first.voxels, 'voxel') if first.voxels else 'no voxel'} of {whose}"
            chance = "" if self.numeric else f" where chance is {first.facts['chance']:.1%}"
            result += f", with a peak of {first.peak:{self.style}}{chance}" if first.voxels else ""
        level = f"p ≤ {self.criterion.alpha:g}, corrected over each map"
        return " ".join([f"{opening} decoded {target} {result} ({level}).", *notes])


def _key(decoder: str, split: str, direction: object) -> str:
    return "_".join([decoder, split, *([str(direction)] if pd.notna(direction) and direction else [])])
