"""Write published scores beside ours."""

from adapter import Means, run
from voxlens.decoding.published import compare, read_published
from voxlens.files.storage import load_table, save_table
from voxlens.study.tasks.summary import ComparePublished


def main(task: ComparePublished, means: Means) -> None:
    scores = {analysis: load_table(path) for analysis, path in task.scores.items()}
    pairs = {analysis: load_table(path) for analysis, path in task.pairs.items()}
    save_table(task.table, compare(read_published(task.published), scores, pairs, task.max_steps))


if __name__ == "__main__":
    run(ComparePublished, main)
