"""Write published scores beside ours."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.files.storage import load_table, save_table
from voxlens.options import planning
from voxlens.results.published import compare, read_published
from voxlens.results.records import Given, Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.summary import Summary


class ComparePublished(Step):
    published: Given
    scores: dict[str, Input]  # By analysis.
    pairs: dict[str, Input]
    max_steps: int | None
    table: Output

    @staticmethod
    @cached
    @planning
    def plan(summary: "Summary") -> Job:
        tables = {analysis.name: theirs for analysis in summary.analyses if (theirs := analysis.published_tables())}
        step = ComparePublished(
            published=str(summary.published),
            scores={name: theirs["scores"] for name, theirs in tables.items() if "scores" in theirs},
            pairs={name: theirs["leave_two_out"] for name, theirs in tables.items() if "leave_two_out" in theirs},
            max_steps=summary.config.max_steps,
            table=summary.layout.published,
        )
        return Job("compare_published", step)

    def run(self, context: Context) -> None:
        scores = {analysis: load_table(path) for analysis, path in self.scores.items()}
        pairs = {analysis: load_table(path) for analysis, path in self.pairs.items()}
        save_table(self.table, compare(read_published(self.published), scores, pairs, self.max_steps))
