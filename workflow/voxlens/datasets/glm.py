"""The general linear model of one run: what it can estimate, and its fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from voxlens.datasets.bids_layout import Run
from voxlens.datasets.confounds import Confounds
from voxlens.datasets.design_matrix import (
    MOST_INFLATION,
    SINGULAR,
    drifts,
    event_responses,
    inflation,
    inflation_limit,
    lone_sizes,
    span,
)
from voxlens.datasets.separate import separate_axes, separate_betas
from voxlens.errors import InputError, Problems
from voxlens.types import Array

PERCENT, OWN_UNITS = "percent signal change", "the data's own units"
_FITTED_AT_ONCE = 20_000  # Voxels.


@dataclass(frozen=True, eq=False)
class RunModel:
    run: Run
    trials: pd.DataFrame
    wanted: Array  # (scans, trials)
    sizes: Array  # The norm of one whole event of each trial.
    fixed: Array  # (scans, regressors): the ignored conditions and the drifts.
    confounds: Confounds
    separate: bool = False  # Is each trial fitted by itself, beside the sum of the others?

    @classmethod
    def of(
        cls,
        run: Run,
        times: Array,
        events: pd.DataFrame,
        trials: pd.DataFrame,
        confounds: Confounds,
        hrf: str,
        high_pass: float,
        separate: bool = False,
    ) -> "RunModel":
        repetition, durations = times[1] - times[0], events["duration"].to_numpy(float)
        responses = event_responses(times, events["onset"].to_numpy(float), durations, hrf)
        regressors = pd.DataFrame(responses.T, events.index).groupby(events["regressor"]).sum()
        sizes = pd.Series(lone_sizes(durations, repetition, hrf), events.index).groupby(events["regressor"]).max()
        fixed = np.hstack([regressors.drop(trials.index).T, _drifts(confounds, repetition, high_pass)])
        wanted = regressors.loc[trials.index].to_numpy().T
        return cls(run, trials, wanted, sizes[trials.index].to_numpy(), fixed, confounds, separate)

    @cached_property
    def inflation_by_events(self) -> Array:
        return self.inflation_beside(span(self.fixed))

    def inflation_beside(self, nuisance: Array) -> Array:
        if not self.separate:
            return inflation(self.wanted, self.sizes, nuisance)
        return self.sizes / np.linalg.norm(separate_axes(self.wanted, nuisance)[1], axis=0).clip(min=1e-12)

    @property
    def _in_one_fit(self) -> Array:
        """Return the regressors of trials that one fit holds."""
        return np.column_stack([self.wanted[:, 0], self.wanted.sum(axis=1)]) if self.separate else self.wanted

    @property
    def _leaves_residuals(self) -> bool:
        return span(self._in_one_fit, self.fixed, self.confounds.values).shape[1] < len(self.wanted)

    @cached_property
    def nuisance(self) -> Array:
        """Return an orthonormal basis of all but the trials' regressors."""
        return span(self.fixed, self.confounds.values)

    def with_expansion(self, kept: Array) -> "RunModel | None":
        """Add the further motion regressors, unless the run has too few scans to estimate its trials then."""
        wider = replace(self, confounds=self.confounds.with_expansion())
        before, after = (model.inflation_beside(model.nuisance)[kept] for model in (self, wider))
        is_singular = not wider._leaves_residuals or (after > SINGULAR).any()
        return None if is_singular or (after > MOST_INFLATION * before).sum() > len(after) / 2 else wider

    def plain_estimator(self, kept: Array) -> Array:
        """Return the (kept trials, scans) weights that give least-squares betas with no measured confound."""
        nuisance = span(self.fixed, np.arange(len(self.wanted))[:, None] == np.flatnonzero(~self.confounds.steady))
        if self.separate:
            own = separate_axes(self.wanted, nuisance)[1][:, kept]
            return (own / np.square(own).sum(axis=0)).T
        others = span(self.wanted[:, ~kept], nuisance)
        return np.linalg.pinv(self.wanted[:, kept] - others @ (others.T @ self.wanted[:, kept]))

    def check(self) -> None:
        """Refuse a model that cannot be fitted, and blame the part that is too large."""
        scans, confounds = len(self.wanted), self.confounds.values
        recorded = np.linalg.norm(self.wanted, axis=0) > self.sizes / 2  # Not cut off by the run's end.
        if (
            span(self._in_one_fit, self.fixed).shape[1] >= scans
            or (self.inflation_by_events[recorded] > SINGULAR).any()
        ):
            raise InputError(
                f"{self.run.events} has events that the {scans} scans cannot tell apart, from each other or from "
                "drifts. Merge or remove them, or lower `high_pass`."
            )
        if not self._leaves_residuals:
            raise InputError(
                f"{self.run.confounds} gives {confounds.shape[1]} confounds for {scans} scans, "
                "which leaves too few to estimate the events. Choose fewer `confounds`."
            )

    def fit(self, bold: Array, kept: Array) -> tuple[Array, str]:
        """Turn (scans, voxels) into the kept trials' (trials, voxels) betas, and name their unit."""
        usable = holds_signal(bold)
        steady = self.confounds.steady[:, None] & usable
        means = np.sum(bold, axis=0, dtype=float, where=steady) / self.confounds.steady.sum()
        spreads = np.sqrt(np.sum(np.square(bold - means.astype(np.float32)), axis=0, where=steady) / len(bold))
        if has_baseline := means.sum() > 2 * spreads.sum():
            usable &= means > spreads  # At the brain's edge, a mean near zero would make any percentage.
        betas, columns = np.full((kept.sum(), bold.shape[1]), np.nan, np.float32), np.flatnonzero(usable)
        for start in range(0, len(columns), _FITTED_AT_ONCE):
            voxels = columns[start : start + _FITTED_AT_ONCE]
            scale = 100 / means[voxels] if has_baseline else 1
            betas[:, voxels] = self._betas((bold[:, voxels] - means[voxels]) * scale, kept)
        return betas, PERCENT if has_baseline else OWN_UNITS

    def _betas(self, bold: Array, kept: Array) -> Array:
        if self.separate:
            return separate_betas(bold, self.wanted, self.nuisance)[kept]
        from nilearn.glm.first_level import run_glm

        matrix = np.hstack([self.wanted[:, kept], span(self.wanted[:, ~kept], self.fixed, self.confounds.values)])
        betas, (labels, fits) = np.empty((kept.sum(), bold.shape[1])), run_glm(bold, matrix, noise_model="ar1")
        for label, fit in fits.items():
            betas[:, labels == label] = fit.theta[: len(betas)]
        return betas

    def residuals(self, bold: Array) -> Array:
        basis = span(self._in_one_fit, self.fixed, self.confounds.values)
        return bold - basis @ (basis.T @ bold)


