"""Head motion: the six realignment parameters, the terms derived from them, and framewise displacement."""

from dataclasses import dataclass

import numpy as np

from voxlens.types import Array

PARAMETERS = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
DISPLACEMENT = "framewise_displacement"
HEAD_RADIUS = 50  # Millimetres, by which radians become a displacement.
DISPLACEMENT_LIMIT = 0.5  # Millimetres. A scan above it counts as moved.


def expanded(*columns: str) -> list[str]:
    """Name columns, their derivatives and the squares of both, as fMRIPrep does."""
    return [f"{name}{term}" for name in columns for term in ("", "_derivative1", "_power2", "_derivative1_power2")]


# A movement in any direction disturbs the magnetisation, which takes until the next scan to recover.
SPIN_HISTORY = [DISPLACEMENT, f"{DISPLACEMENT}_lag1"]
EXPANSION = [name for name in expanded(*PARAMETERS) if name not in PARAMETERS] + SPIN_HISTORY


def lagged(values: Array) -> Array:
    """Give each scan the values of the one before. The first scan has none."""
    return np.insert(values[:-1], 0, np.nan, axis=0)


def derivative(values: Array) -> Array:
    return values - lagged(values)


def framewise_displacement(parameters: Array) -> Array:
    """Turn (scans, 6) translations in mm and rotations in radians into mm for each scan (Power et al. 2012)."""
    return np.abs(derivative(parameters)) @ np.repeat([1, HEAD_RADIUS], 3)


@dataclass(frozen=True)
class RunMotion:
    run: str
    mean: float  # Of the framewise displacement, in millimetres.
    largest: float
    moved: float  # The share of its scans above `DISPLACEMENT_LIMIT`.
    needs_expansion: bool  # Did `confounds: auto` find that the subject's motion differs between conditions?
    has_expansion: bool  # A short run may have no room for it.

    @classmethod
    def of(cls, run: str, displacement: Array, needs_expansion: bool, has_expansion: bool) -> "RunMotion":
        mean, largest, moved = displacement.mean(), displacement.max(), np.mean(displacement > DISPLACEMENT_LIMIT)
        return cls(run, float(mean), float(largest), float(moved), needs_expansion, has_expansion)
