"""P-values for every model's total and unique part, in one brain."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from voxlens.parallel import blocks, usable_threads
from voxlens.rsa.design import Design, refuse_too_many
from voxlens.rsa.draws import flips_of, is_shuffled, null_weights, tests_of
from voxlens.rsa.order_confounds import OrderConfounds, confound_draws, reason_to_withhold
from voxlens.rsa.searchlight import Rows, Searchlight
from voxlens.rsa.standardise import standardise
from voxlens.rsa.studentise import Studentiser
from voxlens.stats.correction import MAXIMUM, MEMORY_BYTES, TABLE, Correction, Outcome, Tally, together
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
    confounds = OrderConfounds.of(brain, design.pairs)
    # Tall blocks spread the cost of streaming the weights through the processor.
    block = block or min(2**25 // design.pairs, 1024, -(-len(brain) // usable_threads(threads)))

    def withheld(model: str, part: str) -> str | None:
        def statistics(judged: str) -> Array:
            return confounds.rdms @ null_weights(design, model, judged, confound_draws(design)).T

        return reason_to_withhold([confounds], part, statistics)

    def one_pass(names: list[str]) -> dict[str, Outcome]:
        noise = confounds.noise if noisy else None
        running = {name: _Test(design, *tests[name], draws, seed, noise) for name in names}
        tallies = {name: Tally(len(brain), len(test.weights), correction) for name, test in running.items()}

        def work(centres: slice) -> Found:
            layers = noisy.with_noise(centres) if noisy else brain[centres][None]
            rdms, means = standardise(layers[0], design.rank)
            block = _Block(rdms, layers[-1], layers.mean(axis=2))
            return {name: tallies[name].reduce(test.z(block), ~np.isnan(means)) for name, test in running.items()}

        for centres, found in division.map(work, len(brain), block, threads, "tests"):
            for name, tally in tallies.items():
                tally.take(centres, found[name])
        if division.is_partial:
            return {}
        return {name: tally.finish(smallest_p(running[name].weights), threads) for name, tally in tallies.items()}

    # A unique part may need its damped weights too.
    stored = design.pairs * (2 if noisy else 1) * 3 // 2 + (len(brain) if correction.keeps_draws else 0)
    outcomes = {name: Outcome.void(len(brain), reason) for name in tests if (reason := withheld(*tests[name]))}
    valid = [name for name in tests if name not in outcomes]
    for batch in blocks(len(valid), MEMORY_BYTES // (4 * draws * stored)):
        outcomes |= one_pass(valid[batch])
    return with_lone_unique(together(outcomes) if correction == TABLE else outcomes, design)


class _Block(NamedTuple):
    rdms: Array  # (centres, pairs), standardised.
    noise: Array  # Of a distance between runs, its noise RDMs,
    levels: Array  # and the (2, centres) means of both.

    def at(self, centres: Array) -> "_Block":
        return _Block(self.rdms[centres], self.noise[centres], self.levels[:, centres])


class _Test:
    """One test's draws. `noise` is the map's mean noise RDM, where that is known."""

    def __init__(self, design: Design, model: str, part: str, draws: int, seed: int, noise: Array | None) -> None:
        self.flips = None if is_shuffled(design, part) else flips_of(design, model, part, draws, seed)
        self.weights = self.flips.weights if self.flips else null_weights(design, model, part, draws, seed)
        self._noise, self._studentiser = noise, None if noise is None else Studentiser(self.weights, noise)

    @cached_property
    def _damped_studentiser(self) -> Studentiser | None:
        return Studentiser(self.flips.damped, self._noise) if self.flips and self._noise is not None else None

    def z(self, block: _Block) -> Array:
        """Return the (centres, draws) standardised statistics."""
        statistics = block.rdms @ self.weights.T
        if not self.flips:
            return _standardised(statistics, self._studentiser, block)
        fixed, centres = (block.rdms @ self.flips.fixed)[:, None], self.flips.dominated(block.rdms)
        is_negative = statistics <= -fixed
        # Where the other models dominate, the part that no flip changes is mostly their noise, of either sign.
        is_negative[centres] = statistics[centres] <= -fixed[centres] * self.flips.fixed_signs
        z = _standardised(statistics, self._studentiser, block)
        if len(centres):
            some = block.at(centres)
            z[centres] = _standardised(some.rdms @ self.flips.damped.T, self._damped_studentiser, some)
        # Neither the data nor a draw is evidence for the model unless its semipartial correlation is positive.
        return np.minimum(z, 0, out=z, where=is_negative)


def _standardised(statistics: Array, studentiser: Studentiser | None, block: _Block) -> Array:
    if studentiser:
        statistics /= studentiser.scales(block.noise, block.levels)
    return standardised(statistics)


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
    """Give a lone model the test of its total as that of its unique part."""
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
