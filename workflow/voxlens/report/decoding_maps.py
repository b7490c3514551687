"""The part of a decoding section that shows its searchlights."""

from collections import defaultdict

from voxlens.decoding.map_tables import above_chance
from voxlens.errors import counted
from voxlens.files.storage import load_table
from voxlens.report import maps
from voxlens.report.content import Gallery, Picture, Section, Viewer, table, unit_name
from voxlens.report.figures import Figures
from voxlens.study.layout import is_subject
from voxlens.study.tasks.decoding import AccuracyMap
from voxlens.study.tasks.summary import AccuracyResults

COLOUR = "#d7191c"
MOST_PICTURES = 8  # The viewer has the others.


class AccuracyReport:
    def __init__(self, name: str, results: AccuracyResults, numeric: bool, figures: Figures) -> None:
        self.name, self.results, self.figures, self.criterion = name, results, figures, results.criterion
        self.measure, self.style = ("r", "+.2f") if numeric else (maps.ABOVE_CHANCE, ".1%")
        self.facts = [one.about() for one in results.mapped]
        self.simulated = any(facts["simulated"] for facts in self.facts)

    def section(self, allowance: int) -> Section:
        """`allowance` is how many characters each unit may take in the viewer."""
        section, views, by_unit = Section("Searchlights", simulated=self.simulated), [], defaultdict(list)
        pictures: list[Picture] = []
        found: dict[str, dict[str, dict]] = defaultdict(dict)  # By layer and unit.
        for one, facts in zip(self.results.mapped, self.facts):
            by_unit[one.unit].append((one, facts))
        for unit in sorted(by_unit, key=is_subject):
            layers = []
            for one, facts in by_unit[unit]:
                shown = above_chance(one.load, facts["chance"], self.criterion)
                key = "_".join(filter(None, [one.decoder, one.split, one.direction]))
                layers.append(
                    layer := maps.Layer(key, _title(one), COLOUR, shown.effect, shown.clusters > 0, self.measure)
                )
                peak = shown.at_peak["peak"][layer.shown].max(initial=0)
                found[layer.title][unit] = facts | {"voxels": int(layer.shown.sum()), "peak": peak}
                if len(pictures) < MOST_PICTURES and not facts["withheld"]:
                    figure, title = maps.layer_figure(layer, shown.space), f"{unit_name(unit)}: {layer.title}"
                    pictures.append(self.figures.add(figure, f"{self.name}_map_{unit}_{key}", title, self.simulated))
            label = unit_name(unit) + (" (simulated)" if self.simulated else "")
            views.append(maps.view(label, layers, shown.space, allowance))
        section.findings += [self._finding(title, units) for title, units in found.items()]
        caption = f"The largest value along each line of sight, at: {self.criterion.wording}."
        section.blocks += [Gallery(pictures, caption), Viewer(views)]
        if len(clusters := load_table(self.results.clusters)):
            columns = {key: key.title() for key in ("subject", "split", "direction", "decoder")}
            columns |= {"voxels": "Voxels|,", "peak": f"Peak|{self.style}"} | {f"peak_{a}": f"{a}|.0f" for a in "xyz"}
            listed = table(clusters, columns | {"p": "Smallest p|.3g"}, f"{self.criterion.wording}.")
            section.blocks.append(Section("Clusters", [listed], folded=True))
        return section

    def _finding(self, title: str, units: dict[str, dict]) -> str:
        if not self.criterion.draws:
            return f"The searchlights of {title} were not tested."
        parts, tested = [], {unit: facts for unit, facts in units.items() if not facts["withheld"]}
        for unit, facts in tested.items():
            if not is_subject(unit) or len(units) == 1:
                peak = f", with a peak of {facts['peak']:{self.style}}" if facts["voxels"] else ""
                parts.append(f"{counted(facts['voxels'], 'voxel')} beat chance ({unit_name(unit).lower()}){peak}")
        if len(units) > 1 and (people := [facts["voxels"] > 0 for unit, facts in tested.items() if is_subject(unit)]):
            parts.append(f"{sum(people)} of {counted(len(people), 'subject')} had a voxel above chance")
        text = f"Searchlights of {title}: {'; '.join(parts)} ({self.criterion.wording})." if parts else ""
        if tested and (floor := min(facts["smallest_p"] for facts in tested.values())) > self.criterion.alpha:
            text += f" This design allows no p below about {floor:.2g}."
        for reason in dict.fromkeys(facts["withheld"] for facts in units.values() if facts["withheld"]):
            text += f" Searchlights of {title} get no p-value where {reason}."
        return text.strip()


def _title(one: AccuracyMap) -> str:
    return ", ".join(filter(None, [one.decoder, f"{one.split} split", one.direction]))
