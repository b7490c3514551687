"""Write the report and its figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.files.ledger import OutputFolder
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.analysis import AnalysisFiles, DataFiles
from voxlens.results.folder import ResultsFolder, description
from voxlens.results.records import Input, Output, Tagged
from voxlens.study.job import Job
from voxlens.study.kinds import analysis_kinds
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.summary import Summary


class WriteReport(Step):
    assets = "report/templates"

    seed: int
    data: dict[str, DataFiles]
    analyses: dict[str, list[Tagged[AnalysisFiles]]]  # By section.
    contrasts: Input | None
    published: Input | None
    root: str
    figures: str
    page: Output
    findings: Output  # The first screen's words, for the terminal, and the description that `voxlens.load` reads.

    @staticmethod
    @cached
    @planning
    def plan(summary: "Summary") -> Job:
        layout, analyses = summary.layout, dict[str, list[AnalysisFiles]]()
        for analysis in summary.analyses:
            analyses.setdefault(analysis.section, []).append(analysis.files())
        step = WriteReport(
            seed=summary.config.seed,
            data={name: data.result_files() for name, data in summary.data.items()},
            analyses=analyses,
            contrasts=summary.contrasts.table,
            published=layout.published if summary.published else None,
            root=layout.root,
            figures=layout.figures,
            page=layout.report,
            findings=layout.findings,
        )
        return Job("write_report", step, Cost(250, 2 + 0.025 * len(step.inputs())))

    @planning
    def modules(self) -> list[str]:
        return [*super().modules(), *(analysis_kinds()[section].Result.__module__ for section in self.analyses)]

    def run(self, context: Context) -> None:
        from voxlens.report.figures import Figures
        from voxlens.report.page import Contents, write_report

        # The figures are no output of the rule, or Snakemake would empty their folder of the user's files too.
        OutputFolder(self.root).clear(self.figures)
        tables = [path for each in self.analyses.values() for files in each for path in files.tables.values()]
        described, kinds = description(self.root, self.data, self.analyses), analysis_kinds()
        folder = ResultsFolder(self.root, (Path(path).relative_to(self.root) for path in tables), described)
        results = [kinds[key].Result(folder, key, files.name) for key, each in self.analyses.items() for files in each]
        versions = [path for path in self.inputs() if path.endswith((".json", ".npz"))]
        contents = Contents(self.seed, self.data, results, self.contrasts, self.published, versions)
        findings = write_report(contents, self.page, Figures(Path(self.figures)))
        save_json(self.findings, {"findings": findings, **described})
