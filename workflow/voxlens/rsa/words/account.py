"""The section on one model comparison."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from voxlens.files.matrices import RDM, read_rdm
from voxlens.files.storage import load_arrays
from voxlens.report.account import Account, Page
from voxlens.report.content import Gallery, Lead, Section
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures, model_colours
from voxlens.report.group_figure import GroupPlot
from voxlens.report.maps import Layer
from voxlens.report.nouns import worded_section
from voxlens.report.pvalues import passes
from voxlens.results.result import Result
from voxlens.results.units import GROUP
from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.rsa.map_tables import thresholded
from voxlens.rsa.result_files import ComparisonFiles
from voxlens.rsa.words.figures import correlation_figure, rdm_figure, words_figure
from voxlens.rsa.words.maps import MapReport
from voxlens.rsa.words.regions import RegionReport
from voxlens.rsa.words.sweeps import sweep_section
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts


class ComparisonAccount(Account[ComparisonFiles]):
    def __init__(self, result: Result[ComparisonFiles], data: DataReport, figures: Figures) -> None:
        super().__init__(result, data, figures)
        files, self.options = self.files, self.files.options
        self.colours = model_colours({model: about.kind for model, about in files.models.items()})
        self.maps = MapReport(result, files.maps, self.colours, data, figures) if files.maps else None
        self.regions = RegionReport(result, files.regions, self.colours, figures) if files.regions else None

    def summary(self) -> GroupPlot | None:
        return self.regions.fits.plot(self.colours) if self.regions and len(self.regions.fits.rows) else None

    @property
    def mapped_units(self) -> list[str]:
        return self.maps.ranked_units if self.maps else []

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        assert self.maps
        return self.maps.layers(unit)

    def region_tests(self, part: str) -> pd.DataFrame:
        if not self.regions:
            return pd.DataFrame(columns=["region", "model", "value", "p", "passed", "in_reach"])
        rows = self.regions.tested
        p = rows.get(f"{part}_{self.options.p_map}", pd.Series(np.nan, rows.index))
        in_reach = rows[f"{part}_p_floor"] <= self.options.alpha
        tests = {"value": rows[TESTED_EFFECTS[part]], "p": p, "passed": passes(p, self.options), "in_reach": in_reach}
        return rows[["region", "model"]].assign(**tests)

    def passing(self, unit: str, model: str, part: str) -> Array | None:
        if not (self.maps and self.options.draws):
            return None
        return thresholded(self.maps.units[unit].load, model, part, self.options).clusters > 0

    @classmethod
    def sections(cls, accounts: Sequence[Self], page: Page) -> list[Section]:
        """A sweep has one section, which holds those of its points."""
        families: dict[str, list[Self]] = defaultdict(list)
        for account in accounts:
            families[account.options.family].append(account)
        sections = []
        for family, points in families.items():
            first, own = points[0], [point.noted_section(page) for point in points]
            section = own[0]
            if first.options.sweep:
                section = sweep_section(family, [point.result for point in points], first.figures, first.simulated)
                section.blocks += own
            sections.append(worded_section(section, first.noun))
        return sections

    def facts(self, group: bool = False) -> list[Facts]:
        """List what the jobs recorded of the single brains, or of the group."""
        parts = [self.maps.effects, self.maps.tests] if self.maps else []
        parts += [self.regions.facts] if self.regions else []
        return [facts for part in parts for unit, facts in part.items() if (unit == GROUP) == group]

    @property
    def distances(self) -> list[str]:
        return sorted({facts["distance"] for facts in self.facts() if facts.get("distance")})

    def section(self, page: Page) -> Section:
        rdms = {model: read_rdm(about.rdm) for model, about in self.files.models.items()}
        parts = [self.regions.section(next(iter(rdms.values())).stimuli)] if self.regions else []
        parts += [self.maps.section(page.allowance)] if self.maps else []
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
            dictionary = self.files.models[model].dictionary
            if dictionary and len(examples := load_arrays(dictionary)[1].get("examples", np.empty(0))):
                pictures.append(add(words_figure(examples), f"{name}_words_{model}", f"Visual words of {model}"))
        return Section("The models", [Gallery(pictures)])
