"""Sum any analysis's maps up: by cluster, or by region."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from voxlens.caching import cached
from voxlens.costs import Cost
from voxlens.files.storage import save_table
from voxlens.options import planning
from voxlens.results.maps import TestedMaps
from voxlens.results.records import Output, Tagged
from voxlens.results.units import subject_of
from voxlens.spaces.atlases import Regions
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import cluster_rows, region_rows
from voxlens.study.job import Job
from voxlens.study.step import Context, Step
from voxlens.types import Facts

if TYPE_CHECKING:
    from voxlens.study.analysis import Analysis


class TabulateMaps(Step):
    maps: list[Tagged[TestedMaps]]
    criterion: Criterion
    by_region: bool
    columns: list[str]
    table: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "Analysis", table: str) -> Job:
        step = TabulateMaps(
            maps=list(analysis.tested_maps()),
            criterion=analysis.criterion,
            by_region=table == "regions",
            columns=list(analysis.map_tables[table]),
            table=analysis.table(table),
        )
        return Job(f"tabulate_maps/{analysis.section}/{analysis.name}/{table}", step, Cost(50, 0.01 * len(step.maps)))

    def run(self, context: Context) -> None:
        rows = [row for maps in self.maps for row in self._rows(maps)] if self.by_region or self.criterion.draws else []
        save_table(self.table, pd.DataFrame(rows, columns=self.columns))

    def _rows(self, maps: TestedMaps) -> Iterator[Facts]:
        regions: Regions = {}
        for names, found in maps.thresholded(self.criterion):
            if maps.regions and not regions:
                regions = maps.regions.read(found.space).regions
            names = names | {"subject": subject_of(maps.unit), "criterion": self.criterion.wording}
            if not self.by_region:
                yield from (names | row for row in cluster_rows(found, regions))
                continue
            # Without a test, no voxel passes and none fails.
            uncounted = {"voxels": None} if names.get("withheld") else {}
            yield from (names | row | uncounted for row in region_rows(found, regions))
