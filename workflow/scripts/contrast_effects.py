"""Test differences between regions, decoders, analyses and groups of people."""

import pandas as pd

from adapter import Means, run
from voxlens.files.storage import save_table
from voxlens.stats.contrasts import COLUMNS, contrast
from voxlens.study.tasks.contrasts import ContrastEffects


def main(task: ContrastEffects, means: Means) -> None:
    tables = []
    for name, asked in task.contrasts.items():
        effects = pd.concat(files.load().assign(analysis=analysis) for analysis, files in asked.effects.items())
        groups, label = asked.groups() if asked.participants else (None, None)
        rows = contrast(effects, *asked.options.within, groups, asked.seed)
        tables.append(rows.assign(contrast=name, groups=label, simulated=effects["simulated"].any()))
    save_table(task.table, pd.concat(tables)[["contrast", *COLUMNS, "simulated"]])


if __name__ == "__main__":
    run(ContrastEffects, main)
