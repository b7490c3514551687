"""Write one simulated subject's betas and trials."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.files.storage import load_arrays, save_table
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.seeds import derive_seed
from voxlens.study.job import Job
from voxlens.study.step import Context
from voxlens.study.steps.simulation import Simulation

if TYPE_CHECKING:
    from voxlens.study.demo import Demo


class SimulateScenes(Simulation):
    features: Input
    betas: Output
    trials: Output

    @staticmethod
    @cached
    @planning
    def plan(demo: "Demo", subject: str) -> Job:
        step = SimulateScenes(
            study_seed=demo.seed,
            seed=derive_seed(demo.seed, "simulate_scenes", subject),
            features=demo.features,
            betas=demo.betas(subject),
            trials=demo.trials(subject),
        )
        return Job(f"simulate_scenes/sub-{subject}", step, Cost(120, 2))

    def run(self, context: Context) -> None:
        from voxlens.demo import scenes

        brain = scenes.brain()
        betas, trials = scenes.simulate(load_arrays(self.features)[1], brain, self.study_seed, self.seed)
        scenes.write_image(self.betas, betas, brain.grid)
        save_table(self.trials, trials)
