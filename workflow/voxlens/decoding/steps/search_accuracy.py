"""Decode in every searchlight, and test the map."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.decoding.steps.inputs import AnyDecoder, Folds
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.results.units import ALL, subject_of
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Correcting
from voxlens.study.chunks import in_chunks
from voxlens.study.job import Job, group_name
from voxlens.study.step import FEWER_VOXELS, Chunked, Context

if TYPE_CHECKING:
    from voxlens.decoding.plan.maps import DecodingMaps

CENTRES_AT_ONCE = 1024  # By each of a searchlight's threads.


class SearchAccuracy(Chunked):
    folds: Folds
    decoder: AnyDecoder
    neighbourhood: Neighbourhood
    permutations: int
    correcting: Correcting
    keeps_scores: bool  # For a group's test.
    maps: dict[str, dict[str, Output]]  # By direction, and by what they hold.
    facts: Output
    scores: Output

    @staticmethod
    @cached
    @planning
    def plan(maps: "DecodingMaps", decoder: str, split: str, unit: str) -> Job:
        names = (maps.name, decoder, split, unit)
        step = SearchAccuracy(
            folds=maps.design.folds(split, unit),
            decoder=maps.decoders[decoder],
            neighbourhood=maps.options.part(Neighbourhood),
            permutations=maps.options.permutations,
            correcting=maps.correcting,
            keeps_scores=unit != ALL and maps.data.source.shares_space,
            maps=maps.files(decoder, split, unit),
            facts=maps.layout.searched("json", *names),
            scores=maps.layout.searched("npz", *names),
        )
        size, correcting = maps.design.size(unit), maps.correction_cost(maps.design.size(unit).voxels)
        finding = size.searchlights(maps.neighbours(unit))
        folds, draws = maps.design.fold_count(split, unit), 1 + maps.options.permutations
        labellings = 1e-6 * draws * size.trials * (60 + 4 * folds)  # Each fold keeps them sorted by class.
        data = 4 * size.megabytes + finding.megabytes + labellings
        seconds = maps.seconds(decoder, split, unit)
        per_thread = 5e-4 * size.trials**2 / folds + 8e-6 * draws * min(size.voxels, CENTRES_AT_ONCE)

        def cost(fraction: float) -> Cost:
            return correcting.plus(50 + data, 0.5 + finding.seconds + fraction * seconds)._replace(
                per_thread=per_thread
            )

        group = None if unit == ALL else group_name("searchlight", maps.data.name, subject_of(unit))
        job = Job(f"search_accuracy/{'/'.join(names)}", step, cost(1), group, size.megabytes + correcting.megabytes)
        return in_chunks(maps.setting, job, cost, size.voxels)

    @planning
    def remedy(self) -> str:
        return f"{FEWER_VOXELS}, lower `radius` or `permutations`, or use the decoder `ridge`."

    def run(self, context: Context) -> None:
        from voxlens.decoding.searchlight.files import save_scores, write_maps
        from voxlens.decoding.searchlight.search import search

        sample, division = self.folds.sample.load(), self.division()
        members, seed = self.neighbourhood.members(sample.space, context.threads), self.folds.null_seed
        found = {
            direction: search(sample, split, self.decoder, members, self.permutations, seed, context.threads, division)
            for direction, split in self.folds.cut(sample).items()
        }

        def write() -> None:
            facts = {
                way: write_maps(each, self.maps[way], self.correcting, context.threads) for way, each in found.items()
            }
            save_scores(self.scores, found if self.keeps_scores else {})
            save_json(self.facts, facts)

        division.finish(write)
