"""Compare the models with each other and with the noise ceiling, in each whole region."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.files.storage import load_json, save_arrays, save_table
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import GROUP, subject_of
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.rsa.plan.analysis import Comparison


TABLES = ("similarity", "similarity_group", "model_comparisons")


class CompareRegions(Step):
    partitions: dict[str, Input]  # By subject.
    people: dict[str, Input]
    tests: Input  # The permutation tests of the group, or of its one member.
    measures: list[str]
    draws: int
    seed: int
    tables: dict[str, Output]
    resampled: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Comparison") -> Job:
        options, layout, units = analysis.options, analysis.layout, sorted(analysis.subject_units)
        tested = ("gathered", analysis.name, GROUP) if len(units) > 1 else ("regions", analysis.name, units[0])
        step = CompareRegions(
            partitions={subject_of(unit): layout.facts("regions", analysis.name, unit) for unit in units},
            people={subject_of(unit): layout.person(analysis.name, unit) for unit in units},
            tests=layout.facts(*tested),
            measures=list(options.similarity),
            draws=options.draws,
            seed=analysis.setting.seed("bootstrap"),  # Two analyses of the same stimuli then resample them alike.
            tables={name: analysis.table(name) for name in TABLES},
            resampled=layout.resampled(analysis.name),
        )
        return Job(
            f"compare_regions/{analysis.name}", step, analysis.costs(GROUP).compare_regions(analysis.region_count)
        )

    @planning
    def remedy(self) -> str:
        return "Lower `draws`, or name fewer regions."

    def run(self, context: Context) -> None:
        from voxlens.rsa.comparisons import Leading, Member, compare
        from voxlens.rsa.person import Person

        facts = {subject: load_json(path) for subject, path in self.partitions.items()}
        members = {
            subject: Member(Person.load(path), facts[subject]["regions"]) for subject, path in self.people.items()
        }
        leading = Leading.of(load_json(self.tests), next(iter(members.values())).person.design.rank)
        simulated = any(theirs["simulated"] for theirs in facts.values())
        compared = compare(members, self.measures, self.draws, self.seed, leading)
        for name, table in compared.tables.items():
            save_table(self.tables[name], table.assign(simulated=simulated))
        save_arrays(self.resampled, {}, similarities=compared.resampled)
