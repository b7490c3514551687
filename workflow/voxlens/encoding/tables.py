"""An encoding analysis's tables."""

from collections.abc import Iterator, Mapping

import pandas as pd

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.names import GROUP_TESTS, PARTS, TESTS
from voxlens.spaces.maps import MapByName
from voxlens.stats.options import Criterion
from voxlens.stats.peaks import ON_SURFACE, Thresholded, cluster_rows
from voxlens.types import Facts

SCORE_COLUMNS = ["subject", "region", "model", "voxels", *PARTS, "ceiling"]
SCORE_COLUMNS += [*(f"{part}_{test}" for part in PARTS for test in TESTS), "withheld", "simulated"]
GROUP_COLUMNS = ["region", "model", "effect", "n", "mean", "ci_low", "ci_high", *GROUP_TESTS, "smallest_p", "ceiling"]
GROUP_COLUMNS += ["withheld", "simulated"]
CLUSTER_COLUMNS = ["subject", "model", "effect", "voxels", "peak", "peak_x", "peak_y", "peak_z", "p", "peak_p"]
CLUSTER_COLUMNS += ["criterion", "simulated", *ON_SURFACE, "area"]


def scores_table(people: Mapping[str, Facts]) -> pd.DataFrame:
    """Take each subject's facts, and give a row to each of their regions and models."""
    rows: dict[tuple[str, str, str], Facts] = {}
    for subject, facts in people.items():
        for row in sorted(facts["rows"], key=lambda row: list(facts["regions"]).index(row["region"])):
            names, part = {"subject": subject, "simulated": facts["simulated"]}, row["effect"]
            cells = rows.setdefault((subject, row["region"], row["model"]), row | names)
            cells |= {part: row["mean"]} | {f"{part}_{test}": row.get(test) for test in TESTS}
    return pd.DataFrame(list(rows.values()), columns=SCORE_COLUMNS)


def group_table(facts: Facts) -> pd.DataFrame:
    """Take the group's facts, or those of its one member."""
    rows = pd.DataFrame(
        [{"n": 1, "simulated": facts["simulated"]} | row for row in facts["rows"]], columns=GROUP_COLUMNS
    )
    return rows.iloc[rows["region"].factorize()[0].argsort(kind="stable")].reset_index(drop=True)


def thresholded(map_named: MapByName, effect: str, criterion: Criterion) -> Thresholded:
    found, p = map_named(effect), map_named(f"{effect}_{criterion.p_map}").values if criterion.p_map else None
    clusters = criterion.clusters(found.space, found.values, p)
    return Thresholded(found.space, found.values, p, clusters, {"peak": found.values})


def drawn_parts(lineup: Lineup) -> tuple[str, ...]:
    return ("unique", "total") if lineup.has_rivals else ("total",)


def clusters_table(mapped: Mapping[str, MapByName], lineup: Lineup, criterion: Criterion) -> pd.DataFrame:
    def rows() -> Iterator[Facts]:
        for subject, map_named in mapped.items() if criterion.draws else ():
            about = {"subject": subject, "criterion": criterion.wording, "simulated": map_named("combined").simulated}
            for model in lineup.models:
                for part in drawn_parts(lineup):
                    found = thresholded(map_named, f"{model}_{part}", criterion)
                    yield from (about | row | {"model": model, "effect": part} for row in cluster_rows(found, {}))

    return pd.DataFrame(rows(), columns=CLUSTER_COLUMNS)
