"""The labelled trials that a decoder works on, from one subject or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.stretches import timing
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.names import one_spelling, refuse_case_twins
from voxlens.files.tables import BLANK, column_name
from voxlens.spaces.loading import space_of_array
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.types import Array


@dataclass(frozen=True, eq=False)
class Sample:
    responses: Array  # (trials, features)
    trials: pd.DataFrame  # subject, trial (its row in their data, from 1), run, stimulus, label, position, stretch.
    space: Space
    simulated: bool = False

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
    def possible(self) -> Array:
        """Mark, for each trial, the classes that its subject has. A prediction is one of those."""
        subjects = pd.factorize(self.trials["subject"])[0]
        marks = np.zeros((subjects.max() + 1, len(self.classes)), bool)
        marks[subjects, self.labels] = True
        return marks[subjects]

    @classmethod
    def of(
        cls, datasets: Mapping[str, Dataset], target: str, classes: Sequence[str] = (), shared_voxels: bool = True
    ) -> "Sample":
        """Stack subjects on the features they all have or, for alignment, on their own padded with zeros."""
        trials = labelled_trials({name: dataset.trials for name, dataset in datasets.items()}, target, classes)
        spaces = [dataset.space for dataset in datasets.values()]
        space = shared_space(spaces) if shared_voxels else spaces[0]
        width = space.size if shared_voxels else max(each.size for each in spaces)
        responses, timings = np.zeros((len(trials), width), np.float32), []
        for name, theirs in trials.groupby("subject", sort=False):
            dataset, rows = datasets[name], theirs["trial"].to_numpy() - 1
            values = (dataset.on(space) if shared_voxels else dataset).responses
            responses[theirs.index, : values.shape[1]] = values[rows]
            timings.append(timing(dataset.responses, dataset.trials, rows, theirs["label"].to_numpy()))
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


def labelled_trials(tables: Mapping[str, pd.DataFrame], target: str, classes: Sequence[str] = ()) -> pd.DataFrame:
    """Stack subjects' trials that have a label, and one of the given classes if any are given."""
    target = column_name(target)
    trials = pd.concat([_labelled(subject, table, target) for subject, table in tables.items()])
    trials = trials[~trials["label"].isin(BLANK)]
    trials = trials.assign(stimulus=one_spelling(trials["stimulus"]))
    if target == "stimulus":
        trials = trials.assign(label=trials["stimulus"])

    labels = trials["label"]
    asked = labels[labels.str.casefold().isin([name.casefold() for name in classes])] if classes else labels
    refuse_case_twins(asked, f"Column '{target}'")
    present = list(labels.unique())
    for name in classes:
        if name not in present:
            raise InputError(f"Column '{target}' has no class '{name}'. {suggestion(name, present)}")
    trials = trials[labels.isin(classes or present)].reset_index(drop=True)
    if empty := [subject for subject in tables if trials["label"][trials["subject"] == subject].nunique() < 2]:
        raise InputError(f"Column '{target}' has fewer than two classes for subject {listing(empty)}. Choose another.")
    return trials


def _labelled(subject: str, table: pd.DataFrame, target: str) -> pd.DataFrame:
    if target not in table:
        raise InputError(f"The trials of subject {subject} have no column '{target}'. {suggestion(target, table)}")
    columns = {"run": "run", "stimulus": "stimulus", "label": target}
    values = {name: table[column].to_numpy() for name, column in columns.items()}
    return pd.DataFrame({"subject": subject, "trial": np.arange(len(table)) + 1, **values})
