"""Null draws as weights over stimulus pairs: a draw's statistic is its dot product with a brain RDM.

Weights are float32 (draws, pairs), with the data as they are in the first row. Where there are fewer
distinct draws than asked for, each comes once.
"""

import numpy as np

from voxlens.rsa.design import Design
from voxlens.rsa.flips import Flips
from voxlens.rsa.semipartial import Semipartial
from voxlens.rsa.shuffles import shuffled_weights
from voxlens.seeds import derive_seed
from voxlens.types import Array


def tests_of(design: Design) -> dict[str, tuple[str, str]]:
    """Name the tests, each with its model and part. A lone model's unique part is its total, and needs no other."""
    parts = ["total", "unique"] if len(design.models) > 1 else ["total"]
    return {f"{model}_{part}": (model, part) for model in design.models for part in parts}


def null_weights(design: Design, model: str, part: str, draws: int, seed: int = 0) -> Array:
    """Return a test's draws."""
    if is_shuffled(design, part):
        return shuffled_weights(design, model, draws, np.random.default_rng(derive_seed(seed, model, part)))
    return flips_of(design, model, part, draws, seed).weights


def is_shuffled(design: Design, part: str) -> bool:
    """Only a total can be tested by shuffles, and only where enough stimuli share their runs."""
    return part == "total" and design.can_shuffle


def effect_weights(design: Design, model: str, part: str) -> Array:
    """Return the weights, of unit length, whose product with a standardised brain RDM is `r` or `partial`."""
    if is_shuffled(design, part):
        return null_weights(design, model, part, draws=1)[0]
    return Semipartial.of(design, model, alone=part == "total").weights.astype(np.float32)


def flips_of(design: Design, model: str, part: str, draws: int, seed: int = 0) -> Flips:
    rng = np.random.default_rng(derive_seed(seed, model, part))
    return Flips(Semipartial.of(design, model, alone=part == "total"), design.contrasts, draws, rng)
