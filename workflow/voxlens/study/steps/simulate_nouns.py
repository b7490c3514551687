"""Write one simulated subject's Mitchell file."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.seeds import derive_seed
from voxlens.study.job import Job
from voxlens.study.step import Context
from voxlens.study.steps.simulation import Simulation

if TYPE_CHECKING:
    from voxlens.study.demo import Demo


class SimulateNouns(Simulation):
    subject: str
    path: Output

    @staticmethod
    @cached
    @planning
    def plan(demo: "Demo", subject: str) -> Job:
        seed = derive_seed(demo.seed, "simulate_nouns", subject)
        step = SimulateNouns(study_seed=demo.seed, seed=seed, subject=subject, path=demo.nouns(subject))
        return Job(f"simulate_nouns/sub-{subject}", step)

    def run(self, context: Context) -> None:
        from voxlens.demo.nouns import write_subject

        write_subject(self.path, self.subject, self.study_seed, self.seed)
