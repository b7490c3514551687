"""An encoding analysis's tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.names import FITS, GROUP_TESTS, PARTS, TESTS
from voxlens.spaces.maps import MapByName
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded
from voxlens.types import Facts

_BESIDE_R2 = ["r", "normalised", "r_normalised", "best_r", "significant_voxels"]
SCORE_COLUMNS = ["subject", "region", "model", "voxels", *PARTS, "ceiling"]
SCORE_COLUMNS += [f"{part}_{test}" for part in PARTS for test in TESTS]
SCORE_COLUMNS += [*(f"{part}_{name}" for part in FITS for name in _BESIDE_R2), "withheld", "simulated"]
GROUP_COLUMNS = ["region", "model", "effect", "n", "r", "r_ci_low", "r_ci_high", *GROUP_TESTS, "smallest_p", "mean"]
GROUP_COLUMNS += ["ci_low", "ci_high", "ceiling", *_BESIDE_R2[1:], "voxels", "withheld", "simulated"]
CLUSTER_COLUMNS = ["subject", "model", "effect", "voxels", "peak", "peak_x", "peak_y", "peak_z", "p", "peak_p"]
CLUSTER_COLUMNS += ["criterion", "simulated", *ON_SURFACE, "area", "peak_r"]


def scores_table(people: Mapping[str, Facts]) -> pd.DataFrame:
    """Take each subject's facts, and give a row to each of their regions and models."""
    rows: dict[tuple[str, str, str], Facts] = {}
    for subject, facts in people.items():
        for row in sorted(facts["rows"], key=lambda row: list(facts["regions"]).index(row["region"])):
            names, part = {"subject": subject, "simulated": facts["simulated"]}, row["effect"]
            cells = rows.setdefault((subject, row["region"], row["model"]), row | names)
            cells |= {part: row["mean"]} | {f"{part}_{name}": row.get(name, np.nan) for name in (*TESTS, *_BESIDE_R2)}
    return pd.DataFrame(list(rows.values()), columns=SCORE_COLUMNS)


def group_table(facts: Facts) -> pd.DataFrame:
    """Take the group's facts, or those of its one member."""
    rows = pd.DataFrame(
        [{"n": 1, "simulated": facts["simulated"]} | row for row in facts["rows"]], columns=GROUP_COLUMNS
    )
    return rows.iloc[rows["region"].factorize()[0].argsort(kind="stable")].reset_index(drop=True)


def thresholded(map_named: MapByName, effect: str, criterion: Criterion) -> Thresholded:
    """Return an effect's held-out r, with the R² at its peaks."""
    r, p = map_named(f"{effect}_r"), map_named(f"{effect}_{criterion.p_map}").values if criterion.p_map else None
    at_peak = {"peak": map_named(effect).values, "peak_r": r.values}
    return Thresholded(r.space, r.values, p, criterion.clusters(r.space, r.values, p), at_peak)


def drawn_parts(lineup: Lineup) -> tuple[str, ...]:
    return ("unique", "total") if lineup.has_other_models else ("total",)
