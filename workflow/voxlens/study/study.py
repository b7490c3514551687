"""A checked config, and all the jobs that it asks for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from voxlens.datasets.reader import Reader
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.errors import Problems
from voxlens.study.analysis import Analysis
from voxlens.study.check_images import ImageInspection
from voxlens.study.config import load_config
from voxlens.study.contrasts import Contrasts
from voxlens.study.datasets import Data, RDMData, ResponseData
from voxlens.study.job import Job
from voxlens.study.kinds import analysis_kinds
from voxlens.study.models import Vision
from voxlens.study.setting import Setting
from voxlens.study.summary import Summary
from voxlens.types import Facts


class Study:
    def __init__(self, given: Facts) -> None:
        self.config = config = load_config(given)
        self.setting = setting = Setting(config)
        self.layout, self.vision = setting.layout, Vision(setting)

        self.data: dict[str, Data] = {}
        for name, source in config.datasets.items():
            if isinstance(source, Reader):
                self.data[name] = ResponseData(setting, name, source)
            elif isinstance(source, RegionRDMs):
                self.data[name] = RDMData(setting, name, source)
        self.responses = {name: data for name, data in self.data.items() if isinstance(data, ResponseData)}

        kinds = analysis_kinds()
        self.analyses: dict[str, dict[str, Analysis]] = {section: {} for section in kinds}
        for section, name, options in config.analyses:
            data = self.data[options.dataset]
            self.analyses[section][name] = kinds[section].kind_for(data)(setting, name, options, data, self.vision)
        self.listed = [analysis for theirs in self.analyses.values() for analysis in theirs.values()]
        self.contrasts = Contrasts(setting, self.listed)
        self.summary = Summary(setting, self.data, self.listed, self.contrasts)

    def planned(self, section: str) -> dict[str, Any]:
        """Return a section's analyses and the contrasts' matched copies, which have no place in the report."""
        return self.analyses[section] | {copy.name: copy for copy in self.contrasts.copies if copy.section == section}

    def in_any_section(self, plan: Callable[..., Job]) -> Callable[..., Job]:
        """Let a step's plan take the names of a `section` and an `analysis` in place of the analysis itself."""
        return lambda section, analysis, **names: plan(self.planned(section)[analysis], **names)

    def check(self) -> list[str]:
        """Look at all inputs before any job, and raise every fault at once. Returns notes for the user."""
        problems = Problems()
        for data in self.data.values():
            data.check(problems)
        inspection = ImageInspection(self.setting, problems)
        for analysis in self.listed:
            analysis.check(problems, inspection)
        self.summary.check(problems)
        problems.raise_all()
        self.contrasts.check(problems)
        problems.raise_all()
        notes = [note for data in self.data.values() for note in data.notes()]
        notes += self.contrasts.notes()
        return notes + list(dict.fromkeys(note for analysis in self.listed for note in analysis.notes()))

    @cached_property
    def parts(self) -> dict[str, list[Job]]:
        """List the jobs by what they are for, each after those whose outputs it reads."""
        parts = {f"import {name}": list(data.jobs()) for name, data in self.data.items()}
        parts["image models"] = list(self.vision.jobs())
        for analysis in self.listed:
            parts.setdefault(f"{analysis.section} {analysis.family}", []).extend(analysis.jobs())
        parts["contrasts"], parts["report"] = list(self.contrasts.jobs()), list(self.summary.jobs())
        parts = {part: [each for job in jobs for each in (*job.chunks, job)] for part, jobs in parts.items()}
        needed = {path for jobs in parts.values() for job in jobs for path in job.inputs}
        return {"simulation": list(self._simulations(needed))} | parts

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for jobs in self.parts.values() for job in jobs]

    def _simulations(self, needed: set[str]) -> Iterator[Job]:
        if not self.setting.demo:
            return
        subjects = dict.fromkeys(subject for data in self.data.values() for subject in data.subjects)
        possible = list(self.setting.demo.jobs(subjects))
        needed = needed.union(*(job.inputs for job in possible if needed.intersection(job.outputs)))
        yield from (job for job in possible if needed.intersection(job.outputs))
