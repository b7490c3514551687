"""P-values for every model's total and unique part, in one brain."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import numpy as np

from voxlens.parallel import blocks, usable_threads
from voxlens.rsa.design import Design, refuse_too_many
from voxlens.rsa.draws import null_weights, tests_of
from voxlens.rsa.hazards import Exposure, hazard_draws, reason_to_withhold
from voxlens.rsa.searchlight import Rows, Searchlight
from voxlens.rsa.standardise import standardise
from voxlens.rsa.studentise import Studentiser
from voxlens.stats.correction import MAXIMUM, MEMORY_BYTES, Correction, Outcome, Tally
from voxlens.stats.division import UNDIVIDED, Division, Found
from voxlens.stats.pvalues import smallest_p, standardised
from voxlens.types import Array, Facts

Result = TypeVar("Result")


def infer(
    brain: Rows,
    design: Design,
    draws: int = 1000,
    correction: Correction = MAXIMUM,
    seed: int = 0,
    threads: int | None = None,
    block: int | None = None,
    only: Collection[str] = (),
    division: Division = UNDIVIDED,
) -> dict[str, Outcome]:
    """Return one-sided tests named `<model>_total` and `<model>_unique`, or `only` some. Centres share their draws."""
    refuse_too_many(design.stimuli, draws, "The analysis")
    tests = {name: test for name, test in tests_of(design).items() if not only or name in only}
    noisy = _with_known_noise(brain)
    exposure = Exposure.of(brain, design.pairs)
    # Tall blocks spread the cost of streaming the weights through the processor.
    block = block or min(2**25 // design.pairs, 1024, -(-len(brain) // usable_threads(threads)))

    def withheld(model: str, part: str) -> str | None:
        def statistics(judged: str) -> Array:
            return exposure.rdms @ null_weights(design, model, judged, hazard_draws(design)).T

        return reason_to_withhold([exposure], part, statistics)

    def one_pass(names: list[str]) -> dict[str, Outcome]:
        weights = {name: null_weights(design, *tests[name], draws, seed) for name in names}
        tallies = {name: Tally(len(brain), len(weights[name]), correction) for name in names}
        studentisers = {name: Studentiser(weights[name], exposure.noise) for name in tallies} if noisy else {}

        def work(centres: slice) -> Found:
            layers = noisy.with_noise(centres) if noisy else brain[centres][None]
            rdms, means = standardise(layers[0], design.rank)
            levels, found = layers.mean(axis=2), {}
            for name, tally in tallies.items():
                statistics = rdms @ weights[name].T
                if noisy:
                    statistics /= studentisers[name].scales(layers[1], levels)
                found[name] = tally.reduce(standardised(statistics), ~np.isnan(means))
            return found

        for centres, found in division.map(work, len(brain), block, threads, "tests"):
            for name, tally in tallies.items():
                tally.take(centres, found[name])
        if division.is_partial:
            return {}
        return {name: tally.finish(smallest_p(weights[name]), threads) for name, tally in tallies.items()}

    stored = design.pairs * (2 if noisy else 1) + (len(brain) if correction.is_spatial else 0)
    outcomes = {name: Outcome.void(len(brain), reason) for name in tests if (reason := withheld(*tests[name]))}
    valid = [name for name in tests if name not in outcomes]
    for batch in blocks(len(valid), MEMORY_BYTES // (4 * draws * stored)):
        outcomes |= one_pass(valid[batch])
    return with_lone_unique(outcomes, design)


def _with_known_noise(brain: Rows) -> Searchlight | None:
    return brain if isinstance(brain, Searchlight) and brain.between_runs and brain.sampled_noise.size else None


def procedure(brain: Rows, design: Design) -> Facts:
    """Record what the methods text must say of a brain's analysis, and the config cannot tell."""
    return {
        "stimuli": design.stimuli,
        "run_nuisance": design.nuisance is not None,
        "shuffled": bool(design.can_shuffle),
        "studentised": _with_known_noise(brain) is not None,
    }


def with_lone_unique(outcomes: dict[str, Result], design: Design) -> dict[str, Result]:
    """Give a model without rivals the test of its total as that of its unique part."""
    if len(design.models) > 1:
        return outcomes
    return outcomes | {name.removesuffix("total") + "unique": outcome for name, outcome in outcomes.items()}


def as_maps(outcomes: Mapping[str, Outcome]) -> dict[str, Array]:
    """Name each outcome's arrays as their files are named."""
    return {f"{name}_{part}": getattr(test, part) for name, test in outcomes.items() for part in ("z", "p", "pfwe")}


def as_facts(outcomes: Mapping[str, Outcome]) -> dict[str, dict]:
    """Record each test's smallest possible p, or why it has none."""
    return {
        "smallest_p": {name: test.smallest_p for name, test in outcomes.items() if not test.withheld},
        "withheld": {name: test.withheld for name, test in outcomes.items() if test.withheld},
    }
