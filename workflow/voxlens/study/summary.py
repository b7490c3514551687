"""The jobs that sum a study up, and the list of all that it currently produces."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from voxlens import ROOT
from voxlens.errors import Problems
from voxlens.results.published import read_published
from voxlens.study.analysis import Analysis
from voxlens.study.contrasts import Contrasts
from voxlens.study.datasets import Data
from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.steps.compare_published import ComparePublished
from voxlens.study.steps.write_manifest import WriteManifest
from voxlens.study.steps.write_report import WriteReport


class Summary:
    def __init__(
        self, setting: Setting, data: Mapping[str, Data], analyses: Sequence[Analysis], contrasts: Contrasts
    ) -> None:
        self.config, self.layout = setting.config, setting.layout
        self.data, self.analyses, self.contrasts = data, analyses, contrasts
        named = self.config.published
        self.published = str(ROOT / "resources/nathawani_published.tsv") if named == "nathawani" else named

    def check(self, problems: Problems) -> None:
        with problems.noting():
            if self.published:
                read_published(self.published)

    @cached_property
    def results(self) -> list[str]:
        """List the files that the config now names, apart from the manifest and the report's figures."""
        jobs = [*(job for analysis in self.analyses for job in analysis.jobs()), *self.contrasts.jobs()]
        outputs = [path for job in jobs for path in job.outputs if not path.startswith(self.layout.intermediate(""))]
        return [self.layout.report, *outputs, *([self.layout.published] if self.published else [])]

    def jobs(self) -> Iterator[Job]:
        if self.published:
            yield ComparePublished.plan(self)
        yield from (WriteReport.plan(self), WriteManifest.plan(self))
