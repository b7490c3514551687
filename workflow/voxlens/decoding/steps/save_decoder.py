"""Train one decoder on all of a subject's trials, and map what it uses."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.decoder import Effort
from voxlens.decoding.saved import Trained
from voxlens.decoding.steps.inputs import AnyDecoder, SampleFiles
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.decoding.plan.analysis import Decoding


class SaveDecoder(Step):
    sample: SampleFiles
    decoder: AnyDecoder
    seed: int
    saved: Output
    companion: Output | None
    map: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Decoding", subject: str, decoder: str) -> Job:
        chosen, names, unit = analysis.design.decoders[decoder], (analysis.name, subject, decoder), f"sub-{subject}"
        step = SaveDecoder(
            sample=analysis.design.sample(unit),
            decoder=chosen,
            seed=analysis.setting.seed(*names),
            saved=analysis.layout.saved(".npz", *names),
            companion=chosen.companion and analysis.layout.saved(chosen.companion, *names),
            map=analysis.layout.saved(f"_map{analysis.data.map_suffix}", *names),
        )
        faster = chosen.gpu_cost(analysis.design.size(unit), folds=1) if analysis.setting.holds_gpu else None
        cost = faster or chosen.cost(analysis.design.size(unit), folds=1, refits=0, unequal=False)
        return Job(f"save_{chosen.family}/{analysis.name}/{decoder}/{unit}", step, cost, analysis.design.group(unit))

    @planning
    def remedy(self) -> str:
        return "Lower `steps`, or use a GPU." if self.decoder.training_steps else super().remedy()

    def run(self, context: Context) -> None:
        sample, checkpoints = self.sample.load(), Checkpoints(context.scratch, context.fingerprint)
        trained = Trained.on(sample, self.decoder, Effort(self.seed, context.threads, checkpoints))
        trained.save(self.saved)
        sample.space.write_map(self.map, trained.maps(sample), sample.simulated, list(map(str, trained.classes)))
        checkpoints.clear()
