"""Join the subjects' leave-two-out results."""

from adapter import Means, run

# isort: split
import pandas as pd

from voxlens.files.storage import load_json, save_table
from voxlens.study.tasks.decoding import GatherPairs


def main(task: GatherPairs, means: Means) -> None:
    rows = [{"subject": subject, **load_json(path)} for subject, path in task.matchings.items()]
    save_table(task.table, pd.DataFrame(rows))


if __name__ == "__main__":
    run(GatherPairs, main)
