"""Small simulated maps with a known truth, for calibrating the tests of a model's contribution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial.distance import pdist

from voxlens.rsa.design import Design
from voxlens.rsa.inference import infer
from voxlens.rsa.patterns import BETWEEN_RUNS, Patterns
from voxlens.rsa.searchlight import Rows, Searchlight
from voxlens.rsa.standardise import standardise
from voxlens.stats.correction import Correction, Outcome
from voxlens.types import Array

STIMULI = 72
MASK = np.ones((5, 5, 5), bool)
DRAWS = 200
Test = Callable[[Rows, Design, str, Correction, int], Outcome]


@dataclass(frozen=True)
class Scenario:
    rival: float = 0  # Each rival's gain on unit-length features, against noise of one in a stimulus's mean.
    target: float = 0
    rivals: int = 1
    smoothing: float = 0  # Of the noise, in voxels.
    runs: str = "same"  # All stimuli in every run; `split` between four runs; or each in two `random` runs of 40.
    response: str = "linear"  # Or `rectified`, or with `unequal` weights on the rival's features.
    distance: str = "correlation"
    rank: bool = False
    correction: str = "max"
    test: str = "unique"


def unit_rows(features: Array) -> Array:
    centred = features - features.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def correlated_models(count: int, rng: np.random.Generator, width: int = 100) -> list[Array]:
    """Return models that share six categories and some detail, each with a falling spectrum."""
    falloff = 1 / np.arange(1, width + 1)
    common = 0.6 * np.repeat(rng.normal(size=(6, width)), STIMULI // 6, axis=0) + rng.normal(size=(STIMULI, width))
    latent = [np.hstack([common * falloff, 0.9 * rng.normal(size=common.shape) * falloff]) for _ in range(count)]
    return [unit_rows(own @ rng.normal(size=(2 * width, 4 * width))) for own in latent]


def _trials(scenario: Scenario, rng: np.random.Generator) -> tuple[Array, Array]:
    stimuli, repeats = np.arange(STIMULI), 4 if scenario.distance in BETWEEN_RUNS else 1
    if scenario.runs == "random":
        first, second = (rng.permutation(STIMULI) % 20 for _ in range(2))
        return np.tile(stimuli, 2), np.append(first, 20 + second)
    sets = stimuli * 4 // STIMULI * (scenario.runs == "split")
    return np.tile(stimuli, repeats), np.concatenate([4 * repeat + sets for repeat in range(repeats)])


def default_test(brain: Rows, design: Design, name: str, correction: Correction, seed: int) -> Outcome:
    return infer(brain, design, DRAWS, correction, seed, threads=1, only=[name])[name]


def usual_test(brain: Rows, design: Design, name: str, correction: Correction, seed: int) -> Outcome:
    """Shuffle all stimuli of the model or, for its unique part, of its residual after the others."""
    model, _, part = name.rpartition("_")
    weights = textbook_semipartial(design, model) if part == "unique" else design.regressor(design.models[model])
    rdms = standardise(brain[:], design.rank)[0]
    return default_test(rdms, Design({model: weights}), f"{model}_total", correction, seed)


def textbook_semipartial(design: Design, model: str) -> Array:
    """Return a model's residual after the others, of unit length."""
    others = np.column_stack([design.regressor(rdm) for name, rdm in design.models.items() if name != model])
    target = design.regressor(design.models[model])
    residual = target - others @ np.linalg.lstsq(others, target)[0]
    return residual / np.linalg.norm(residual)


def one_map(scenario: Scenario, models: list[Array], rng: np.random.Generator, test: Test) -> Outcome:
    """Simulate voxels, and test the first model, whose rivals are the others."""
    voxels, signal = MASK.size, np.zeros((STIMULI, MASK.size))
    for features, gain in zip(models, [scenario.target, *[scenario.rival] * scenario.rivals]):
        weights = rng.normal(size=(features.shape[1], voxels))
        if scenario.response == "unequal":
            scales = rng.lognormal(0, 1.5, (len(weights), 1))
            weights *= scales / np.sqrt(np.mean(scales**2))
        drive = features @ weights
        signal += gain * (2 * np.maximum(drive, 0) if scenario.response == "rectified" else drive)
    stimulus, run = _trials(scenario, rng)
    noise = ndimage.gaussian_filter(
        rng.normal(size=(len(run), *MASK.shape)), (0, *[scenario.smoothing] * 3), mode="wrap"
    )
    responses = signal[stimulus] + noise.reshape(len(run), -1) / noise.std() * np.sqrt(len(run) / STIMULI)
    if scenario.runs != "same":
        responses += 0.5 * rng.normal(size=(run.max() + 1, voxels))[run]

    trials = pd.DataFrame({"run": run, "stimulus": [f"{number:02}" for number in stimulus]})
    patterns = Patterns.of(responses.astype(np.float32), trials)
    rdms = {f"model{number}": pdist(features, "correlation") for number, features in enumerate(models)}
    design, brain = (
        Design(rdms, patterns.runs, scenario.rank),
        Searchlight.over(patterns, MASK, None, scenario.distance),
    )
    return test(
        brain, design, f"model0_{scenario.test}", Correction(scenario.correction, MASK), int(rng.integers(2**31))
    )


def outcomes(
    scenario: Scenario, maps: int, seed: int = 0, given: list[Array] | None = None, test: Test = default_test
) -> list[Outcome]:
    """Test many maps. Unless models are given, new ones are drawn every ten maps."""
    rng, found = np.random.default_rng(seed), []
    for number in range(maps):
        if number % 10 == 0:
            models = given or correlated_models(1 + scenario.rivals, rng)
        found.append(one_map(scenario, models, rng, test))
    return found


def rejections(found: list[Outcome]) -> tuple[float, float]:
    """Return the share of centres with p ≤ .05, and of maps with any family-wise p ≤ .05, where p is given."""
    found = [one for one in found if not one.withheld]
    return float(np.mean([one.p <= 0.05 for one in found])), float(np.mean([one.pfwe.min() <= 0.05 for one in found]))
