"""Count each model's significant voxels by region and by cluster."""

from adapter import Means, run
from voxlens.files.storage import load_json, save_table
from voxlens.rsa.map_tables import Mapped, map_tables
from voxlens.study.tasks.rsa import TabulateMaps


def main(task: TabulateMaps, means: Means) -> None:
    def mapped(subject: str) -> Mapped:
        files, atlas = task.mapped[subject], task.atlases.get(subject)
        regions = atlas.read(files.load("combined").space).regions if atlas else {}
        return Mapped(subject, files.load, load_json(files.tests) if files.tests else {}, regions)

    regions, clusters = map_tables(map(mapped, task.mapped), task.models, task.criterion)
    save_table(task.regions, regions)
    save_table(task.clusters, clusters)


if __name__ == "__main__":
    run(TabulateMaps, main)
