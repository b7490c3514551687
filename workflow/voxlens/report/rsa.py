"""The section on one model comparison."""

from functools import partial

import numpy as np
import pandas as pd

from voxlens.errors import counted
from voxlens.files.matrices import read_rdm
from voxlens.files.storage import load_arrays, load_json, load_table
from voxlens.report import maps, models, rsa_regions
from voxlens.report.content import Gallery, Section, Viewer, table, unit_name
from voxlens.report.figures import Figures, model_colours
from voxlens.report.rsa_notes import EFFECTS_DEFINED, NAMES, claim_note, notes_on_tests, withheld_notes
from voxlens.report.rsa_similarity import similarity_section
from voxlens.spaces.space import Space
from voxlens.stats.peaks import WHOLE_MASK
from voxlens.study.layout import is_subject
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.summary import ComparisonResults, MapResults, RegionResults

VIEWER_CHARACTERS = 12_000_000  # For all of a page's viewers together.
DRAWN_UNITS = 6  # The viewer has the others.
_PEAK = {"peak_partial": "Peak partial|.3f", "peak": "Unique there|.1%"} | {f"peak_{a}": f"{a}|.0f" for a in "xyz"}
_COUNTS = {"unit": "Map", "distance": "Distance", "stimuli": "Stimuli|.0f", "centres": "Centres|,"}
_COUNTS |= {"failed": "Not computed|,", "ceiling": "Highest noise ceiling|.0%"}


