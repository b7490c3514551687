"""The jobs that sum a study up, and the list of all that it currently produces."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from voxlens import ROOT
from voxlens.costs import Cost
from voxlens.decoding.published import read_published
from voxlens.errors import Problems
from voxlens.study.confounds import ConfoundChecks
from voxlens.study.contrasts import Contrasts
from voxlens.study.datasets import Data
from voxlens.study.decoding import Decoding
from voxlens.study.encoding import EncodingAnalysis
from voxlens.study.job import Job
from voxlens.study.rsa import Comparison
from voxlens.study.setting import Setting
from voxlens.study.tasks.summary import ComparePublished, WriteManifest, WriteReport


class Summary:
    def __init__(
        self,
        setting: Setting,
        data: Mapping[str, Data],
        decoding: Mapping[str, Decoding],
        rsa: Mapping[str, Comparison],
        encoding: Mapping[str, EncodingAnalysis],
        confounds: ConfoundChecks,
        contrasts: Contrasts,
    ) -> None:
        self.config, self.layout, self.confounds = setting.config, setting.layout, confounds
        self.data, self.decoding, self.rsa, self.encoding, self.contrasts = data, decoding, rsa, encoding, contrasts
        named = self.config.published
        self.published = str(ROOT / "resources/nathawani_published.tsv") if named == "nathawani" else named

    def check(self, problems: Problems) -> None:
        with problems.noting():
            if self.published:
                read_published(self.published)

    def analyses(self) -> Iterator[Job]:
        for decoding in self.decoding.values():
            yield from decoding.jobs()
        for comparison in self.rsa.values():
            yield from comparison.jobs()
        for encoding in self.encoding.values():
            yield from encoding.jobs()
        yield from self.confounds.jobs()
        yield from self.contrasts.jobs()

    @cached_property
    def results(self) -> list[str]:
        """List the files that the config now names, apart from the manifest and the report's figures."""
        outputs = [path for job in self.analyses() for path in job.outputs]
        results = [self.layout.report, *(path for path in outputs if not path.startswith(self.layout.intermediate("")))]
        return [*results, self.layout.published] if self.published else results

    @cache
    def compare_published(self) -> Job:
        task = ComparePublished(
            published=str(self.published),
            scores={name: analysis.tables["scores"] for name, analysis in self.decoding.items() if analysis.tables},
            pairs={name: analysis.pairs for name, analysis in self.decoding.items() if analysis.pairs},
            max_steps=self.config.max_steps,
            table=self.layout.published,
        )
        return Job("compare_published", task)

    @cache
    def write_report(self) -> Job:
        task = WriteReport(
            seed=self.config.seed,
            max_steps=self.config.max_steps,
            data={name: data.results() for name, data in self.data.items()},
            decoding={name: analysis.results() for name, analysis in self.decoding.items()},
            confounds=self.confounds.tables,
            comparisons={name: analysis.results() for name, analysis in self.rsa.items()},
            encoding={name: analysis.results() for name, analysis in self.encoding.items()},
            contrasts=self.contrasts.table,
            published=self.layout.published if self.published else None,
            versions=[path for analysis in self.decoding.values() for path in analysis.version_files()],
            root=self.layout.root,
            figures=self.layout.figures,
            page=self.layout.report,
            findings=self.layout.findings,
        )
        return Job("write_report", task, Cost(250, 2 + 0.025 * len(task.inputs())))

    @cache
    def write_manifest(self) -> Job:
        root = self.layout.root
        results = {Path(path).relative_to(root).as_posix(): path for path in self.results}
        task = WriteManifest(results=results, root=root, figures=self.layout.figures, manifest=self.layout.manifest)
        return Job("write_manifest", task)

    def jobs(self) -> Iterator[Job]:
        if self.published:
            yield self.compare_published()
        yield from (self.write_report(), self.write_manifest())
