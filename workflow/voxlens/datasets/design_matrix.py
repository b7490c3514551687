"""A run's regressors, and how well it can estimate them.

The check of inputs needs both for every run, so they are in closed form here. nilearn's take far longer to build, and
their impulse has a size that depends on the repetition time.
"""

import numpy as np
from scipy.linalg import orth
from scipy.special import gammainc

from voxlens.types import Array

# The delays of peak and undershoot, their dispersion, and the undershoot's weight.
_SHAPES = {"glover": (6, 12, 0.9, 0.48), "spm": (6, 16, 1, 0.167)}
RESPONSE_SECONDS = 32
IMPULSE_SECONDS = 0.01  # Durations up to this stand for an impulse, which counts as one second of stimulation.
SINGULAR = 1e4  # An inflation that only an exact dependence reaches.
MOST_INFLATION = 5  # A beta this many times noisier than it should be is left out.


def event_responses(times: Array, onsets: Array, durations: Array, hrf: str) -> Array:
    """Return each event's haemodynamic response, (scans, events). That to a lasting stimulus settles at 1."""
    peak, undershoot, dispersion, weight = _SHAPES[hrf]

    def step(delays: Array | float) -> Array:
        scaled = np.clip(delays, 0, RESPONSE_SECONDS) / dispersion
        return gammainc(peak / dispersion, scaled) - weight * gammainc(undershoot / dispersion, scaled)

    delays, lengths = times[:, None] - onsets, np.maximum(durations, IMPULSE_SECONDS)
    heights = np.where(durations <= IMPULSE_SECONDS, 1 / IMPULSE_SECONDS, 1)
    return heights * (step(delays) - step(delays - lengths)) / step(RESPONSE_SECONDS)


def lone_sizes(durations: Array, repetition: float, hrf: str) -> Array:
    """Return the norm that each event's regressor would have if the scans held all of its response."""
    lengths, which = np.unique(durations, return_inverse=True)
    times = np.arange(0, min(lengths[-1], 600) + RESPONSE_SECONDS, spacing := 0.5)
    whole = event_responses(times, np.zeros(len(lengths)), lengths, hrf)
    return np.linalg.norm(whole, axis=0)[which] * np.sqrt(spacing / repetition)


def drifts(scans: int, repetition: float, high_pass: float) -> Array:
    """Return a constant and the cosines slower than a cut-off in Hz, (scans, regressors)."""
    count = min(int(2 * scans * repetition * high_pass), scans - 1)
    return np.cos(np.pi * np.outer(np.arange(scans) + 0.5, np.arange(count + 1)) / scans)


def span(*parts: Array) -> Array:
    """Return an orthonormal basis of regressors, whatever their units and however many repeat each other."""
    columns = np.column_stack(parts)
    norms = np.linalg.norm(columns, axis=0)
    return orth(columns[:, norms > 1e-12] / norms[norms > 1e-12], rcond=1e-8)


def inflation(wanted: Array, sizes: Array, others: Array) -> Array:
    """Return how many times noisier each beta is than that of one whole event alone, beside the `others`' span."""
    remainder = (wanted - others @ (others.T @ wanted)) / sizes
    values, vectors = np.linalg.eigh(remainder.T @ remainder)
    return np.sqrt(vectors**2 @ (1 / values.clip(min=1e-14)))


def inflation_limit(inflations: Array) -> float:
    """All the betas of a rapid design are noisy, so the limit follows a subject's usual one."""
    return MOST_INFLATION * max(float(np.quantile(inflations, 0.5, method="lower")), 1)
