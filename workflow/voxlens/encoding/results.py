"""One person's maps, and their rows by region."""

from collections.abc import Iterator, Mapping

import numpy as np

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.gains import Gains
from voxlens.encoding.inference import flip_test
from voxlens.encoding.matching import accuracies
from voxlens.encoding.names import BEST, CEILING, PAIRWISE, PARTS, TESTS, tested_effect
from voxlens.spaces.maps import Maps
from voxlens.stats.correction import Correction, Outcome
from voxlens.stats.options import Testing
from voxlens.stats.pvalues import family_p
from voxlens.types import Array, Facts

Columns = dict[str, Array | float | str | None]  # Each with a value for every region, or one for all.


def person_results(gains: Gains, testing: Testing, seed: int, threads: int | None = None) -> Maps:
    """The facts hold the `rows`. Everybody in an analysis has one seed, and so the same draws."""
    correction, values = Correction(testing.correction, gains.space, testing.cluster_threshold), {}
    outcomes: dict[int, Outcome] = {}
    for effect in gains.lineup.effects:
        number, evidence, reason = gains.number(effect), gains.in_voxels(effect), gains.withheld(effect)
        values[effect] = evidence.r2
        if testing.draws and number not in outcomes:
            void = Outcome.void(gains.space.size, reason) if reason else None
            outcomes[number] = void or flip_test(evidence, testing.draws, correction, seed, threads)
        values |= {f"{effect}_{test}": getattr(outcomes[number], test) for test in TESTS if testing.draws}
    values |= {CEILING: gains.arrays["voxel_ceiling"].clip(0, 1), BEST: best_model(gains.lineup, values)}
    facts = {name: value for name, value in gains.facts.items() if name != "units"} | {
        "lots": len(gains.facts["units"]) if len(gains.facts["units"]) < gains.facts["tested"] else 0,
        "withheld": {effect: gains.withheld(effect) for effect in gains.lineup.effects},
        "smallest_p": 1 / max(min(testing.draws, 2 ** len(gains.facts["units"])), 1),
        "rows": list(_rows(gains, testing.draws, seed)),
    }
    return Maps.on(gains.space, values, gains.facts["simulated"], facts)


def best_model(lineup: Lineup, maps: Mapping[str, Array]) -> Array:
    """Number, from 1, the model that predicts each voxel best alone; 0 where none beats the mean."""
    totals = np.array([maps[f"{model}_total"] for model in lineup.models])
    return np.where(totals.max(axis=0) > 1e-6, totals.argmax(axis=0) + 1, 0)


def matching_scores(gains: Gains, draws: int, seed: int) -> Array:
    """(regions, models, draws)"""
    return accuracies(gains.arrays["products"], gains.arrays["groups"], draws, seed, gains.facts["folds"])


def matching_floor(scores: Array) -> Array:
    """Return the p that perfect matching would get, from (regions, draws) scores."""
    return (1 + np.sum(scores[:, 1:] >= 1, axis=1)) / scores.shape[1]


def _rows(gains: Gains, draws: int, seed: int) -> Iterator[Facts]:
    about: Columns = {
        "voxels": np.array(list(gains.facts["regions"].values())),
        "ceiling": gains.arrays["region_ceiling"].clip(0, 1),
    }
    for model, matching in zip(gains.lineup.models, matching_scores(gains, draws, seed).swapaxes(0, 1)):
        for part in PARTS:
            effect = tested_effect(model, part)
            regions, reason = gains.in_regions(effect), gains.withheld(effect)
            columns: Columns = {
                "mean": matching[:, 0] if part == PAIRWISE else regions.r2,
                "withheld": reason,
            }
            if draws and not reason and part == PAIRWISE:
                columns |= dict(zip(TESTS, family_p(matching))) | {"smallest_p": matching_floor(matching)}
            elif draws and not reason:
                outcome = flip_test(regions, draws, seed=seed)
                columns |= {"p": outcome.p, "pfwe": outcome.pfwe, "smallest_p": outcome.smallest_p}
            yield from as_rows(list(gains.facts["regions"]), model, part, columns | about)


def as_rows(regions: list[str], model: str, part: str, columns: Columns) -> Iterator[Facts]:
    for place, region in enumerate(regions):
        cells = {name: each[place].item() if isinstance(each, np.ndarray) else each for name, each in columns.items()}
        yield {"region": region, "model": model, "effect": part} | cells
