"""Write an encoding analysis's tables."""

from adapter import Means, run

# isort: split
import pandas as pd

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.tables import clusters_table, group_table, scores_table
from voxlens.files.storage import save_table
from voxlens.study.tasks.encoding import TabulateEncoding


def main(task: TabulateEncoding, means: Means) -> None:
    people = {subject: files.about() for subject, files in task.people.items()}
    save_table(task.tables["scores"], scores_table(people))
    save_table(task.tables["group"], group_table(task.group.about() if task.group else next(iter(people.values()))))
    save_table(task.tables["models"], pd.DataFrame(enumerate(task.families, start=1), columns=["index", "name"]))
    if "clusters" in task.tables:
        units = ({"group": task.group} if task.group else {}) | task.people
        mapped = {name: files.load for name, files in units.items() if files.maps}
        save_table(task.tables["clusters"], clusters_table(mapped, Lineup(task.families), task.criterion))


if __name__ == "__main__":
    run(TabulateEncoding, main)
