"""Compare the models with each other and with the noise ceiling, in each whole region."""

from adapter import Means, run
from voxlens.files.storage import load_json, save_table
from voxlens.rsa.comparisons import Member, compare
from voxlens.rsa.person import Person
from voxlens.study.tasks.rsa import CompareRegions


def main(task: CompareRegions, means: Means) -> None:
    facts = {subject: load_json(path) for subject, path in task.partitions.items()}
    members = {subject: Member(Person.load(path), facts[subject]["regions"]) for subject, path in task.people.items()}
    reasons = load_json(task.tests)["withheld"]
    withheld = {test.removesuffix("_total"): reason for test, reason in reasons.items() if test.endswith("_total")}
    simulated = any(theirs["simulated"] for theirs in facts.values())
    for name, table in compare(members, task.measures, task.draws, task.seed, withheld).items():
        save_table(task.tables[name], table.assign(simulated=simulated))


if __name__ == "__main__":
    run(CompareRegions, main)
