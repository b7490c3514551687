"""The part of a model comparison that is about whole regions."""

from collections.abc import Mapping
from functools import cached_property

import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.files.storage import load_json
from voxlens.report.content import Gallery, Lead, Section, Table
from voxlens.report.figures import Figures
from voxlens.report.group_figure import LEAD_POINTS, MOST_POINTS
from voxlens.report.tables import table, with_intervals
from voxlens.results.result import Result
from voxlens.results.units import AVERAGE, GROUP, unit_of
from voxlens.rsa.map_names import TESTED_EFFECTS
from voxlens.rsa.options import tested_measure
from voxlens.rsa.result_files import ComparisonFiles, RegionResultFiles
from voxlens.rsa.words.geometry import geometry_section
from voxlens.rsa.words.lead import RegionFits, family_of
from voxlens.rsa.words.notes import NAMES, notes_on_tests, withheld_notes
from voxlens.rsa.words.similarity import Similarities, similarity_section

MOST_UNFOLDED = 12
_VARIANCE = {"total": "Total|.2%", "unique": "Unique|.2%", "combined": "Combined|.2%"}
_TOTAL = {"r": "r|+.3f", "total_p": "p|p", "total_pfwe": "Corrected|p"}
_UNIQUE = {"partial": "Partial|+.3f", "unique_p": "p|p", "unique_pfwe": "Corrected|p"}
_GROUP = {"region": "Region", "model": "Model", "effect": "Effect", "n": "Subjects|,", "mean": "Mean|+.3f"}
_GROUP |= {
    "interval": "95% interval|s",
    "p": "p|p",
    "pfwe": "Corrected|p",
    "p_people": "p, people only|p",
    "p_stimuli": "p, stimuli only|p",
    "claim": "Holds for",
}


class RegionReport:
    def __init__(
        self, result: Result[ComparisonFiles], files: RegionResultFiles, colours: Mapping[str, str], figures: Figures
    ) -> None:
        self.name, self.files, self.options = result.name, files, result.files.options
        self.colours, self.figures = colours, figures
        self.facts = {unit: load_json(path) for unit, path in files.facts.items()}
        self.subjects = self._with_floors(result.table("partition").copy())
        self.group = self._with_floors(result.table("partition_group").copy())
        self.tested = self.subjects if len(self.options.subjects) == 1 else self.group
        self.similarities = Similarities(*map(result.table, ("similarity", "similarity_group", "model_comparisons")))
        self.simulated = bool(self.subjects["simulated"].any())

    @cached_property
    def fits(self) -> RegionFits:
        similarities = self.similarities.by(tested_measure(self.options.rank))
        return RegionFits.of(self.tested, self.subjects, similarities, self.options)

    def _with_floors(self, rows: pd.DataFrame) -> pd.DataFrame:
        units = [who if who in (AVERAGE, GROUP) else unit_of(who) for who in rows["subject"]]
        for part in ("total", "unique"):
            floors = [
                self.facts[unit]["smallest_p"].get(f"{model}_{part}") for unit, model in zip(units, rows["model"])
            ]
            # A group's floor depends on how many subjects have the region.
            own = rows.get(f"{part}_smallest_p", floors)
            rows[f"{part}_p_floor"] = rows[f"{part}_pfwe_floor"] = pd.Series(own, rows.index, float)
        return rows

    def section(self, order: list[str]) -> Section:
        """`order` is that of the stimuli in figures."""
        section = Section("Regions", simulated=self.simulated)
        section.warnings += withheld_notes({unit: facts for unit, facts in self.facts.items() if unit == self._leading})
        fits = self.fits
        others = [name for name in self.options.similarity if name != tested_measure(self.options.rank)]
        section.lead = self._add_fits(section, fits)
        if lacking := [name for name in self.subjects["region"].unique() if name not in set(fits.rows["region"])]:
            section.warnings.append(
                f"There is no result for {in_prose(lacking, 4)}, where no subject has enough voxels with data."
            )
        section.blocks += [*self._tables(), *notes_on_tests(self.facts, self.options)]
        if unlisted := max(facts.get("unlisted", 0) for facts in self.facts.values()):
            section.blocks.append(f"The atlas has {counted(unlisted, 'further region')} that its table does not list.")
        drawn = [] if self.options.sweep else others
        section.blocks.append(similarity_section(self.name, self.similarities, self.colours, drawn, self.figures))
        if not self.options.sweep:
            regions = {unit: facts["regions"] for unit, facts in self.facts.items() if unit in self.files.people}
            best = fits.best_regions() or list(self.subjects.dropna(subset="r")["region"].unique())
            section.blocks += geometry_section(
                self.name, self.files, regions, best, order, self.figures, self.simulated
            )
        return section

    @property
    def _leading(self) -> str:
        return GROUP if len(self.options.subjects) > 1 else unit_of(self.options.subjects[0])

    def _add_fits(self, section: Section, fits: RegionFits) -> Lead:
        if fits.rows.empty:
            return Lead("No region had enough voxels with data, so there is no result by region.")
        if self.options.sweep:
            return Lead(fits.text())
        plot = fits.plot(self.colours)
        if len(fits.rows) > LEAD_POINTS:
            picture = self.figures.add(
                plot.figure(MOST_POINTS), f"{self.name}_regions", "Models by region", self.simulated
            )
            section.blocks.append(Gallery([picture], plot.caption(MOST_POINTS)))
        picture = self.figures.add(plot.figure(LEAD_POINTS), f"{self.name}_summary", "Models by region", self.simulated)
        return Lead(fits.text(), [picture], plot.caption(LEAD_POINTS))

    def _tables(self) -> list[Table | Section]:
        several = len(self.colours) > 1
        columns = NAMES | _TOTAL | (_UNIQUE | _VARIANCE if several else {"total": "Variance|.2%"})
        caption = "Each region's whole RDM. The shares of variance have no sign, and are not tested."
        if self.options.draws and (family := family_of(self.subjects)):
            caption += f" Each subject's corrected p covers {family}."
        listed = table(self.subjects, columns, caption)
        subjects = Section("Each subject", [listed], folded=len(self.subjects) > MOST_UNFOLDED)
        if self.group.empty:
            return [subjects]
        by_effect = [self._effect_rows(part) for part in (["total", "unique"] if several else ["total"])]
        caption = "The group's tests." + (
            f" The corrected p covers {family}." if (family := family_of(self.group)) else ""
        )
        return [
            table(with_intervals(pd.concat(by_effect).sort_index(kind="stable"), "+.3f"), _GROUP, caption),
            subjects,
        ]

    def _effect_rows(self, part: str) -> pd.DataFrame:
        """Return the group's `r` or `partial` with its tests. The interval of `r` stands with the similarities."""
        effect = TESTED_EFFECTS[part]
        rows = self.group.rename(columns=lambda name: name.removeprefix(f"{part}_").removeprefix(f"{effect}_"))
        return rows.assign(mean=rows[effect], effect=effect, **{end: rows.get(end) for end in ("ci_low", "ci_high")})
