"""Compare the models with each other and with the noise ceiling, in each whole region."""

from adapter import Means, run
from voxlens.files.storage import load_json, save_arrays, save_table
from voxlens.rsa.comparisons import Leading, Member, compare
from voxlens.rsa.person import Person
from voxlens.study.tasks.rsa import CompareRegions


def main(task: CompareRegions, means: Means) -> None:
    facts = {subject: load_json(path) for subject, path in task.partitions.items()}
    members = {subject: Member(Person.load(path), facts[subject]["regions"]) for subject, path in task.people.items()}
    leading = Leading.of(load_json(task.tests), next(iter(members.values())).person.design.rank)
    simulated = any(theirs["simulated"] for theirs in facts.values())
    compared = compare(members, task.measures, task.draws, task.seed, leading)
    for name, table in compared.tables.items():
        save_table(task.tables[name], table.assign(simulated=simulated))
    save_arrays(task.resampled, {}, similarities=compared.resampled)


if __name__ == "__main__":
    run(CompareRegions, main)
