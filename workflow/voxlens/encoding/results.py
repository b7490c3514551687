"""One person's maps, and their rows by region."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from voxlens.encoding.candidates import Lineup
from voxlens.encoding.gains import Gains
from voxlens.encoding.inference import flip_test, pair_signs, smallest_p
from voxlens.encoding.matching import accuracies
from voxlens.encoding.names import BEST, CEILING, PAIRWISE, PARTS, TESTS, tested_effect
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.spaces.maps import Maps
from voxlens.stats.correction import Correction, Outcome, together
from voxlens.stats.options import Testing
from voxlens.stats.pvalues import ALPHA, standardised, uncorrected_p
from voxlens.types import Array, Facts, PathLike

Columns = dict[str, Array | float | str | None]  # Each with a value for every region, or one for all.


@dataclass(frozen=True, eq=False)
class RegionDraws:
    """One person's statistics in each region, the data first. Everybody in an analysis makes the same draws."""

    fits: Array  # (comparisons, regions, draws)
    matching: Array  # (models, regions, draws): shares of pairs.
    passing: Array  # (comparisons, regions): how many voxels pass the map's correction.

    def save(self, path: PathLike) -> None:
        save_arrays(path, {}, **vars(self))

    @classmethod
    def load(cls, path: PathLike) -> "RegionDraws":
        return cls(**load_arrays(path)[1])


def name_of_test(lineup: Lineup, model: str, part: str) -> str:
    """Name the test behind a row. With one model, several rows share one."""
    if part == PAIRWISE:
        return f"{PAIRWISE} {model}"
    return str(lineup.comparisons.index(lineup.effects[tested_effect(model, part)]))


def person_results(gains: Gains, testing: Testing, seed: int, threads: int | None = None) -> tuple[Maps, RegionDraws]:
    """The maps' facts hold the `rows`."""
    lineup, regions, facts = gains.lineup, gains.regions, gains.facts
    correction, values = Correction(testing.correction, gains.space, testing.cluster_threshold), dict[str, Array]()
    fits = np.zeros((len(lineup.comparisons), len(regions), testing.draws), np.float32)
    passing, outcomes = np.full(fits.shape[:2], np.nan), dict[int, Outcome]()
    for effect in lineup.effects:
        number, measures = gains.number(effect), gains.measures(effect)
        values |= {effect + ending: each for ending, each in measures.items()}
        if testing.draws and number not in outcomes:
            sums, signs = gains.pair_sums(effect), pair_signs(testing.draws, seed)
            outcomes[number], fits[number] = flip_test(sums, measures["_r"], regions, signs, correction, threads)
            if reason := gains.withheld(effect):
                outcomes[number] = Outcome.void(gains.space.size, reason)
            else:
                passing[number] = [np.sum(outcomes[number].pfwe[voxels] <= ALPHA) for voxels in regions.values()]
        values |= {f"{effect}_{test}": getattr(outcomes[number], test) for test in TESTS if testing.draws}
    values |= {CEILING: gains.arrays["ceiling"], BEST: best_model(lineup, values)}

    matching = accuracies(gains.arrays["products"], gains.arrays["groups"], testing.draws, seed, facts["folds"])
    drawn, floor = RegionDraws(fits, matching.swapaxes(0, 1), passing), smallest_p(facts["batches"], testing.draws)
    facts = facts | {
        "withheld": {effect: gains.withheld(effect) for effect in lineup.effects},
        "smallest_p": floor,
        "rows": list(_rows(gains, drawn, _table_tests(gains, drawn, floor) if testing.draws else {})),
    }
    return Maps.on(gains.space, values, facts["simulated"], facts), drawn


def best_model(lineup: Lineup, maps: Mapping[str, Array]) -> Array:
    """Number, from 1, the model that predicts each voxel best alone; 0 where none beats the mean."""
    totals = np.array([maps[f"{model}_total"] for model in lineup.models])
    return np.where(totals.max(axis=0) > 1e-6, totals.argmax(axis=0) + 1, 0)


def region_means(gains: Gains, values: Array) -> Array:
    """Average each region's voxels that have a value."""
    known = (values[voxels][np.isfinite(values[voxels])] for voxels in gains.regions.values())
    return np.array([each.mean(dtype=float) if len(each) else np.nan for each in known])


def region_facts(gains: Gains) -> dict[str, Array]:
    sizes, ceiling = list(gains.facts["regions"].values()), region_means(gains, gains.arrays["ceiling"])
    return {"voxels": np.array(sizes), "ceiling": ceiling}


def region_scores(gains: Gains, drawn: RegionDraws, model: str, part: str) -> dict[str, Array]:
    """Return the numbers of one row of each region."""
    if part == PAIRWISE:
        return {"mean": drawn.matching[gains.lineup.models.index(model), :, 0]}
    effect = tested_effect(model, part)
    measures = gains.measures(effect)
    means = {ending[1:] or "mean": region_means(gains, each) for ending, each in measures.items()}
    best = np.array([measures["_r"][voxels].max() for voxels in gains.regions.values()], float)
    return means | {"best_r": best, "significant_voxels": drawn.passing[gains.number(effect)]}


def _table_tests(gains: Gains, drawn: RegionDraws, floor: float) -> dict[str, Columns]:
    """Test every row by region, and correct over them all."""
    lineup, outcomes, floors = gains.lineup, {}, {}
    for model, part in product(lineup.models, PARTS):
        if not gains.withheld(effect := tested_effect(model, part)):
            name, scores = name_of_test(lineup, model, part), drawn.fits[gains.number(effect)]
            floors[name] = np.full(len(scores), floor)
            if part == PAIRWISE:
                scores = drawn.matching[lineup.models.index(model)]
                floors[name] = (1 + np.sum(scores[:, 1:] >= 1, axis=1)) / scores.shape[1]  # Of perfect matching.
            z = standardised(scores.astype(float))
            outcomes[name] = Outcome(z[:, 0], uncorrected_p(z), uncorrected_p(z), floor, draws=z)
    return {
        name: {"p": each.p, "pfwe": each.pfwe, "smallest_p": floors[name]} for name, each in together(outcomes).items()
    }


def _rows(gains: Gains, drawn: RegionDraws, tests: Mapping[str, Columns]) -> Iterator[Facts]:
    about = region_facts(gains)
    for model, part in product(gains.lineup.models, PARTS):
        columns: Columns = {**about, **region_scores(gains, drawn, model, part)}
        columns["withheld"] = gains.withheld(tested_effect(model, part))
        columns |= tests.get(name_of_test(gains.lineup, model, part), {})
        yield from as_rows(list(gains.regions), model, part, columns)


def as_rows(regions: list[str], model: str, part: str, columns: Columns) -> Iterator[Facts]:
    for place, region in enumerate(regions):
        cells = {name: each[place].item() if isinstance(each, np.ndarray) else each for name, each in columns.items()}
        cells["ceiling"] = float(np.maximum(np.asarray(columns["ceiling"])[place], 0))
        yield {"region": region, "model": model, "effect": part} | cells
