"""Test differences between regions, decoders, analyses and groups of people."""

from adapter import Means, run

# isort: split
import pandas as pd

from voxlens.files.storage import save_table
from voxlens.stats.contrasts import COLUMNS, contrast
from voxlens.study.tasks.contrasts import ContrastEffects


def main(task: ContrastEffects, means: Means) -> None:
    tables = []
    for name, asked in task.contrasts.items():
        effects, (groups, names) = asked.load(), asked.groups() if asked.participants else (None, ())
        rows = contrast(effects, *asked.options.within, groups, asked.seed)
        rows = rows.assign(contrast=name, groups=" minus ".join(names) or None, matched=asked.matched)
        tables.append(rows.assign(simulated=effects["simulated"].any()))
    save_table(task.table, pd.concat(tables)[["contrast", *COLUMNS, "simulated"]])


if __name__ == "__main__":
    run(ContrastEffects, main)
