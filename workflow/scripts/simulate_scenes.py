"""Write one simulated subject's betas and trials."""

from adapter import Means, run
from voxlens.demo import scenes
from voxlens.files.storage import load_arrays, save_table
from voxlens.study.tasks.demo import SimulateScenes


def main(task: SimulateScenes, means: Means) -> None:
    brain = scenes.brain()
    betas, trials = scenes.simulate(load_arrays(task.features)[1], brain, task.study_seed, task.seed)
    scenes.write_image(task.betas, betas, brain.grid)
    save_table(task.trials, trials)


if __name__ == "__main__":
    run(SimulateScenes, main)
