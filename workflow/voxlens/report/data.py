"""The section on the data, and the verdict on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.files.storage import load_json
from voxlens.report.backdrops import Backdrop
from voxlens.report.content import MOST_NAMED, Lead, Section
from voxlens.report.motion import MotionReport
from voxlens.report.nouns import worded, worded_section
from voxlens.report.sheets import Sheets
from voxlens.report.tables import table
from voxlens.results.analysis import DataFiles
from voxlens.spaces.space import Noun
from voxlens.spaces.surface import GRAYORDINATE

MANY_DROPPED, FEW_VOXELS = 0.1, 0.6  # Shares of a subject's mask, and of the usual number of voxels.
_COLUMNS = {"subject": "Subject", "trials": "Trials|,", "runs": "Runs|,", "stimuli": "Stimuli|,", "voxels": "Voxels|,"}
_COLUMNS |= {"dropped": "Dropped|,", "reliability": "Reliability|.3f"}
_DROPPED = "Voxels are dropped if they are missing in any trial, constant, or zero throughout a run."
_PER_EVENT = "for a response that a lasting stimulus would hold at 1. An impulse counts as one second of stimulation."
_TRIALS = {
    "left_out": (
        "Left out",
        "Betas that their run can hardly estimate, as of an empty condition or an event at the run's very end.",
    ),
    "outliers": ("Unusual amplitude", "Trials of over three times the median amplitude. They were analysed."),
}


class DataReport:
    def __init__(self, name: str, results: DataFiles) -> None:
        self.name, self.results = name, results
        quality = [{"subject": subject, **load_json(path)} for subject, path in results.quality.items()]
        self.rows = pd.DataFrame(quality)
        self.simulated = results.simulated or any(facts["simulated"] for facts in quality)
        self.units = sorted({facts["unit"] for facts in quality if facts["unit"]})  # Of betas that voxlens estimated.
        self.noun = Noun(*quality[0]["noun"]) if quality else Noun()
        self.is_surface, self.has_subcortex = self.noun != Noun(), self.noun == GRAYORDINATE
        self.motion = MotionReport({facts["subject"]: facts.get("motion", ()) for facts in quality})
        self.sheets = Sheets(name, results.space)

    def backdrop(self, unit: str) -> Backdrop | None:
        space = self.results.space
        is_standard_cifti = self.has_subcortex and (space or "").lower() == "fslr"  # Whose voxels are in MNI space.
        return Backdrop.of(unit, self.results.anatomy, "MNI" if is_standard_cifti else space)

    def _named(self, column: str) -> pd.DataFrame:
        return self.rows[["subject", column]].explode(column).dropna()

    def section(self) -> Section:
        section, rows = Section(self.name, simulated=self.simulated), self.rows
        if regions := self.results.regions:
            section.blocks.append(f"RDMs of {in_prose(regions)} in {counted(self.results.used, 'subject')}.")
            return section
        section.blocks.append(table(rows, _COLUMNS, _DROPPED))
        for unit, some in rows.groupby("unit"):
            who = "" if len(some) == len(rows) else f" of {in_prose(some['subject'], 6)}"
            section.blocks.append(f"The betas{who} are in {unit}, {_PER_EVENT}")
        for column, (heading, caption) in _TRIALS.items():
            if len(named := self._named(column)):
                section.blocks.append(table(named, {"subject": "Subject", column: heading}, caption))
        section.blocks += self.motion.blocks()
        return section

    def concerns(self) -> Iterator[str]:
        """Say what a reader should look into before they trust the results."""
        if (rows := self.rows).empty:
            return
        rows = rows.assign(mask=rows["voxels"] + rows["dropped"], usual=int(rows["voxels"].median()))
        lost = rows["dropped"] >= MANY_DROPPED * rows["mask"]
        faults = [
            f"subject {row.subject} lost {row.dropped / row.mask:.0%} of their voxels ({row.dropped:,} of {row.mask:,})"
            for row in rows[lost].sort_values("voxels").itertuples()
        ]
        faults += [
            f"subject {row.subject} has only {counted(row.voxels, 'voxel')}, where {row.usual:,} are usual"
            for row in rows[~lost & (rows["voxels"] < FEW_VOXELS * rows["usual"])].itertuples()
        ]
        if faults:
            yield f"In {self.name}, {in_prose(faults, MOST_NAMED)}."
        for column, fate in (
            ("left_out", "could hardly be estimated, and stayed out"),
            ("outliers", "had an unusual amplitude, and stayed in"),
        ):
            if trials := [f"{trial} of subject {subject}" for subject, trial in self._named(column).to_numpy()]:
                yield f"In {self.name}, {counted(len(trials), 'trial')} {fate}: {in_prose(trials, MOST_NAMED)}."
        yield from self.motion.concerns(self.name)

    def verdict(self) -> str:
        """Say what holds for data that raise no concern."""
        if self.rows.empty:
            return "came as RDMs, whose voxels and trials cannot be checked"
        if (lost := self.rows[self.rows["dropped"] > 0]).empty:
            return "passed the checks, with no voxel or trial dropped"
        most = lost.loc[lost["dropped"].idxmax()]
        return (
            f"passed the checks, with no trial dropped and at most {most['dropped']:,} of "
            f"{most['dropped'] + most['voxels']:,} voxels (subject {most['subject']})"
        )


def data_section(datasets: Iterable[DataReport]) -> Section:
    section, verdicts = Section("Data"), defaultdict(list)
    for dataset in datasets:
        section.blocks.append(worded_section(dataset.section(), dataset.noun))
        section.warnings += (concerns := [worded(text, dataset.noun) for text in dataset.concerns()])
        if not concerns:
            verdicts[worded(dataset.verdict(), dataset.noun)].append(f"“{dataset.name}”")
    section.lead = Lead(" ".join(f"{in_prose(names)} {verdict}." for verdict, names in verdicts.items()))
    return section
