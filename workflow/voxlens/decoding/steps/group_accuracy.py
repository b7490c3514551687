"""Average the subjects' decoding searchlights, and test the group's map."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import GROUP, subject_of
from voxlens.stats.options import Correcting
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.decoding.plan.maps import DecodingMaps


class GroupAccuracy(Step):
    scores: list[Input]
    correcting: Correcting
    seed: int
    maps: dict[str, dict[str, Output]]
    facts: Output

    @staticmethod
    @cached
    @planning
    def plan(maps: "DecodingMaps", decoder: str, split: str) -> Job:
        units = sorted(maps.design.splits[split])
        step = GroupAccuracy(
            scores=[maps.layout.searched("npz", maps.name, decoder, split, unit) for unit in units],
            correcting=maps.correcting,
            seed=maps.setting.seed(maps.name, split, GROUP),
            maps=maps.files(decoder, split, GROUP),
            facts=maps.layout.searched("json", maps.name, decoder, split, GROUP),
        )
        one = maps.correction_cost(maps.data.size(subject_of(units[0])).voxels)
        cost = one.plus(2 * one.megabytes, 0.005 * len(units) * one.megabytes)
        return Job(f"group_accuracy/{maps.name}/{decoder}/{split}", step, cost)

    def run(self, context: Context) -> None:
        from voxlens.decoding.searchlight.files import read_member, write_maps
        from voxlens.decoding.searchlight.search import group_search

        facts = {}
        for direction, paths in self.maps.items():
            found = group_search([read_member(path, direction) for path in self.scores], self.seed)
            facts[direction] = write_maps(found, paths, self.correcting, context.threads)
        save_json(self.facts, facts)
