"""Write an encoding analysis's tables by region."""

from typing import TYPE_CHECKING

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.encoding.tables import group_table, scores_table
from voxlens.files.storage import load_json, save_table
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import subject_of
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.encoding.plan.analysis import EncodingAnalysis

TABLES = ("scores", "group", "models")


class TabulateEncoding(Step):
    people: dict[str, Input]  # Each subject's facts.
    group: Input  # The group's, or its one member's.
    models: list[str]
    tables: dict[str, Output]

    @staticmethod
    @cached
    @planning
    def plan(analysis: "EncodingAnalysis") -> Job:
        step = TabulateEncoding(
            people={subject_of(unit): analysis.facts(unit) for unit in analysis.subject_units},
            group=analysis.facts(analysis.units[0]),
            models=list(analysis.models),
            tables={name: analysis.table(name) for name in TABLES},
        )
        return Job(f"tabulate_encoding/{analysis.name}", step, Cost(50, 0.01 * len(step.people)))

    def run(self, context: Context) -> None:
        people = {subject: load_json(path) for subject, path in self.people.items()}
        save_table(self.tables["scores"], scores_table(people))
        save_table(self.tables["group"], group_table(load_json(self.group)))
        save_table(self.tables["models"], pd.DataFrame(enumerate(self.models, start=1), columns=["index", "name"]))
