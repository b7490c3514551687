"""Smooth noise on surfaces, and how often a corrected map finds a model in it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from voxlens.rsa.design import Design
from voxlens.rsa.inference import infer
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.searchlight import Searchlight
from voxlens.spaces import fsaverage
from voxlens.spaces.grayordinates import Grayordinates
from voxlens.spaces.hemispheres import GIFTI
from voxlens.spaces.mesh import Mesh
from voxlens.spaces.surface import Surface
from voxlens.stats.correction import Correction
from voxlens.types import Array

STIMULI, RUNS, FWHM = 24, 2, 6


@cache
def template() -> Surface:
    hemispheres = fsaverage.midthickness()
    cortex = ~fsaverage.medial_wall(hemispheres)
    return Surface(cortex, Grayordinates((fsaverage.VERTICES,) * 2), cortex, GIFTI, Mesh.joined(hemispheres))


@cache
def patches() -> Surface:
    """Return both occipital poles of fsaverage5."""
    return template().subset(template().mesh.points[template().mask, 1] < -90)


def smooth_noise(space: Surface, rows: int, rng: np.random.Generator) -> Array:
    noise = rng.standard_normal((rows, space.size), np.float32)
    space.smooth(noise, np.ones(space.size, bool), FWHM)
    return noise / noise.std()


def rates(
    space: Surface,
    maps: int,
    corrections: Sequence[str],
    draws: int = 200,
    signal: float = 0,
    seed: int = 0,
    noise: Callable[[Surface, int, np.random.Generator], Array] = smooth_noise,
) -> dict[str, float]:
    """Return the share of maps with any corrected p ≤ .05. Any `signal` lies in one disc, and must be found there."""
    rng, members, found = np.random.default_rng(seed), space.searchlights(), []
    trials = pd.DataFrame(
        {"run": np.arange(STIMULI * RUNS) // STIMULI, "stimulus": np.arange(STIMULI * RUNS) % STIMULI}
    )
    for _ in range(maps):
        features, responses = rng.normal(size=(STIMULI, 5)), noise(space, len(trials), rng)
        disc = members[rng.integers(space.size)]
        disc = disc[disc >= 0] if signal else np.arange(space.size)
        responses[:, disc] += signal * np.tile(features, (RUNS, 1)) @ rng.normal(size=(5, len(disc))) / np.sqrt(5)
        patterns = Patterns.of(responses, trials.assign(stimulus=trials["stimulus"].map("{:02}".format)))
        rdms, design = (
            Searchlight(patterns, members).keep(),
            Design({"a": pdist(features, "sqeuclidean")}, patterns.runs),
        )
        tests = (
            infer(rdms, design, draws, Correction(method, space), int(rng.integers(2**31)), threads=1, only=["a_total"])
            for method in corrections
        )
        found.append([np.nanmin(test["a_total"].pfwe[disc]) <= 0.05 for test in tests])
    return dict(zip(corrections, np.mean(found, axis=0).tolist()))
