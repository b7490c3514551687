"""Take the runs' offsets out of one fold's responses, and the same part out of its features."""

import numpy as np

from voxlens.encoding.design import StimulusSplit, separate_sets
from voxlens.means import averaging
from voxlens.types import Array


class Centring:
    """A run loses the mean of its training trials. One without any, whose offset is unknown, loses its own."""

    def __init__(self, design: StimulusSplit, held: Array) -> None:
        stimulus, run, runs = design.stimulus, design.run, design.run.max() + 1
        known = ~held[stimulus]
        self.design, self.train, self.test = design, np.flatnonzero(~held), np.flatnonzero(held)
        self._first = int(known.argmax())
        self._run_means = averaging(np.where(known | (np.bincount(run, known) == 0)[run], run, -1), runs)
        self._stimulus_means = averaging(stimulus, len(held))
        # Each separate set of runs takes one degree of freedom from the training stimuli.
        sets = separate_sets(stimulus[known], run[known])[self.train]
        self.freedom = len(self.train) - len(np.unique(sets))

    def _centred(self, trials: Array) -> Array:
        trials = trials - trials[self._first]  # Raw BOLD sits near 10,000, where float32 sums lose the signal.
        trials -= (self._run_means @ trials)[self.design.run]
        return trials

    def responses(self, trials: Array) -> tuple[Array, Array]:
        """Return the stimuli's means of centred (trials, voxels) values, and those values."""
        centred = self._centred(trials)
        return self._stimulus_means @ centred, centred

    def features(self, values: Array) -> Array:
        """Map (stimuli, features) values as their responses would be."""
        return self._stimulus_means @ self._centred(values[self.design.stimulus])
