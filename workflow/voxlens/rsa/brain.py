"""One subject's data, or the average of several, ready to compare with models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Datasets
from voxlens.files.matrices import RDM
from voxlens.models.given import GivenModel
from voxlens.rsa.ceiling import split_half
from voxlens.rsa.design import Design
from voxlens.rsa.options import Measuring
from voxlens.rsa.patterns import (
    BETWEEN_RUNS,
    Patterns,
    average,
    choose_distance,
    repeats,
    run_fractions,
    shared_stimuli,
)
from voxlens.rsa.searchlight import Searchlight
from voxlens.spaces.atlases import Regions, region_members
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.types import Array

Models = Mapping[str, RDM | GivenModel]  # Each an RDM, or a model that builds one from a brain's own trials.


@dataclass(frozen=True, eq=False)
class Brain:
    patterns: Patterns
    trials: pd.DataFrame
    space: Space
    measuring: Measuring
    simulated: bool = False
    all_repeat: bool = True  # Does each subject have every stimulus in two runs?

    @classmethod
    def of(cls, datasets: Datasets, measuring: Measuring) -> "Brain":
        """Take several subjects at the features and stimuli that they all have."""
        if len(datasets) == 1:
            (only,) = datasets
            patterns = Patterns.of(only.responses, only.trials, shared_stimuli([only.trials], measuring.exclude))
            return cls(patterns, only.trials, only.space, measuring, only.simulated)
        tables, spaces, marks = zip(*((dataset.trials, dataset.space, dataset.simulated) for dataset in datasets))
        stimuli, space, simulated = shared_stimuli(tables, measuring.exclude), shared_space(spaces), any(marks)
        patterns = average((dataset.on(space) for dataset in datasets), stimuli)
        all_repeat = all(repeats(run_fractions(table, stimuli) > 0).min() > 1 for table in tables)
        return cls(patterns, pd.concat(tables), space, measuring, simulated, all_repeat)

    @property
    def distance(self) -> str:
        """Resolve `auto`. An average has repeats only if each of its subjects has."""
        if self.measuring.distance == "auto" and not self.all_repeat:
            return "correlation"
        return choose_distance(self.measuring.distance, self.patterns.stimuli, self.patterns.present)

    def design(self, models: Models) -> Design:
        pairs = model_pairs(models, self.patterns.stimuli, self.measuring, self.trials)
        return Design(pairs, self.patterns.runs, self.measuring.rank)

    def rdms(self, members: Array, patterns: Patterns | None = None) -> Searchlight:
        """Return the RDM of each row of (centres, features) members, from all runs or from the given patterns."""
        return Searchlight(patterns or self.patterns, members, self.distance, self.measuring.min_voxels)

    def region_rdms(self, regions: Regions) -> Searchlight:
        """Return one RDM over all features of each region; NaN for one that the data miss."""
        return self.rdms(region_members(regions)).keep()

    def noise_ceiling(self, members: Array, design: Design, threads: int | None = None) -> Array:
        """Return the split-half ceiling, or NaN if the stimuli were not repeated in enough runs."""
        halves = self.patterns.halves(2 if self.distance in BETWEEN_RUNS else 1)
        if halves is None or (self.distance == "crossrun" and min(repeats(half.present).min() for half in halves) < 2):
            return np.full(len(members), np.nan)
        nuisance = None if design.nuisance is None else design.regressor(design.nuisance)
        return split_half([self.rdms(members, half) for half in halves], design.rank, nuisance, threads)


def model_pairs(
    models: Models, stimuli: Sequence[str], measuring: Measuring, trials: pd.DataFrame | None = None
) -> dict[str, Array]:
    """Return each model's dissimilarities for the pairs of these stimuli."""
    return {
        name: (model if isinstance(model, RDM) else model.read(trials, measuring.wanted)).pairs(stimuli)
        for name, model in models.items()
    }
