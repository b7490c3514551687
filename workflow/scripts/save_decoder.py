"""Train one decoder on all of a subject's trials, and map what it uses."""

from adapter import Means, run
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoder import Effort
from voxlens.decoding.saved import Trained
from voxlens.study.tasks.decoding import SaveDecoder


def main(task: SaveDecoder, means: Means) -> None:
    sample, checkpoints = task.sample.load(), Checkpoints(means.scratch, means.fingerprint)
    trained = Trained.on(sample, task.decoder, Effort(task.seed, means.threads, checkpoints))
    trained.save(task.saved)
    sample.space.write_map(task.map, trained.maps(sample), sample.simulated, list(map(str, trained.classes)))
    checkpoints.clear()


if __name__ == "__main__":
    run(SaveDecoder, main)
