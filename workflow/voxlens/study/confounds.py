"""The check of each decoding analysis against its dataset's confounds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from voxlens.costs import Cost
from voxlens.decoding.confounds import PERMUTATIONS
from voxlens.decoding.ridge import RidgeDecoder
from voxlens.study.decoding import Decoding
from voxlens.study.job import Job
from voxlens.study.layout import ALL, unit_of
from voxlens.study.setting import Setting
from voxlens.study.tasks.confounds import DecodeConfounds

USUAL_CONFOUNDS = 40


class ConfoundChecks:
    def __init__(self, setting: Setting, decoding: Mapping[str, Decoding]) -> None:
        self.setting = setting
        self.designs = {name: each.design for name, each in decoding.items() if each.data.source.has_confounds}
        self.tables = {name: setting.layout.confounds(name) for name in self.designs}

    @cache
    def decode_confounds(self, analysis: str) -> Job:
        design = self.designs[analysis]
        seed = self.setting.seed(analysis, "confounds")
        task = DecodeConfounds(sample=design.sample(ALL), seed=seed, table=self.tables[analysis])
        cost = Cost()
        for unit in map(unit_of, design.options.subjects):
            size, folds = replace(design.size(unit), voxels=USUAL_CONFOUNDS), design.fold_count("runs", unit)
            cost = cost.then(RidgeDecoder().cost(size, folds, PERMUTATIONS, design.is_unequal(unit)))
        return Job(f"decode_confounds/{analysis}", task, cost)

    def jobs(self) -> Iterator[Job]:
        return map(self.decode_confounds, self.designs)
