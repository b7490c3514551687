"""List the clusters in which decoding searchlights beat chance."""

from adapter import Means, run

# isort: split
import pandas as pd

from voxlens.decoding.map_tables import CLUSTER_COLUMNS, above_chance
from voxlens.files.storage import save_table
from voxlens.stats.peaks import cluster_rows
from voxlens.study.layout import subject_of
from voxlens.study.tasks.decoding import TabulateAccuracy


def main(task: TabulateAccuracy, means: Means) -> None:
    rows = []
    for one in task.mapped if task.criterion.draws else []:
        facts = one.about()
        names = {"subject": subject_of(one.unit), "split": one.split, "direction": one.direction or None}
        names |= {"decoder": one.decoder, "criterion": task.criterion.wording, "simulated": facts["simulated"]}
        rows += [names | row for row in cluster_rows(above_chance(one.load, facts["chance"], task.criterion), {})]
    save_table(task.clusters, pd.DataFrame(rows, columns=CLUSTER_COLUMNS))


if __name__ == "__main__":
    run(TabulateAccuracy, main)
