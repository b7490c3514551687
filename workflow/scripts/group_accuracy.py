"""Average the subjects' decoding searchlights, and test the group's map."""

from adapter import Means, run
from voxlens.decoding.map_files import read_member, write_maps
from voxlens.decoding.searchlight import group_search
from voxlens.files.storage import save_json
from voxlens.study.tasks.decoding import GroupAccuracy


def main(task: GroupAccuracy, means: Means) -> None:
    facts = {}
    for direction, paths in task.maps.items():
        found = group_search([read_member(path, direction) for path in task.scores], task.seed)
        facts[direction] = write_maps(found, paths, task.correcting, means.threads)
    save_json(task.facts, facts)


if __name__ == "__main__":
    run(GroupAccuracy, main)
