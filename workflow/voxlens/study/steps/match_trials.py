"""Copy one subject's dataset without the trials that a contrast's other side lacks."""

from typing import TYPE_CHECKING

import numpy as np

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.dataset import Dataset, in_use
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.matching import MatchedData


class MatchTrials(Step):
    dataset: Input
    unused: list[str]
    dropped: list[int]  # Places among the trials of the stimuli in use, since an import may leave the others out.
    matched: Output

    @staticmethod
    @cached
    @planning
    def plan(data: "MatchedData", subject: str) -> Job:
        places = in_use(data.whole.trials(subject), data.unused).cumsum() - 1
        step = MatchTrials(
            dataset=data.whole.imported(subject),
            unused=data.unused,
            dropped=places[data.dropped(subject)].tolist(),
            matched=data.imported(subject),
        )
        size = data.whole.size(subject).megabytes
        return Job(f"match_trials/{data.copy}/sub-{subject}", step, Cost(2.5 * size, 0.01 * size))

    def run(self, context: Context) -> None:
        dataset = Dataset.load(self.dataset, on_disk=True)
        dropped = np.flatnonzero(in_use(dataset.trials, self.unused))[self.dropped]
        dataset.at_trials(np.setdiff1d(np.arange(len(dataset.trials)), dropped)).save(self.matched)
