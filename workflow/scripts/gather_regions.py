"""Join the subjects' region partitions, and test the group."""

from adapter import Means, run
from voxlens.files.storage import load_json, save_json, save_table
from voxlens.rsa.person import Person
from voxlens.rsa.regions import group_regions, joined_rows
from voxlens.study.tasks.rsa import GatherRegions


def main(task: GatherRegions, means: Means) -> None:
    rows = joined_rows({subject: load_json(path) for subject, path in task.partitions.items()})
    people = {subject: Person.load(path) for subject, path in task.people.items()}
    group, facts = group_regions(rows, people, task.draws, task.seed)
    save_table(task.subjects, rows)
    save_table(task.group, group)
    save_json(task.facts, facts)


if __name__ == "__main__":
    run(GatherRegions, main)
