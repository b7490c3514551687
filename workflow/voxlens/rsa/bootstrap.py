"""Models' similarities with one region's RDMs, and their uncertainty over both people and stimuli."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import num_obs_y, squareform

from voxlens.rsa.similarity import Measure
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Columns are the models, then the ceiling's lower bound."""

    observed: Array  # (people, columns)
    upper: Array  # (people,)
    pseudovalues: Array  # Like `observed`, but with a spread that shows the error of each mean.
    resampled: Array  # (draws, people, columns), over stimuli that were drawn with replacement.
    stimuli: int

    @classmethod
    def of(cls, brains: Array, models: Array, measure: Measure, draws: int, seed: int) -> "Evaluation":
        """Take (people, pairs) RDMs, and (people or 1, models, pairs) ones."""
        observed, prepared, people = _similarities(brains, models, measure), measure.prepare(brains), len(brains)
        upper = measure.upper_ceiling(prepared) if people > 1 else np.full(1, np.nan)
        pseudovalues = observed.copy()
        if draws and people > 2:  # Each person is in all others' ceilings, which the jackknife allows for.
            without = [measure.lower_ceiling(np.delete(prepared, person, 0)).mean() for person in range(people)]
            pseudovalues[:, -1] = observed[:, -1].sum() - (people - 1) * np.array(without)

        stimuli, rng = num_obs_y(brains[0]), np.random.default_rng(seed)
        pair_of, (first, second) = squareform(np.arange(brains.shape[1]) + 1) - 1, np.triu_indices(stimuli, 1)
        resampled = np.full((draws, *observed.shape), np.nan)
        for draw in range(draws):
            chosen = np.sort(rng.integers(stimuli, size=stimuli))
            if len(np.unique(chosen)) > 2:
                pairs = pair_of[chosen[first], chosen[second]]
                resampled[draw] = _similarities(_at(brains, pairs, measure), _at(models, pairs, measure), measure)
        return cls(observed, upper, pseudovalues, resampled, stimuli)

    @property
    def freedom(self) -> int:
        people = len(self.observed)
        return (min(people, self.stimuli) if people > 1 else self.stimuli) - 1

    def variances(self, weights: dict[int, int]) -> tuple[float, float]:
        """Return the variance of a mean contrast of columns: over new people and new stimuli, and over people alone.

        Resampling both counts the noise of single measurements three times, and Schütt et al.'s (2023) correction
        takes the excess off. What resampling people adds to a mean is known exactly, so only stimuli are drawn.
        """
        people, columns, signs = len(self.observed), list(weights), list(weights.values())
        drawn = self.resampled[..., columns] @ signs
        drawn = drawn[np.isfinite(drawn).all(axis=1)]  # A model may be constant over the stimuli of a draw.
        if len(drawn) < 2:
            return np.nan, np.nan
        for_stimuli = self.stimuli / (self.stimuli - 1)
        over_stimuli = drawn.mean(axis=1).var(ddof=1)
        if people == 1:
            return for_stimuli * over_stimuli, np.nan
        over_people = (self.pseudovalues[:, columns] @ signs).var(ddof=1) / people
        plain = (self.observed[:, columns] @ signs).var() / people
        interaction = drawn.var(axis=1).mean() / people - plain
        corrected = over_people + for_stimuli * (over_stimuli - people / (people - 1) * max(interaction, 0))
        return max(corrected, over_people, for_stimuli * over_stimuli), over_people


def _similarities(brains: Array, models: Array, measure: Measure) -> Array:
    prepared = measure.prepare(brains)
    lower = measure.lower_ceiling(prepared) if len(brains) > 1 else np.full(1, np.nan)
    return np.column_stack([measure.compare(measure.prepare(models), prepared[:, None]), lower])


def _at(rdms: Array, pairs: Array, measure: Measure) -> Array:
    """Take some pairs. A stimulus beside itself, -1, would flatter any model, so it is dropped or made average."""
    if not measure.needs_all_pairs:
        return rdms.take(pairs[pairs >= 0], axis=-1)
    taken = rdms.take(pairs, axis=-1)
    taken[..., pairs < 0] = taken[..., pairs >= 0].mean(axis=-1, keepdims=True)
    return taken
