"""Join the subjects' region partitions, and test the group."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.files.storage import load_json, save_json, save_table
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import GROUP, subject_of, unit_of
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.rsa.plan.analysis import Comparison


class GatherRegions(Step):
    partitions: dict[str, Input]  # By subject, or `average`.
    people: dict[str, Input]
    draws: int
    seed: int
    subjects: Output
    group: Output
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Comparison") -> Job:
        options, layout = analysis.options, analysis.layout
        people = options.subjects if options.draws and len(options.subjects) > 1 else ()
        step = GatherRegions(
            partitions={
                subject_of(unit): layout.facts("regions", analysis.name, unit) for unit in analysis.region_units
            },
            people={subject: layout.person(analysis.name, unit_of(subject)) for subject in people},
            draws=options.draws,
            seed=analysis.setting.seed(analysis.name, GROUP),
            subjects=layout.rsa("partition.tsv", analysis.name),
            group=layout.rsa("partition_group.tsv", analysis.name),
            facts=layout.facts("gathered", analysis.name, GROUP),
        )
        cost = analysis.costs(GROUP).gather_regions(analysis.region_count)
        return Job(f"gather_regions/{analysis.name}", step, cost)

    @planning
    def remedy(self) -> str:
        return "Lower `draws`, or name fewer regions."

    def run(self, context: Context) -> None:
        from voxlens.rsa.person import Person
        from voxlens.rsa.regions import group_regions, joined_rows

        rows = joined_rows({subject: load_json(path) for subject, path in self.partitions.items()})
        people = {subject: Person.load(path) for subject, path in self.people.items()}
        group, facts = group_regions(rows, people, self.draws, self.seed)
        save_table(self.subjects, rows)
        save_table(self.group, group)
        save_json(self.facts, facts)
