"""List the current results, with their checksums."""

from pathlib import Path
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.files.ledger import OutputFolder
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.summary import Summary


class WriteManifest(Step):
    results: dict[str, Input]  # By their path within the output folder.
    root: str
    figures: str
    manifest: Output

    @staticmethod
    @cached
    @planning
    def plan(summary: "Summary") -> Job:
        root = summary.layout.root
        results = {Path(path).relative_to(root).as_posix(): path for path in summary.results}
        step = WriteManifest(
            results=results, root=root, figures=summary.layout.figures, manifest=summary.layout.manifest
        )
        return Job("write_manifest", step)

    def run(self, context: Context) -> None:
        folder = OutputFolder(self.root)
        folder.write_manifest(self.manifest, [*self.results.values(), *folder.own_files(self.figures)])
