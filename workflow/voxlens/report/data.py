"""The section on data quality."""

from collections.abc import Iterable

import pandas as pd

from voxlens.errors import counted, listing
from voxlens.files.storage import load_json
from voxlens.report.content import Section, table
from voxlens.study.tasks.summary import DataResults

_COLUMNS = {
    "subject": "Subject",
    "trials": "Trials|,",
    "runs": "Runs|,",
    "stimuli": "Stimuli|,",
    "voxels": "Voxels|,",
    "dropped": "Dropped|,",
    "outliers": "Outliers|,",
    "reliability": "Reliability|.3f",
}
_CAPTION = (
    "Dropped: masked voxels that were NaN, constant or absent from a run. Outliers: trials of over "
    "three times the median amplitude, "
    "which stay in. Reliability: the mean over voxels of the correlation between alternate runs' "
    "responses to the stimuli, which is 0 for noise."
)
_PER_EVENT = "for a response that a lasting stimulus would hold at 1. An impulse counts as one second of stimulation."
_LEFT_OUT = "Betas that their run can hardly estimate, as of an empty condition or an event at the run's very end."


class DataReport:
    def __init__(self, name: str, results: DataResults) -> None:
        self.name, self.results = name, results
        quality = [{"subject": subject, **load_json(path)} for subject, path in results.quality.items()]
        self.rows = pd.DataFrame(quality)
        self.simulated = results.simulated or any(facts["simulated"] for facts in quality)
        self.units = sorted({facts["unit"] for facts in quality if facts["unit"]})  # Of betas that voxlens estimated.

    def section(self) -> Section:
        section, rows = Section(self.name, simulated=self.simulated), self.rows
        if regions := self.results.regions:
            section.blocks.append(f"RDMs of {', '.join(regions)} in {counted(self.results.used, 'subject')}.")
            return section
        section.blocks.append(table(rows, _COLUMNS, _CAPTION))
        for unit, some in rows.groupby("unit"):
            who = "" if len(some) == len(rows) else f" of {listing(some['subject'])}"
            section.blocks.append(f"The betas{who} are in {unit}, {_PER_EVENT}")
        if count := rows["left_out"].map(len).sum():
            section.findings.append(
                f"In {self.name}, voxlens left out {counted(count, 'beta')} that could hardly be estimated."
            )
            named = rows.explode("left_out").dropna(subset="left_out")
            section.blocks.append(table(named, {"subject": "Subject", "left_out": "Left out"}, _LEFT_OUT))
        if outliers := rows["outliers"].sum():
            section.findings.append(f"In {self.name}, {counted(outliers, 'trial')} had an unusual amplitude.")
        return section


def data_section(datasets: Iterable[DataReport]) -> Section:
    parts = [dataset.section() for dataset in datasets]
    return Section("Data", list(parts), [finding for part in parts for finding in part.findings])
