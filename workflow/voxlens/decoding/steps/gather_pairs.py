"""Join the subjects' leave-two-out results."""

from typing import TYPE_CHECKING

import pandas as pd

from voxlens.caching import cached
from voxlens.files.storage import load_json, save_table
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding


class GatherPairs(Step):
    matchings: dict[str, Input]  # By subject.
    table: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding") -> Job:
        matchings = {subject: analysis.layout.pairs(analysis.name, subject) for subject in analysis.options.subjects}
        return Job(
            f"gather_pairs/{analysis.name}", GatherPairs(matchings=matchings, table=analysis.table("leave_two_out"))
        )

    def run(self, context: Context) -> None:
        rows = [{"subject": subject, **load_json(path)} for subject, path in self.matchings.items()]
        save_table(self.table, pd.DataFrame(rows))
