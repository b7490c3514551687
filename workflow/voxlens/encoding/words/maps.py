"""The part of an encoding section that shows its maps."""

from collections.abc import Iterator, Mapping

import numpy as np

from voxlens.encoding.candidates import COMBINED, Lineup
from voxlens.encoding.names import BEST
from voxlens.encoding.result_files import EncodingFiles
from voxlens.encoding.tables import drawn_parts, thresholded
from voxlens.errors import counted, in_prose
from voxlens.report.content import Gallery, Section, Viewer
from voxlens.report.data import DataReport
from voxlens.report.figures import GREEN, Figures
from voxlens.report.map_figures import MapFigures
from voxlens.report.maps import PEAK_PLACE, Layer
from voxlens.report.pvalues import floor_clause, level_phrase
from voxlens.report.viewer import Views
from voxlens.results.result import Result
from voxlens.results.units import GROUP, is_subject, subject_of
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts

MOST_PICTURES = 6  # The viewer has the others.
_WINNERS = "Along each line of sight, the best model of the best predicted voxel, among those where that model passes."
_WINNERS_ON_SURFACE = "The model that predicted best, where it passes."


class EncodingMaps:
    def __init__(
        self,
        result: Result[EncodingFiles],
        facts: Mapping[str, Facts],
        colours: Mapping[str, str],
        data: DataReport,
    ) -> None:
        self.result, self.name, self.facts, self.colours, self.data = result, result.name, facts, colours, data
        self.options, self.lineup = result.files.options, Lineup(result.files.options.families)
        self.units = {unit: files for unit, files in result.files.units.items() if files.maps}
        self.part = drawn_parts(self.lineup)[0]
        has_group = GROUP in self.units and (facts[GROUP]["smallest_p"] <= self.options.alpha or not self.options.draws)
        self.leading = [GROUP] if has_group else list(filter(is_subject, self.units))

    def passing(self, unit: str, effect: str) -> Array:
        return thresholded(self.units[unit].load, effect, self.options).clusters > 0

    def lead(self) -> Iterator[str]:
        models = [model for model in self.lineup.models if not self._is_withheld(f"{model}_{self.part}")]
        if not (self.options.draws and models):
            return
        if (floor := min(self.facts[unit]["smallest_p"] for unit in self.leading)) > self.options.alpha:
            yield f"No voxel can be significant, as {floor_clause(floor, 'these stimuli allow', self.options.draws)}."
            return
        voxels = {
            model: [int(self.passing(unit, f"{model}_{self.part}").sum()) for unit in self.leading] for model in models
        }
        if len(self.leading) > 1:
            whose = "the subjects'"
            counts = [f"some voxels of {np.count_nonzero(each)} of {len(each)}" for each in voxels.values()]
        else:
            whose = "the group's" if self.leading == [GROUP] else "the subject's"
            counts = [counted(count, "voxel") for (count,) in voxels.values()]
        verbs = ["had a part of its own in" if self.lineup.has_other_models else "passed in", *["in"] * len(models)]
        level = level_phrase(self.options)
        yield f"In {whose} maps, {in_prose(map(' '.join, zip(models, verbs, counts)), 4)} ({level})."

        if self.leading == [GROUP] and (facts := self.facts[GROUP])["voxels"] < 0.8 * facts["usual_voxels"]:
            yield f"They hold only the {facts['voxels']:,} voxels that all subjects have."

    def _is_withheld(self, effect: str) -> bool:
        return all(self.facts[unit]["withheld"][effect] for unit in self.leading)

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        titles = {"unique": "unique to {}", "total": "{} alone"}
        effects = {
            f"{model}_{part}": (titles[part].format(model), colour, part == "unique")
            for part in drawn_parts(self.lineup)
            for model, colour in self.colours.items()
        }
        effects |= {COMBINED: ("all models together", GREEN, False)} if len(self.colours) > 1 else {}
        layers, facts = [], self.facts[unit]
        for effect, (title, colour, is_unique) in effects.items():
            found = thresholded(self.units[unit].load, effect, self.options)
            layer = Layer(
                key=effect,
                title=title,
                colour=colour,
                measure="unique" if is_unique else "held-out",
                values=found.effect,
                clusters=found.clusters,
                criterion=self.options,
                p=found.p,
                floor=facts["smallest_p"] if self.options.draws else 0,
                withheld=facts["withheld"][effect],
            )
            layers.append(layer)
        return layers, found.space

    def section(self, figures: Figures, allowance: int) -> Section:
        section = Section("Maps", simulated=self.data.simulated)
        views, drawing = Views(allowance, section.simulated), MapFigures(f"{self.name}_encoding", self.data, figures)
        for unit in self.units:
            layers, space = self.layers(unit)
            views.add(unit, layers, space, self.data)
            if unit == self.leading[0]:
                pictures = [drawing.layer(unit, layer, space) for layer in layers[:MOST_PICTURES]]
                section.blocks += [Gallery(pictures, drawing.caption), *drawing.on_template(unit, layers, space)]
                section.blocks += self._winners(drawing, unit, layers, space)
        section.blocks.append(self._viewer(views))
        return section

    def _winners(self, drawing: MapFigures, unit: str, layers: list[Layer], space: Space) -> Iterator[Gallery]:
        totals = [layer for layer in layers if layer.key.endswith("_total")]
        best = np.nan_to_num(self.units[unit].load(BEST).values).astype(int)
        strength = np.select(
            [(best == n) & each.shown for n, each in enumerate(totals, 1)], [t.values for t in totals], np.nan
        )
        if len(totals) > 1 and np.isfinite(strength).any():
            picture = drawing.winners(unit, best, strength, np.isfinite(totals[0].values), space, self.colours)
            yield Gallery([picture], _WINNERS_ON_SURFACE if self.data.is_surface else _WINNERS)

    def _viewer(self, views: Views) -> Viewer:
        rows = self.result.table("clusters").copy()
        floors = {subject_of(unit): facts["smallest_p"] for unit, facts in self.facts.items()}
        rows["key"] = [f"{row.model}_{row.effect}" for row in rows.itertuples()]
        rows["p_floor"] = rows["subject"].map(floors)
        columns = {"subject": "Subject", "model": "Model", "effect": "Effect", "voxels": "Voxels|,"}
        columns |= {"peak_r": "Peak r|.3f", "peak": "R² there|.3f"} | PEAK_PLACE | {"p": "Smallest p|p"}
        return views.viewer(rows, columns, self.options)
