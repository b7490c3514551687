"""Partition the variance of whole regions: masks, an atlas's, or those of an rdm dataset."""

from adapter import Means, run
from voxlens.files.matrices import write_rsatoolbox
from voxlens.files.storage import save_json
from voxlens.rsa.brain import Brain
from voxlens.rsa.regions import Measured
from voxlens.study.tasks.rsa import GivenRDMs, PartitionRegions


def main(task: PartitionRegions, means: Means) -> None:
    if isinstance(task.regions, GivenRDMs):
        source = task.regions.source
        rdms = source.read(task.measuring.wanted)
        measured = Measured.given(rdms, task.load_models(), task.measuring, source.simulated)
    else:
        brain = Brain.of(task.load_datasets(), task.measuring)
        measured = Measured.in_brain(brain, task.regions.read(brain.space), task.load_models())
    save_json(task.facts, measured.partition(task.fitting, task.draws, task.seed, means.threads))
    measured.person.save(task.person)
    write_rsatoolbox(task.rdms, measured.regions, measured.person.stimuli, measured.person.rdms[:])


if __name__ == "__main__":
    run(PartitionRegions, main)
