"""The section on one model comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from voxlens.files.matrices import RDM, read_rdm
from voxlens.files.storage import load_arrays
from voxlens.report.content import Gallery, Lead, Section
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures, model_colours
from voxlens.report.rdm_figures import correlation_figure, rdm_figure, words_figure
from voxlens.report.rsa_maps import MapReport
from voxlens.report.rsa_regions import RegionReport
from voxlens.study.layout import GROUP
from voxlens.study.tasks.summary import ComparisonResults
from voxlens.types import Facts


class ComparisonReport:
    def __init__(self, name: str, results: ComparisonResults, data: DataReport, figures: Figures) -> None:
        self.name, self.results, self.options, self.figures = name, results, results.options, figures
        self.simulated, colours = (
            data.simulated,
            model_colours({model: about.kind for model, about in results.models.items()}),
        )
        self.noun = data.noun
        self.maps = MapReport(name, results.maps, self.options, colours, data, figures) if results.maps else None
        self.regions = RegionReport(name, results.regions, self.options, colours, figures) if results.regions else None

    def facts(self, group: bool = False) -> list[Facts]:
        """List what the jobs recorded of the single brains, or of the group."""
        parts = [self.maps.effects, self.maps.tests] if self.maps else []
        parts += [self.regions.facts] if self.regions else []
        return [facts for part in parts for unit, facts in part.items() if (unit == GROUP) == group]

    @property
    def distances(self) -> list[str]:
        return sorted({facts["distance"] for facts in self.facts() if facts.get("distance")})

    def section(self, allowance: int) -> Section:
        rdms = {model: read_rdm(about.rdm) for model, about in self.results.models.items()}
        parts = [self.regions.section(next(iter(rdms.values())).stimuli)] if self.regions else []
        parts += [self.maps.section(allowance)] if self.maps else []
        first, *others = leads = [part.lead for part in parts if part.lead]
        # Beside a group's result in regions, maps lead only if they too speak for the group.
        if others and self.maps and not self.maps.has_group_result and len(self.options.subjects) > 1:
            leads = [first]
        section = Section(f"Model comparison: {self.name}", simulated=self.simulated, folded=bool(self.options.sweep))
        section.lead = replace(first, text=Lead.joined(leads).text)
        section.warnings = list(dict.fromkeys(warning for part in parts for warning in part.warnings))
        section.blocks = [*self._notes(), *parts, self._models(rdms)]
        if self.options.sweep:  # The sweep speaks for its points at the top of the page.
            section.blocks[:0] = [section.lead.text, *section.warnings]
        return section

    def _notes(self) -> Iterator[str]:
        if any(facts.get("run_nuisance") for facts in self.facts()):
            yield "The runs held different stimuli, so run membership was taken out of every effect and test."
        if len(self.distances) > 1:
            yield (
                "Some subjects have a stimulus in one run only, and got the correlation distance in place of crossrun. "
                "To give all the same, `exclude` such stimuli."
            )

    def _models(self, rdms: Mapping[str, RDM]) -> Section:
        add, name, shown = self.figures.add, self.name, self.options.sweep or rdms
        pictures = [add(rdm_figure(rdms[model]), f"{name}_rdm_{model}", f"RDM of {model}") for model in shown]
        if len(rdms) > 1:
            pictures.append(add(correlation_figure(rdms), f"{name}_models", "Correlations between model RDMs"))
        for model in shown:
            dictionary = self.results.models[model].dictionary
            if dictionary and len(examples := load_arrays(dictionary)[1].get("examples", np.empty(0))):
                pictures.append(add(words_figure(examples), f"{name}_words_{model}", f"Visual words of {model}"))
        return Section("The models", [Gallery(pictures)])
