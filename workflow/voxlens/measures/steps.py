"""The steps of such an analysis: each subject's effects, and then the second level."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.datasets.dataset import Dataset
from voxlens.files.storage import save_table
from voxlens.measures.measure import Measure
from voxlens.measures.result_files import GROUP_TESTS
from voxlens.options import planning
from voxlens.results.maps import RegionFiles
from voxlens.results.records import Input, Output, Tagged
from voxlens.results.units import GROUP, subject_of
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Testing
from voxlens.study.job import Job, group_name
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.measures.analysis import MeasureAnalysis
    from voxlens.measures.inference import Drawn

GROUP_COLUMNS = ["region", "n", "mean", "ci_low", "ci_high", *GROUP_TESTS, "smallest_p", "shared_sd", "withheld"]


class MeasureSubject(Step):
    dataset: Input
    measure: Tagged[Measure]
    where: RegionFiles | Neighbourhood
    testing: Testing
    seed: int
    drawn: Output
    maps: dict[str, Output]

    @staticmethod
    @cached
    @planning
    def plan(analysis: "MeasureAnalysis", unit: str, is_map: bool = False) -> Job:
        options, subject = analysis.options, subject_of(unit)
        step = MeasureSubject(
            dataset=analysis.data.imported(subject),
            measure=analysis.own_options,
            where=options.part(Neighbourhood) if is_map else analysis.regions.files(subject),
            testing=options.part(Testing),
            seed=analysis.setting.seed(analysis.name),
            drawn=analysis.drawn(unit, is_map),
            maps=analysis.maps(unit) if is_map else {},
        )
        size = analysis.data.size(subject)
        voxels = (
            analysis.data.neighbours(subject, options) if is_map else max(analysis.regions.voxels(subject), default=1)
        )
        places = size.voxels if is_map else analysis.regions.count
        cost = step.measure.cost(replace(size, voxels=voxels), places, options.draws)
        name = f"measure_{'searchlights' if is_map else 'regions'}/{analysis.section}/{analysis.name}/{unit}"
        group = group_name("searchlight", analysis.data.name, subject)
        return Job(name, step, cost.plus(2 * size.megabytes + 1.2e-5 * places * options.draws), group, size.megabytes)

    def run(self, context: Context) -> None:
        from voxlens.measures.inference import Drawn
        from voxlens.stats.correction import Correction

        dataset, testing, regions = Dataset.load(self.dataset), self.testing, {}
        if isinstance(self.where, Neighbourhood):
            places = [row[row >= 0] for row in self.where.members(dataset.space, context.threads)]
        else:
            regions = {name: at for name, at in self.where.read(dataset.space).regions.items() if len(at)}
            places = list(regions.values())
        values = np.empty((0, max(testing.draws, 1)))
        if places:
            values = self.measure.effects(dataset, places, values.shape[1], np.random.default_rng(self.seed))
        sizes, withheld = {name: len(at) for name, at in regions.items()}, self.measure.withheld(dataset)
        drawn = Drawn(np.asarray(values, np.float32), dataset.space, sizes, withheld, dataset.simulated)
        drawn.save(self.drawn)
        if self.maps:
            correction = Correction(testing.correction, dataset.space, testing.cluster_threshold)
            maps = drawn.tests(correction, context.threads)
            for name, path in self.maps.items():
                dataset.space.write_map(path, maps[name], dataset.simulated)


class SecondLevel(Step):
    """It writes either the tables by region or the group's maps."""

    drawn: dict[str, Input]  # By subject.
    testing: Testing
    seed: int
    tables: dict[str, Output]
    maps: dict[str, Output]

    @staticmethod
    @cached
    @planning
    def plan(analysis: "MeasureAnalysis", is_map: bool = False) -> Job:
        options = analysis.options
        step = SecondLevel(
            drawn={subject_of(unit): analysis.drawn(unit, is_map) for unit in sorted(analysis.subject_units)},
            testing=options.part(Testing),
            seed=analysis.setting.seed(analysis.name, GROUP),
            tables={} if is_map else {name: analysis.table(name) for name in ("scores", "group")},
            maps=analysis.maps(GROUP) if is_map else {},
        )
        people = len(options.subjects)
        places = analysis.data.size(options.subjects[0]).voxels if is_map else people * analysis.regions.count
        name = f"group_{'searchlights' if is_map else 'regions'}/{analysis.section}/{analysis.name}"
        return Job(name, step, Cost(3e-5 * places * options.draws, 2e-8 * people * places * options.draws))

    def run(self, context: Context) -> None:
        from voxlens.measures.inference import Drawn, Group

        people = {subject: Drawn.load(path) for subject, path in self.drawn.items()}
        group = Group(list(people.values()), self.testing.draws, self.seed, context.threads)
        simulated = any(person.simulated for person in people.values())
        if self.maps:
            space, maps = group.maps(self.testing)
            for name, path in self.maps.items():
                space.write_map(path, maps[name], simulated)
            return
        scores = pd.concat(self._scores(subject, person) for subject, person in people.items() if person.regions)
        rows = group.rows() if len(people) > 1 else scores.assign(n=1, mean=scores["effect"])
        save_table(self.tables["scores"], scores.assign(simulated=simulated))
        save_table(self.tables["group"], rows.reindex(columns=GROUP_COLUMNS).assign(simulated=simulated))

    def _scores(self, subject: str, person: "Drawn") -> pd.DataFrame:
        from voxlens.stats.correction import TABLE

        names = {"subject": subject, "region": list(person.regions), "voxels": list(person.regions.values())}
        tests = person.tests(TABLE, 1) | {"smallest_p": 1 / max(self.testing.draws, 1), "withheld": person.withheld}
        return pd.DataFrame(names | tests)
