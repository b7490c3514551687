"""List the current results, with their checksums."""

from adapter import Means, run
from voxlens.files.ledger import OutputFolder
from voxlens.study.tasks.summary import WriteManifest


def main(task: WriteManifest, means: Means) -> None:
    folder = OutputFolder(task.root)
    folder.write_manifest(task.manifest, [*task.results.values(), *folder.own_files(task.figures)])


if __name__ == "__main__":
    run(WriteManifest, main)
