"""One subject's responses, as every later stage sees them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from voxlens.datasets.conditions import Selection, matching
from voxlens.datasets.copies import refuse_copied_betas
from voxlens.datasets.motion import RunMotion
from voxlens.errors import InputError, listing
from voxlens.files.large import row_blocks, take
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.spaces.loading import stored_space
from voxlens.spaces.space import Space
from voxlens.spaces.unplaced import Unplaced
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Dataset:
    responses: Array  # (trials, features), float32.
    trials: pd.DataFrame  # Text columns: run, stimulus and any labels.
    space: Space
    simulated: bool = False
    dropped: int = 0  # Features that were left out as NaN or constant.
    unit: str | None = None  # Of betas that voxlens estimated.
    left_out: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # Sentences on what its files called for, beyond the options.
    confounds: pd.DataFrame | None = None  # (trials, confounds): betas of the confounds' time courses.
    motion: tuple[RunMotion, ...] = ()

    @classmethod
    def cleaned(
        cls,
        responses: Array,
        trials: pd.DataFrame,
        space: Space,
        source: object,
        unused: Collection[str] = (),
        may_be_copies: bool = True,
        confounds: pd.DataFrame | None = None,
    ) -> "Dataset":
        """Keep the features that are finite, vary, and were measured in every run; and refuse copied trials.

        The trials of `unused` stimuli can do no harm. `source` names the responses in messages.
        """
        spare = ~in_use(trials, unused)
        if spare.any():
            kept = np.flatnonzero(~spare | _harmless(responses, spare))
            responses, trials, spare = take(responses, kept), trials.iloc[kept], spare[kept]
            confounds = _rows(confounds, kept)
        usable, vary = _usable_features(responses, trials, source)
        dropped = int((~usable & ~space.background(~vary)).sum())
        if not (usable.all() and responses.dtype == np.float32 and responses.flags.c_contiguous):
            responses = take(responses, columns=np.flatnonzero(usable))
        trials = trials.reset_index(drop=True)
        if may_be_copies:
            used = take(responses, np.flatnonzero(~spare)) if spare.any() else responses
            refuse_copied_betas(used, trials[~spare], source)
        return cls(np.asarray(responses), trials, space.subset(usable), dropped=dropped, confounds=confounds)

    def on(self, space: Space) -> "Dataset":
        """Return the responses at another space's features, with zeros where there are none."""
        columns = space.positions_in(self.space)
        return replace(self, responses=self.responses.take(columns, axis=1) * (columns >= 0), space=space)

    def only(self, conditions: Selection) -> "Dataset":
        """Return the trials that meet the conditions."""
        return self.at_trials(matching(self.trials, conditions)) if conditions else self

    def at_trials(self, kept: Array) -> "Dataset":
        trials = self.trials.iloc[kept].reset_index(drop=True)
        return replace(self, responses=self.responses[kept], trials=trials, confounds=_rows(self.confounds, kept))

    def of_confounds(self) -> "Dataset | None":
        """Return the same trials with the confounds in place of the voxels, if any were measured."""
        if self.confounds is None or self.confounds.empty:
            return None
        values = self.confounds.to_numpy(np.float32)
        return Dataset(values, self.trials, Unplaced.of(values.shape[1]), self.simulated)

    def save(self, path: PathLike) -> None:
        facts = {
            "trials": self.trials.to_dict("list"),
            "simulated": self.simulated,
            "dropped": self.dropped,
            "unit": self.unit,
            "left_out": self.left_out,
            "steps": self.steps,
            "motion": list(map(asdict, self.motion)),
        }
        arrays = self.space.arrays()
        if self.confounds is not None:
            facts["confounds"], arrays["confounds"] = list(self.confounds), self.confounds.to_numpy(np.float32)
        save_arrays(path, facts, responses=self.responses, **arrays)

    @classmethod
    def load(cls, path: PathLike, on_disk: bool = False) -> "Dataset":
        facts, arrays = load_arrays(path, mapping="responses" if on_disk else None)
        return cls(
            arrays["responses"],
            pd.DataFrame(facts["trials"]),
            stored_space(arrays),
            facts["simulated"],
            facts["dropped"],
            facts.get("unit"),
            tuple(facts.get("left_out", ())),
            tuple(facts.get("steps", ())),
            pd.DataFrame(arrays["confounds"], columns=facts["confounds"]) if "confounds" in arrays else None,
            tuple(RunMotion(**run) for run in facts.get("motion", ())),
        )


@dataclass(frozen=True)
class StoredDatasets:
    """Reads each dataset anew whenever it is reached, so that one at a time is in memory."""

    paths: Sequence[PathLike]
    conditions: Selection

    def __iter__(self) -> Iterator[Dataset]:
        return (Dataset.load(path).only(self.conditions) for path in self.paths)

    def __len__(self) -> int:
        return len(self.paths)


Datasets = Sequence[Dataset] | StoredDatasets


def space_of_dataset(path: PathLike) -> Space:
    return stored_space(load_arrays(path, skipping="responses")[1])


def in_use(trials: pd.DataFrame, unused: Collection[str]) -> Array:
    """Mark the trials of all but the `unused` stimuli, which are given in lower case."""
    return ~trials["stimulus"].str.casefold().isin(unused).to_numpy()


def _rows(table: pd.DataFrame | None, kept: Array) -> pd.DataFrame | None:
    return None if table is None else table.iloc[kept].reset_index(drop=True)


def _harmless(responses: Array, spare: Array) -> Array:
    """Mark the trials that hold data, and would cost the used ones no feature."""
    needed, harmless = np.ones(responses.shape[1], bool), np.empty(len(responses), bool)
    for rows in row_blocks(responses):
        needed &= np.isfinite(responses[rows][~spare[rows]]).all(axis=0)
    for rows in row_blocks(responses):
        harmless[rows] = np.isfinite(responses[rows][:, needed]).all(axis=1) & _hold_data(responses[rows])
    return harmless


def _hold_data(trials: Array) -> Array:
    return (np.isfinite(trials) & (trials != 0)).any(axis=1)


def _usable_features(responses: Array, trials: pd.DataFrame, source: object) -> tuple[Array, Array]:
    """Mark the features to keep, and those that vary where they have values."""
    run, features = pd.factorize(trials["run"])[0], responses.shape[1]
    usable, measured = np.ones(features, bool), np.zeros((run.max() + 1, features), bool)
    lowest, highest = np.full((2, features), np.nan)
    empty: list[int] = []
    for rows in row_blocks(responses):
        block = responses[rows]
        empty += (np.flatnonzero(~_hold_data(block)) + rows.start + 1).tolist()
        usable &= np.isfinite(block).all(axis=0)
        lowest, highest = np.fmin(lowest, np.fmin.reduce(block)), np.fmax(highest, np.fmax.reduce(block))
        for each in np.unique(run[rows]):
            measured[each] |= block[run[rows] == each].any(axis=0)
    if empty:
        raise InputError(
            f"{source} holds only NaN or zeros inside the mask for trial {listing(empty)}. "
            "Remove those trials, or check that the mask covers the data."
        )
    usable &= (highest > lowest) | (len(responses) == 1)
    usable &= measured[np.bincount(run) > 1].all(axis=0)  # FSL writes zeros outside each run's own mask.
    if not usable.any():
        raise InputError(f"{source} has no voxel that is finite and varies. Check that the mask covers the data.")
    return usable, highest > lowest
