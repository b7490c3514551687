"""Compare the jobs of a study with what lies in its output folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from voxlens.errors import Problems
from voxlens.files.ledger import OutputFolder, fingerprint, fingerprint_of, in_the_way, is_log
from voxlens.study.layout import FIGURE_WORDS
from voxlens.study.study import Study


class Outputs:
    def __init__(self, study: Study) -> None:
        self.study, self.layout, self.folder = study, study.layout, OutputFolder(study.layout.root)

    def refuse_files_in_the_way(self) -> None:
        """Snakemake deletes a job's outputs and log before it starts, whoever wrote them."""
        logs = {job: Path(self.layout.log(job.name)) for job in self.study.jobs}
        # Each file, with the log that must vouch for it where nothing else can.
        written: dict[Path, Path | None] = dict.fromkeys(self._figure_names())
        for job, log in logs.items():
            written |= dict.fromkeys(map(Path, job.outputs), None if job.step.marks_outputs else log)
        all_logs = list(logs.values())
        parents = {
            Path(self.layout.figures),
            *(parent for path in (*written, *all_logs) for parent in path.parents),
        }

        foreign = [
            path for path, log in written.items() if os.path.lexists(path) and not self.folder.is_ours(path, log)
        ]
        foreign += [path for path in all_logs if os.path.lexists(path) and not is_log(path)]
        foreign += [path for path in parents if os.path.lexists(path) and not path.is_dir()]
        problems = Problems()
        for path in sorted(foreign):
            problems.add(in_the_way(path))
        problems.raise_all()

    def _figure_names(self) -> Iterable[Path]:
        """List the files that have a name which the report might give to a figure."""
        analyses = {name for analysis in self.study.listed for name in (analysis.name, analysis.family)}
        parts = {*FIGURE_WORDS, *(word for analysis in self.study.listed for word in analysis.figure_words())}
        first, later = ("|".join(map(re.escape, names)) for names in (analyses, parts))
        pattern = re.compile(rf"({first})(_({later}|\d+))+\.svg")
        return (path for path in Path(self.layout.figures).glob("*.svg") if pattern.fullmatch(path.name))

    def outdated(self) -> set[str]:
        """Return the outputs that another config, other data or other code made, and the results that are gone."""
        expected: dict[str, str] = {}
        for job in self.study.jobs:
            inputs = [expected.get(path) or fingerprint_of(path) for path in job.inputs]
            expected |= dict.fromkeys(job.outputs, fingerprint(self.study.setting.recipe(job), inputs))
        present = {path for path in expected if Path(path).exists()}
        stale = {path for path in present if fingerprint_of(path) != expected[path]}
        if any(path.parent == Path(self.layout.figures) and not path.exists() for path in self.folder.manifest):
            stale.add(self.layout.report)
        return stale | (set(self.study.summary.results) - present)

    def leftovers(self) -> list[str]:
        """List the results of earlier configs that this one no longer produces."""
        current = set(map(Path, self.study.summary.results))
        patterns = [*(f"{section}/**/*" for section in self.study.analyses), "published.tsv", "contrasts.tsv"]
        found = (path for pattern in patterns for path in self.folder.root.glob(pattern))
        return sorted(str(path) for path in found if path not in current and self.folder.is_ours(path))
