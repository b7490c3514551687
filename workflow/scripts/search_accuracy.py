"""Decode in every searchlight, and test the map."""

from adapter import Means, run
from voxlens.decoding.map_files import save_scores, write_maps
from voxlens.decoding.searchlight import search
from voxlens.files.storage import save_json
from voxlens.study.tasks.decoding import SearchAccuracy


def main(task: SearchAccuracy, means: Means) -> None:
    sample, division = task.folds.sample.load(), task.division()
    members, seed = task.neighbourhood.members(sample.space, means.threads), task.folds.null_seed
    found = {
        direction: search(sample, split, task.decoder, members, task.permutations, seed, means.threads, division)
        for direction, split in task.folds.cut(sample).items()
    }

    def write() -> None:
        facts = {way: write_maps(each, task.maps[way], task.correcting, means.threads) for way, each in found.items()}
        save_scores(task.scores, found if task.keeps_scores else {})
        save_json(task.facts, facts)

    division.finish(write)


if __name__ == "__main__":
    run(SearchAccuracy, main)
