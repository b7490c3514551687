"""Test differences between regions, decoders, analyses and groups of people."""

from typing import TYPE_CHECKING

import pandas as pd

from voxlens.caching import cached
from voxlens.files.storage import save_table
from voxlens.options import planning
from voxlens.results.analysis import Effects
from voxlens.results.records import Output, Tagged
from voxlens.stats.contrasts import CELL, COLUMNS, contrast
from voxlens.study.job import Job
from voxlens.study.people import People
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.contrasts import Contrasts


class Contrast(People):
    effects: dict[str, Tagged[Effects]]  # By analysis.
    matched_effects: dict[str, Tagged[Effects]]  # Those of their copies, if its sides have unequal data.
    matched: str | None  # What those were matched to.
    withheld: str | None  # Why unequal data could not be.
    seed: int

    def load(self) -> pd.DataFrame:
        """Return the effects to test, of all its analyses."""
        rows = _stacked(self.effects)
        if self.matched_effects:
            # Fewer trials may hide a fault of the design, such as one order in all runs, but do not mend it.
            keys, whole = [name for name in ("analysis", "subject", *CELL) if name in rows], rows
            rows = _stacked(self.matched_effects)
            reasons = rows[keys].merge(whole.reindex(columns=[*keys, "withheld"]), "left", on=keys)["withheld"]
            rows["withheld"] = reasons.astype(object).where(reasons.notna(), rows.get("withheld"))
        return rows.assign(withheld=self.withheld) if self.withheld else rows


def _stacked(effects: dict[str, Effects]) -> pd.DataFrame:
    return pd.concat([files.load().assign(analysis=name) for name, files in effects.items()], ignore_index=True)


class ContrastEffects(Step):
    contrasts: dict[str, Contrast]
    table: Output

    @staticmethod
    @cached
    @planning
    def plan(contrasts: "Contrasts") -> Job:
        asked = {name: contrasts.contrast(name) for name in contrasts.options}
        return Job("contrast_effects", ContrastEffects(contrasts=asked, table=str(contrasts.table)))

    def run(self, context: Context) -> None:
        tables = []
        for name, asked in self.contrasts.items():
            effects, (groups, names) = asked.load(), asked.groups() if asked.participants else (None, ())
            rows = contrast(effects, *asked.options.within, groups, asked.seed)
            rows = rows.assign(contrast=name, groups=" minus ".join(names) or None, matched=asked.matched)
            tables.append(rows.assign(simulated=effects["simulated"].any()))
        save_table(self.table, pd.concat(tables)[["contrast", *COLUMNS, "simulated"]])
