"""Least-squares-separate betas: their speed beside a loop of nilearn fits, and their accuracy in real noise."""

import numpy as np
import pandas as pd
from nilearn.glm.first_level import run_glm

import real_noise
from harness import show, timed
from voxlens.datasets.design_matrix import drifts, event_responses, span
from voxlens.datasets.separate import separate_betas
from voxlens.types import Array, Facts


def design(scans: int, repetition: float, spacing: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the regressors of events of one second, whose gaps vary by up to half the spacing, and the drifts."""
    onsets = np.cumsum(rng.uniform(0.5, 1.5, scans * 4) * spacing)
    onsets = onsets[onsets < scans * repetition - 15]
    wanted = event_responses(repetition * np.arange(scans), onsets, np.ones(len(onsets)), "glover")
    return wanted, span(drifts(scans, repetition, 1 / 128))


def nilearn_betas(bold: Array, wanted: Array, nuisance: Array) -> Array:
    betas = np.empty((wanted.shape[1], bold.shape[1]))
    labels, fits = run_glm(bold, np.hstack([wanted, nuisance]), noise_model="ar1")
    for label, fit in fits.items():
        betas[:, labels == label] = fit.theta[: len(betas)]
    return betas


def nilearn_loop(bold: Array, wanted: Array, nuisance: Array) -> Array:
    pairs = (np.column_stack([own, wanted.sum(axis=1) - own]) for own in wanted.T)
    return np.array([nilearn_betas(bold, pair, nuisance)[0] for pair in pairs])


def speed() -> None:
    rng, runs = np.random.default_rng(0), real_noise.haxby()[1]
    bold = np.hstack([np.vstack(runs[rng.permutation(len(runs))[:2]]) for _ in range(10)]).astype(float)
    wanted, nuisance = design(len(bold), real_noise.REPETITION, 5.5, rng)
    wanted = wanted[:, :100]
    (seconds, ours), (peer, theirs) = (
        timed(lambda fit=fit: fit(bold, wanted, nuisance)) for fit in (separate_betas, nilearn_loop)
    )
    row = {
        "voxlens, s": seconds,
        "nilearn, s": peer,
        "Ratio": peer / seconds,
        "Largest difference": np.abs(ours - theirs).max(),
    }
    show(f"{wanted.shape[1]} trials, {len(bold)} real scans, {bold.shape[1]:,} voxels", [row])


def recovered(spacing: float, spread: float, rng: np.random.Generator) -> Facts:
    """Plant trials whose amplitudes vary by `spread`, in percent signal change at their peak, in each real run."""
    scores = []
    for noise in real_noise.haxby()[1]:
        wanted, nuisance = design(len(noise), real_noise.REPETITION, spacing, rng)
        planted = rng.normal(1, spread, (wanted.shape[1], noise.shape[1])) / wanted.max()
        bold = np.roll(noise, rng.integers(len(noise)), axis=0) + wanted @ planted
        estimates = {"trial": nilearn_betas(bold, wanted, nuisance), "lss": separate_betas(bold, wanted, nuisance)}
        scores.append(
            {name: pd.DataFrame(each).corrwith(pd.DataFrame(planted)).mean() for name, each in estimates.items()}
        )
    return {"Spacing, s": spacing, "Spread, %": spread} | pd.DataFrame(scores).mean().to_dict()


if __name__ == "__main__":
    speed()
    rng = np.random.default_rng(0)
    rows = [recovered(spacing, spread, rng) for spread in (0.5, 3.0) for spacing in (3.0, 4.0, 6.0, 12.0)]
    show("Correlation of estimated and planted amplitudes, in real noise", rows)