def _drifts(confounds: Confounds, repetition: float, high_pass: float) -> Array:
    """Take one set of cosines. fMRIPrep's skip the non-steady scans, so beside ours they would remove twice as much."""
    scans, theirs = len(confounds.steady), confounds.cosines.shape[1]
    called_for = int(2 * confounds.steady.sum() * repetition * high_pass)
    if theirs and theirs >= called_for - 1:  # At the same cut-off, fMRIPrep may have one fewer.
        return np.column_stack([np.ones(scans), confounds.cosines])
    return drifts(scans, repetition, high_pass)


def holds_signal(bold: Array) -> Array:
    return np.isfinite(bold).all(axis=0) & (bold != bold[0]).any(axis=0)


def estimable(models: Sequence[RunModel]) -> list[Array]:
    """Mark the trials of each of a subject's runs whose betas are worth having."""
    problems = Problems()
    for model in models:
        with problems.noting():
            model.check()
    problems.raise_all()
    limit = min(inflation_limit(np.concatenate([model.inflation_by_events for model in models])), SINGULAR)
    kept = [model.inflation_beside(model.nuisance) <= limit for model in models]
    if np.concatenate(kept).mean() < 0.5:
        worst = min(zip(models, kept), key=lambda pair: pair[1].mean())[0]
        if (worst.inflation_by_events > limit).mean() > 0.5:
            raise InputError(f"{worst.run.events} has events whose responses the scans miss. Check their onsets.")
        raise InputError(
            f"The confounds of {worst.run.confounds} explain most of the events' time courses, "
            "so their betas would be noise. Choose fewer `confounds`."
        )
    return kept
