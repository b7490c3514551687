"""Decode an analysis's labels from its dataset's confounds alone."""

from dataclasses import replace
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.linear.ridge import RidgeDecoder
from voxlens.decoding.result_files import CONFOUND_PERMUTATIONS
from voxlens.decoding.steps.inputs import SampleFiles
from voxlens.files.storage import save_table
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.results.units import ALL, unit_of
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.decoding.plan.design import DecodingDesign

USUAL_CONFOUNDS = 40


class DecodeConfounds(Step):
    sample: SampleFiles
    seed: int
    table: Output

    @staticmethod
    @cached
    @planning
    def plan(design: "DecodingDesign") -> Job:
        seed, table = (
            design.setting.seed(design.name, "confounds"),
            design.layout.decoding("confounds.tsv", design.name),
        )
        cost = Cost()
        for unit in map(unit_of, design.options.subjects):
            size, folds = replace(design.size(unit), voxels=USUAL_CONFOUNDS), design.fold_count("runs", unit)
            cost = cost.then(RidgeDecoder().cost(size, folds, CONFOUND_PERMUTATIONS, design.is_unequal(unit)))
        step = DecodeConfounds(sample=design.sample(ALL), seed=seed, table=table)
        return Job(f"decode_confounds/{design.name}", step, cost)

    def run(self, context: Context) -> None:
        from voxlens.decoding.confounds import decode_confounds

        datasets = {subject: Dataset.load(path, on_disk=True) for subject, path in self.sample.datasets.items()}
        save_table(self.table, decode_confounds(datasets, self.sample.target, self.seed))
