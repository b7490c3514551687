"""Write one model's RDM, as a table and for rsatoolbox."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.conditions import Conditions
from voxlens.datasets.dataset import Dataset
from voxlens.files.matrices import write_rdm, write_rsatoolbox
from voxlens.files.names import Wanted
from voxlens.files.storage import save_json
from voxlens.models.category import overall_rdm
from voxlens.models.rdms import stored_rdm
from voxlens.options import planning
from voxlens.results.records import Given, Input, Output, Record
from voxlens.rsa.steps.inputs import AnyGivenModel
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.rsa.plan.analysis import Comparison


class FeaturesFile(Record):
    path: Input
    distance: str


class ModelRDM(Step):
    name: str
    features: FeaturesFile | None  # Of an image model.
    model: AnyGivenModel | None  # Any other.
    files: list[Given]
    datasets: list[Input]  # Whose trials a category model reads.
    conditions: Conditions
    exclude: list[str]
    only: list[str] | None
    table: Output
    hdf5: Output
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Comparison", model: str) -> Job:
        files, wanted, features = analysis.models[model].files(), analysis.options.wanted, None
        from_trials = analysis.builds_from_trials(model)
        if model in analysis.seeing:
            files, wanted = [], analysis.images.wanted
            features = FeaturesFile(path=analysis.features[model], distance=analysis.seeing[model].distance)
        elif not from_trials and not any(map(analysis.setting.is_simulated, files)):
            wanted = analysis.read(model)[1]
        datasets = [path for unit in analysis.subject_units for path in analysis.datasets(unit)]
        step = ModelRDM(
            name=model,
            features=features,
            model=analysis.given.get(model),
            files=files,
            datasets=datasets if from_trials else [],
            conditions=analysis.options.only if from_trials else {},
            exclude=list(wanted.exclude),
            only=None if wanted.only is None else list(wanted.only),
            table=analysis.layout.model("tsv", analysis.name, model),
            hdf5=analysis.layout.model("h5", analysis.name, model),
            facts=analysis.layout.facts(model, analysis.name, "models"),
        )
        return Job(f"model_rdm/{analysis.name}/{model}", step, Cost(100, 0.2))

    def run(self, context: Context) -> None:
        wanted, error = Wanted(self.exclude, self.only), None
        if self.features:
            rdm, error = stored_rdm(self.features.path, self.features.distance, f"Model '{self.name}'", wanted)
        elif self.model:
            rdm = overall_rdm(
                self.model, [Dataset.load(path).only(self.conditions).trials for path in self.datasets], wanted
            )
        write_rdm(self.table, rdm)
        write_rsatoolbox(self.hdf5, [self.name], rdm.stimuli, rdm.pairs(rdm.stimuli)[None])
        save_json(self.facts, {"quantisation_error": error})
