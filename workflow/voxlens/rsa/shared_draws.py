"""Null draws over the stimuli that a whole group shares.

People who saw the same stimuli share a geometry, so a model that fits it by luck fits in all of them. Only draws that
are the same for everyone show how large that luck can be.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from voxlens import limits
from voxlens.files.matrices import pair_positions
from voxlens.rsa.design import Design
from voxlens.rsa.draws import flips_of, null_weights
from voxlens.rsa.person import Person
from voxlens.types import Array

LEAST_SEEN_PAIRS = 0.4  # The share of the pairs of all stimuli that somebody must have seen.


@dataclass(frozen=True, eq=False)
class SharedDesign:
    """The models on all the stimuli that anybody saw."""

    design: Design
    people: Sequence[Person]
    columns: list[Array] | None  # Where each person's pairs lie among the group's; None if all have one design.

    @classmethod
    def of(cls, people: Sequence[Person], draws: int) -> "SharedDesign | None":
        """Return None if people have too few stimuli in common, or disagree on what the models say about them."""
        first = people[0]
        if all(other.has_design_of(first) for other in people[1:]):
            return cls(first.design, people, None)
        stimuli = sorted({name.casefold() for person in people for name in person.stimuli})
        pairs = len(stimuli) * (len(stimuli) - 1) // 2
        if len(stimuli) > limits.RSA_STIMULI or draws * pairs > limits.DRAW_WEIGHTS:
            return None
        columns = [_columns(person.stimuli, stimuli) for person in people]
        models = {}
        for name in first.design.models:
            model = np.full(pairs, np.nan)
            versions = [(seen, person.design.models[name]) for person, seen in zip(people, columns)]
            for seen, values in versions:
                model[seen] = values
            agree = all(np.allclose(model[seen], values) for seen, values in versions)
            if not agree or np.isfinite(model).mean() < LEAST_SEEN_PAIRS:
                return None
            models[name] = np.nan_to_num(model, nan=np.nanmean(model))
        return cls(Design(models, rank=first.design.rank), people, columns)


def _columns(seen: Sequence[str], stimuli: list[str]) -> Array:
    return pair_positions(np.searchsorted(stimuli, [name.casefold() for name in seen]), len(stimuli))


class SharedDraws:
    """One test's draws, and the means to apply them to each person's RDMs."""

    def __init__(self, shared: SharedDesign, model: str, part: str, draws: int, seed: int = 0) -> None:
        design, self.columns = shared.design, shared.columns
        if self.columns and part == "total" and not all(person.design.can_shuffle for person in shared.people):
            self.weights = flips_of(design, model, part, draws, seed).weights
        else:
            self.weights = null_weights(design, model, part, draws, seed)
        if part == "total":  # Flips leave out a part of the effect that is fixed in one brain, but not in new stimuli.
            self.weights /= np.linalg.norm(self.weights[0]) or 1
        self._known = [_known(person.design, model, part) for person in shared.people] if self.columns else []

    def lift(self, person: int, rows: Array) -> Array:
        """Bring a person's (centres, pairs) rows to the group's pairs, on the scale of that person's own test."""
        if self.columns is None:
            return rows
        known, pairs = self._known[person], self.weights.shape[1]
        lifted = np.zeros((len(rows), pairs), np.float32)
        lifted[:, self.columns[person]] = (rows - rows @ known @ known.T) * np.float32(np.sqrt(pairs / rows.shape[1]))
        return lifted


def _known(design: Design, model: str, part: str) -> Array:
    """Span what a person's own test ignores, their runs and the other models. Those only widen the group's null."""
    rdms = [rdm for name, rdm in design.models.items() if name != model and part == "unique"]
    rdms += [] if design.nuisance is None or np.ptp(design.nuisance) < 1e-9 else [design.nuisance]
    return orth(np.column_stack([np.ones(design.pairs), *map(design.regressor, rdms)])).astype(np.float32)
