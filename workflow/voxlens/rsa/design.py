"""The models of one analysis, and what the runs add to them."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import helmert, null_space
from scipy.spatial.distance import num_obs_y, squareform

from voxlens import limits
from voxlens.errors import InputError
from voxlens.rsa.membership import Membership
from voxlens.types import Array

MIN_STIMULI = 4


class Design:
    """Model RDMs as vectors of pairs, with the nuisance that arises when runs hold different stimuli.

    `runs` is (stimuli, runs), the share of each stimulus's trials in each run.
    """

    def __init__(self, models: Mapping[str, Array], runs: Array | None = None, rank: bool = False) -> None:
        self.rank = rank
        self.models = {name: np.asarray(rdm, float) for name, rdm in models.items()}
        first = next(iter(self.models.values()))
        self.pairs, self.stimuli = len(first), num_obs_y(first) if len(first) else 1
        if self.stimuli < MIN_STIMULI:
            raise InputError(f"Comparing RDMs needs {MIN_STIMULI} stimuli or more, and there are {self.stimuli}.")
        self.runs = np.ones((self.stimuli, 1)) if runs is None else runs
        self.membership = Membership(self.runs)
        self.blocks, self.nuisance = self.membership.blocks, self.membership.rdm
        self.can_shuffle = self.membership.can_shuffle
        self.rivals_from_runs: list[Array] = []
        self.contrasts = helmert(self.stimuli).T  # (stimuli, directions): the space in which models are tested.
        if self.nuisance is not None:
            self._account_for_runs(self.nuisance)
        for name, rdm in self.models.items():
            self._refuse_empty(name, rdm)

    def _account_for_runs(self, nuisance: Array) -> None:
        within = null_space(np.column_stack([np.ones(self.stimuli), self.runs]).T, rcond=1e-9)
        if 2 * within.shape[1] >= self.stimuli:
            self.contrasts = within  # No run offset reaches these directions.
        elif np.ptp(nuisance) > 1e-9:
            self.rivals_from_runs = [nuisance]
        else:
            raise InputError("Every stimulus has runs of its own, so the runs fully explain any model.")

    def _refuse_empty(self, name: str, rdm: Array) -> None:
        if not np.isfinite(rdm).all():
            raise InputError(f"Model '{name}' has NaN or infinite dissimilarities. Check its features.")
        if np.ptp(rdm) <= 1e-9 * np.abs(rdm).max():
            raise InputError(f"Model '{name}' gives every pair of stimuli the same dissimilarity. Remove it.")
        if self.nuisance is None:
            return
        kernel = gower(rdm - rdm.min())
        left = np.linalg.norm(self.contrasts.T @ kernel @ self.contrasts) / np.linalg.norm(kernel)
        if left < 1e-6 or abs(np.corrcoef(rdm, self.nuisance)[0, 1]) > 1 - 1e-9:
            raise InputError(
                f"The runs fully explain model '{name}': it separates only stimuli that were measured in different "
                "runs, so its effect cannot be told from run offsets. Remove it."
            )

    def regressor(self, rdm: Array) -> Array:
        """Return an RDM as the regression sees it: ranked if asked, centred and of unit length."""
        if self.rank:
            from scipy.stats import rankdata

            rdm = rankdata(rdm)
        return (rdm - rdm.mean()) / np.linalg.norm(rdm - rdm.mean())


def refuse_too_many(stimuli: int, draws: int, subject: str) -> None:
    limits.refuse_above(limits.RSA_STIMULI, stimuli, subject, "stimuli", "Analyse a subset.")
    weights = draws * stimuli * (stimuli - 1) // 2
    limits.refuse_above(limits.DRAW_WEIGHTS, weights, subject, "draws × stimulus pairs", "Lower `draws`.")


def gower(rdm: Array) -> Array:
    """Return the centred inner products behind a vector of squared distances, (stimuli, stimuli)."""
    square = -0.5 * squareform(rdm, checks=False)
    square -= square.mean(axis=0)
    return square - square.mean(axis=1, keepdims=True)