class ComparisonReport:
    def __init__(self, name: str, results: ComparisonResults, figures: Figures, allowance: int) -> None:
        """`allowance` is how many characters each unit may take in the viewer."""
        self.name, self.results, self.figures, self.allowance = name, results, figures, allowance
        self.options = results.options
        self.colours = model_colours({model: about.kind for model, about in results.models.items()})
        self.section = Section(f"Model comparison: {name}", folded=bool(self.options.sweep))
        units = results.maps.units if results.maps else {}
        self.units = {unit: units[unit] for unit in sorted(units, key=is_subject)}
        # Each unit's facts about its effect maps and about its tests, and the distances that the jobs used.
        self.effects = {unit: load_json(files.effects) for unit, files in self.units.items()}
        self.tests = {unit: load_json(files.tests) for unit, files in self.units.items() if files.tests}
        measured = [
            *self.effects.items(),
            *((unit, load_json(path)) for unit, path in (results.regions.facts if results.regions else {}).items()),
        ]
        self.distances = sorted(
            {facts["distance"] for unit, facts in measured if unit != "group" and facts["distance"]}
        )

    def build(self) -> Section:
        if self.results.maps:
            self._maps(self.results.maps)
        if self.results.regions:
            self._regions(self.results.regions, main=not self.results.maps)
        self._models()
        if self.options.sweep:  # The sweep speaks for its points at the top of the page.
            self.section.blocks[:0] = self.section.findings
            self.section.findings = []
        return self.section

    def _maps(self, results: MapResults) -> None:
        section, options, regions = self.section, self.options, load_table(results.regions)
        regions = regions.sort_values("subject", key=lambda who: ~who.isin(["average", "group"]), kind="stable")
        section.simulated = any(facts["simulated"] for facts in self.effects.values())
        section.findings += [self._finding(model, regions[regions["model"] == model]) for model in self.colours]
        section.findings += withheld_notes(self.tests)
        section.blocks.append(f"{EFFECTS_DEFINED} Only positive effects are coloured or listed, at: {options.wording}.")
        if options.p_map == "p":
            section.findings.append("The threshold is uncorrected, so pure noise also passes it in places.")
        section.blocks += self._notes() + notes_on_tests(self.tests, options)

        floors = {unit: min(facts["smallest_p"].values(), default=1) for unit, facts in self.tests.items()}
        drawn = [] if options.sweep else [unit for unit in self.units if floors.get(unit, 0) <= options.alpha]
        self._pictures(drawn[:DRAWN_UNITS], results.planted)
        self._map_tables(regions, load_table(results.clusters))
        self._counts()

    def _pictures(self, drawn: list[str], planted: RegionFiles | None) -> None:
        views, galleries, label = [], [], " (simulated)" if self.section.simulated else ""
        for unit, files in self.units.items():
            layers, space = maps.read_layers(files.load, self.colours, self.options)
            views.append(maps.view(unit_name(unit) + label, layers, space, self.allowance))
            if unit in drawn:
                galleries.append(self._gallery(unit, layers, space, planted if unit == drawn[0] else None))
        self.section.blocks += [*galleries[:1], Viewer(views)]
        if galleries[1:]:
            self.section.blocks.append(Section("More maps", list(galleries[1:]), folded=True))

    def _gallery(self, unit: str, layers: list[maps.Layer], space: Space, planted: RegionFiles | None) -> Gallery:
        add, pictures = partial(self.figures.add, simulated=self.section.simulated), []
        if planted:
            atlas = planted.read(space)
            figure = maps.planted_figure(atlas.regions, np.isfinite(layers[0].values), space)
            pictures.append(add(figure, f"{self.name}_planted", "Planted truth"))
        caveat = {"pfwe": "", "p": ", uncorrected", None: ", untested"}[self.options.p_map]
        withheld = self.tests.get(unit, {}).get("withheld", {})
        for layer in (layer for layer in layers if not withheld.keys() & layer.tests):
            title = f"{unit_name(unit)}: {layer.title}{caveat}"
            pictures.append(add(maps.layer_figure(layer, space), f"{self.name}_{unit}_{layer.key}", title))
        claim = f" {claim_note(self.tests[unit])}" if unit == "group" and self.tests else ""
        return Gallery(pictures, f"The largest value along each line of sight.{claim}")

    def _map_tables(self, regions: pd.DataFrame, clusters: pd.DataFrame) -> None:
        blocks, counting = self.section.blocks, "Significant|,.0f" if self.options.draws else "Positive|,.0f"
        columns = NAMES | {"size": "Voxels|,", "voxels": counting} | _PEAK | {"claim": "Holds for"}
        caption = f"Unique parts by region: {self.options.wording}. Coordinates are in the image's millimetres."
        first = regions["subject"] == regions["subject"].iloc[0]
        blocks.append(table(regions[first], columns, caption))
        if not first.all():
            blocks.append(Section("Regions of the other maps", [table(regions[~first], columns, caption)], folded=True))
        if len(clusters):
            columns = NAMES | {"voxels": "Voxels|,"} | _PEAK | {"p": "Smallest p|.3g", "claim": "Holds for"}
            blocks.append(Section("Clusters", [table(clusters, columns, f"{self.options.wording}.")], folded=True))

    def _counts(self) -> None:
        rows = []
        for unit, files in self.units.items():
            rows.append({"unit": unit_name(unit), **self.effects[unit]})
            if "noise_ceiling" in files.maps:
                rows[-1]["ceiling"] = np.fmax.reduce(files.load("noise_ceiling").values)
        caption = (
            "Centres that were not computed are NaN. A noise ceiling needs every stimulus in two runs or, "
            "under crossrun and crossnobis, in four."
        )
        listed = table(pd.DataFrame(rows), _COUNTS, caption)
        self.section.blocks.append(Section("Searchlight counts", [listed], folded=True))

    def _finding(self, model: str, regions: pd.DataFrame) -> str:
        whole = regions[regions["region"] == WHOLE_MASK].set_index("subject")
        single = whole.loc[list(self.options.subjects)].dropna(subset="voxels")
        what = "explained variance" + (" of its own" if len(self.colours) > 1 else "")
        floor = self.tests.get("group", {}).get("smallest_p", {}).get(f"{model}_unique", 1)
        if not self.options.draws or single.empty:
            text = f"{model} was not tested{' in single subjects' if floor < 1 else ''}."
        else:
            found = (single["voxels"] > 0).sum()
            text = f"{model} {what} in {found} of {counted(len(single), 'subject')} ({self.options.wording})."
        if floor <= self.options.alpha:
            voxels, claim = whole.loc["group", ["voxels", "claim"]]
            text += f" In the group, {counted(int(voxels), 'voxel')} passed the test for {claim}."
        peaks = whole["peak_partial"].drop("group", errors="ignore").dropna()
        if len(peaks):
            who = "average" if "average" in peaks else peaks.idxmax()
            named = regions[(regions["subject"] == who) & (regions["peak_partial"] == peaks[who])]["region"].iloc[-1]
            place = "" if named == WHOLE_MASK else f", in the region “{named}”"
            where = unit_name(who).lower() if who == "average" else f"subject {who}"
            text += f" Its peak {'partial' if len(self.colours) > 1 else 'r'} was {peaks[who]:.2f} ({where}){place}."
        return text

    def _notes(self) -> list[str]:
        """Return what a reader needs to judge the maps."""
        notes, subjects, facts = [], len(self.options.subjects), self.effects
        if "group" in facts:
            shared, covered = facts["group"]["centres"], facts["group"]["covered"]
            notes.append(
                f"Maps across subjects use the {shared:,} voxels that all subjects have, of {covered:,} that any has."
            )
            if "average" not in facts:
                notes.append(
                    "Responses were not averaged, as the subjects share too few stimuli or label them differently. "
                    "A category model whose labels differ is drawn for the first subject."
                )
        elif subjects > 1:
            notes.append("Subjects were analysed singly, because the dataset declares no shared `space`.")
        if failed := sum(facts[unit]["failed"] for unit in filter(is_subject, facts)):
            notes.append(f"{counted(failed, 'centre')} had too few voxels or a flat pattern, and are NaN.")
        if any(about.get("run_nuisance") for about in facts.values()):
            notes.append("The runs held different stimuli, so run membership was taken out of every effect and test.")
        if len(self.distances) > 1:
            notes.append(
                "Some subjects have a stimulus in one run only, and got the correlation distance in place of crossrun. "
                "To give all the same, `exclude` such stimuli."
            )
        return notes

    def _regions(self, results: RegionResults, main: bool) -> None:
        rows, group = load_table(results.subjects), load_table(results.group)
        self.section.simulated |= bool(rows["simulated"].any())
        tests = {unit: load_json(path) for unit, path in results.facts.items()}
        blocks: list = [*rsa_regions.tables(rows, group), *notes_on_tests(tests, self.options)]
        if unlisted := max(facts.get("unlisted", 0) for facts in tests.values()):
            self.section.blocks.append(
                f"The atlas has {counted(unlisted, 'further region')} that its table does not list."
            )
        compared = similarity_section(self.name, results.similarity, self.colours, self.figures, not self.options.sweep)
        self.section.findings += compared.findings
        self.section.blocks.append(compared)
        if main:
            self.section.findings += rsa_regions.findings(rows, group, self.options)
            self.section.blocks.append(Section("Each model's own part", blocks))
        else:
            self.section.blocks.append(Section("Whole regions", blocks, folded=True))

    def _models(self) -> None:
        add, name = self.figures.add, self.name
        rdms = {model: read_rdm(about.rdm) for model, about in self.results.models.items()}
        shown = self.options.sweep or rdms
        pictures = [add(models.rdm_figure(rdms[model]), f"{name}_rdm_{model}", f"RDM of {model}") for model in shown]
        if len(rdms) > 1:
            pictures.append(add(models.correlation_figure(rdms), f"{name}_models", "Correlations between model RDMs"))
        for model in shown:
            dictionary = self.results.models[model].dictionary
            if dictionary and len(examples := load_arrays(dictionary)[1].get("examples", np.empty(0))):
                pictures.append(add(models.words_figure(examples), f"{name}_words_{model}", f"Visual words of {model}"))
        self.section.blocks.append(Section("The models", [Gallery(pictures)]))
