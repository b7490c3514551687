"""Open the files of an encoding task."""

from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem
from voxlens.encoding.design import Design
from voxlens.files.names import Wanted
from voxlens.models.given import GivenModel
from voxlens.models.table import FeatureTable
from voxlens.study.tasks.encoding import Encoding


def problem_of(task: Encoding, seed: int = 0) -> Problem:
    dataset = Dataset.load(task.dataset, on_disk=True)
    design, tables = Design.of(dataset.trials, task.choosing, seed), {}
    for name, source in task.models.items():
        if isinstance(source.model, GivenModel):
            shown = Wanted(only={stimulus.casefold() for stimulus in design.stimuli})
            table = source.model.features(dataset.trials.iloc[design.rows], shown)
        else:
            table = FeatureTable.stored(str(source.features), f"Model '{name}'")
        tables[name] = table.of(design.stimuli)
    lineup = Lineup({name: source.family for name, source in task.models.items()})
    return Problem(dataset, design, tables, lineup, task.fitting)
