"""The labelled trials that a decoder works on, from one subject or several."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.class_blocks import timing
from voxlens.decoding.target import Target
from voxlens.errors import InputError, listing
from voxlens.spaces.loading import space_of_array
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Sample:
    responses: Array  # (trials, features)
    # subject, trial (its row in their data, from 1), run, stimulus, label, position, class_block, and any side.
    trials: pd.DataFrame
    space: Space
    simulated: bool = False

    @cached_property
    def numeric(self) -> bool:
        return is_numeric(self.trials)

    @cached_property
    def values(self) -> Array:
        """Return a numeric target."""
        return self.trials["label"].to_numpy(float)

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.trials["label"].to_numpy(str))

    @cached_property
    def labels(self) -> Array:
        """Give each trial its class's place among the `classes`."""
        return np.searchsorted(self.classes, self.trials["label"].to_numpy(str))

    @cached_property
    def runs(self) -> Array:
        return pd.factorize(self.trials["run"])[0]

    @cached_property
    def stimuli(self) -> Array:
        return pd.factorize(self.trials["stimulus"].str.casefold())[0]

    @cached_property
    def subjects(self) -> list[str]:
        return list(self.trials["subject"].unique())

    @cached_property
    def people(self) -> Array:
        """Give each trial its subject's place among the `subjects`."""
        return pd.factorize(self.trials["subject"])[0]

    @cached_property
    def possible(self) -> Array:
        """Mark, for each trial, the classes that its subject has. A prediction is one of those."""
        marks = np.zeros((len(self.subjects), len(self.classes)), bool)
        marks[self.people, self.labels] = True
        return marks[self.people]

    def with_responses(self, responses: Array, space: Space | None = None) -> "Sample":
        """Return the same trials with other responses, keeping all that is already worked out about them."""
        other = copy(self)
        vars(other).update(responses=responses, space=space or self.space)
        return other

    def at(self, features: Array) -> "Sample":
        """Return the responses at some features, given in rising order."""
        kept = np.zeros(self.space.size, bool)
        kept[features] = True
        return self.with_responses(self.responses.take(features, axis=1), self.space.subset(kept))

    def at_each(self, features: Mapping[str, Array]) -> "Sample":
        """Return each subject's responses at features of their own, padded with zeros, for alignment."""
        responses = np.zeros((len(self.trials), max(map(len, features.values()))), np.float32)
        for person, subject in enumerate(self.subjects):
            rows = self.people == person
            responses[rows, : len(features[subject])] = self.responses[np.ix_(rows, features[subject])]
        return self.with_responses(responses, space_of_array(responses))

    @classmethod
    def of(cls, datasets: Mapping[str, Dataset], target: Target | str, shared_voxels: bool = True) -> "Sample":
        """Stack subjects on the features they all have or, for alignment, on their own padded with zeros."""
        target = Target(target=target) if isinstance(target, str) else target
        trials = target.trials({name: dataset.trials for name, dataset in datasets.items()})
        spaces = [dataset.space for dataset in datasets.values()]
        space = shared_space(spaces) if shared_voxels else spaces[0]
        width = space.size if shared_voxels else max(each.size for each in spaces)
        responses, timings = np.zeros((len(trials), width), np.float32), []
        for name, theirs in trials.groupby("subject", sort=False):
            dataset, rows = datasets[name], theirs["trial"].to_numpy() - 1
            values = (dataset.on(space) if shared_voxels else dataset).responses
            responses[theirs.index, : values.shape[1]] = values[rows]
            rows, first, listed = np.unique(rows, return_index=True, return_inverse=True)  # Two sides may share one.
            found = timing(dataset.responses, dataset.trials, rows, theirs["label"].to_numpy()[first])
            timings.append(found.iloc[listed])
        trials = trials.join(pd.concat(timings, ignore_index=True))
        return cls(responses, trials, space, any(dataset.simulated for dataset in datasets.values()))

    @classmethod
    def from_arrays(
        cls, responses: Array, labels: Sequence, runs: Sequence, stimuli: Sequence | None = None
    ) -> "Sample":
        """Wrap one subject's (trials, voxels) or, for a network, (trials, x, y, z) responses."""
        columns = {"run": runs, "stimulus": labels if stimuli is None else stimuli, "label": labels}
        if uneven := [f"{len(values)} for {name}" for name, values in columns.items() if len(values) != len(responses)]:
            raise InputError(f"The array has {len(responses)} trials, but there are {listing(uneven)}. Give one each.")
        trials = pd.DataFrame({name: np.asarray(values).astype(str) for name, values in columns.items()})
        dataset = Dataset.cleaned(responses.reshape(len(responses), -1), trials, space_of_array(responses), "The array")
        return cls.of({"1": dataset}, "label")


def is_numeric(trials: pd.DataFrame) -> bool:
    """Are the labels numbers to regress on? Classes are text, even if they are named 1 and 2."""
    return trials["label"].dtype.kind == "f"
