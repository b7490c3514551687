"""Decode in every searchlight, and test the map."""

from adapter import Means, run
from voxlens.decoding.map_files import save_scores, write_maps
from voxlens.decoding.searchlight import search
from voxlens.files.storage import save_json
from voxlens.study.tasks.decoding import SearchAccuracy


def main(task: SearchAccuracy, means: Means) -> None:
    sample, facts, kept = task.folds.sample.load(), {}, {}
    members = task.neighbourhood.members(sample.space)
    for direction, split in task.folds.cut(sample).items():
        found = search(sample, split, task.decoder, members, task.permutations, task.folds.null_seed, means.threads)
        facts[direction] = write_maps(found, task.maps[direction], task.correcting, means.threads)
        if task.keeps_scores:
            kept[direction] = found
    save_scores(task.scores, kept)
    save_json(task.facts, facts)


if __name__ == "__main__":
    run(SearchAccuracy, main)
