"""Small groups with real data or real noise, whose labels mean nothing unless a `gain` plants a signal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import repeat

import nibabel as nib
import numpy as np
import pandas as pd

import real_noise
from harness import real_data
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.folds import Split
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.splits.schemes import Scheme
from voxlens.decoding.target import Target
from voxlens.seeds import derive_seed
from voxlens.spaces.loading import as_space
from voxlens.spaces.unplaced import Unplaced
from voxlens.types import Array, Facts

PEOPLE, FEATURES = 6, 200
People = list[Dataset]
Rng = np.random.Generator
CROSSED = {"train": {"task": "a"}, "test": {"task": "b"}}


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[Rng, float], People]
    gain: float  # For its power.
    split: str = "runs"
    target: Facts = field(default_factory=dict)
    centre: bool | str = "auto"
    decoders: tuple[str, ...] = ("auto",)
    more_splits: tuple[str, ...] = ()  # With any, a cross-decoding also runs in both directions.

    def samples(self, seed: int, gain: float) -> Iterator[tuple[Scheme, str, Sample, Split, str, int]]:
        """Yield each scheme and unit with its sample, split, direction and the seed of its permutations."""
        datasets = {str(number): dataset for number, dataset in enumerate(self.make(np.random.default_rng(seed), gain))}
        target, alone = (
            Target.of({"target": "label"} | self.target),
            {name: {name: each} for name, each in datasets.items()},
        )
        directions = list(target.directions.items())[: None if self.more_splits else 1]
        for scheme in map(SCHEMES.__getitem__, (self.split, *self.more_splits)):
            for unit, members in ({"all": datasets} if scheme.across_subjects else alone).items():
                sample, own_seed = Sample.of(members, target), derive_seed(seed, scheme.holds_out_stimuli or unit)
                for direction, side in directions:
                    split = make_split(scheme, sample.trials, own_seed, tested_side=side)
                    yield scheme, unit, sample, split, direction, derive_seed(seed, scheme.name, "null")


@cache
def _arrays(name: str) -> list[tuple[Array, pd.DataFrame]]:
    folder, found = real_data(name), []
    for path in sorted(folder.glob("*.npy")):
        table = next(
            file
            for file in (folder / path.name.replace("patterns.npy", "trials.tsv"), folder / "trials.tsv")
            if file.exists()
        )
        found.append((np.load(path).astype(np.float32), pd.read_csv(table, sep="\t", dtype=str)))
    return found


@cache
def _pain() -> Array:
    maps = np.array([nib.load(path).get_fdata().reshape(-1, 4).T for path in sorted(real_data("pain").glob("*.gz"))])
    return maps[..., (np.isfinite(maps) & (maps != 0)).all(axis=(0, 1))].astype(np.float32)


def _person(values: Array, trials: pd.DataFrame, labels: Array, code: Array) -> Dataset:
    """Add each class's row of a code, in units of the voxels' spread."""
    trials = trials.assign(label=labels).astype(str).reset_index(drop=True)
    return Dataset(np.float32(values + values.std(axis=0) * code[labels]), trials, Unplaced.of(values.shape[1]))


def fingers(rng: Rng, gain: float, classes: tuple[int, ...] = (0, 1, 2, 3, 4), balanced: bool = True) -> People:
    people = []
    for values, trials in _arrays("fingers")[:PEOPLE]:
        labels = np.concatenate([rng.permutation(classes) for _ in range(4)])
        if not balanced:
            labels = next(mixed for mixed in map(rng.permutation, repeat(labels)) if _each_class_spans_runs(mixed))
        chosen = values[:20, rng.permutation(values.shape[1])[:FEATURES]]
        people.append(
            _person(chosen, trials[:20].assign(stimulus=range(20)), labels, gain * rng.normal(size=(5, FEATURES)))
        )
    return people


def _each_class_spans_runs(labels: Array) -> bool:
    return bool(pd.Series(np.arange(len(labels)) // 5).groupby(labels).nunique().min() > 1)


def words(rng: Rng, gain: float, lacking: bool = False) -> People:
    """All people label the words alike. With `lacking`, two of them each miss a word."""
    labels, people = rng.permutation(60) % 12, []
    for number, (values, trials) in enumerate(_arrays("mitchell-words")[:PEOPLE]):
        kept = rng.permutation(60) >= (lacking and number < 2)
        chosen = values[kept][:, rng.permutation(values.shape[1])[:FEATURES]]
        people.append(_person(chosen, trials[kept], labels[kept], gain * rng.normal(size=(12, FEATURES))))
    return people


def pain(rng: Rng, gain: float) -> People:
    voxels, code = rng.permutation(_pain().shape[2])[:FEATURES], gain * rng.normal(size=(4, FEATURES))
    trials = pd.DataFrame({"run": 1, "stimulus": range(4)})
    return [_person(maps, trials, rng.permutation(4), code) for maps in rng.permutation(_pain()[..., voxels])[:10]]


def _events(rng: Rng, order: str = "random") -> tuple[Array, pd.DataFrame]:
    return real_noise.noise(4, rng)[1], real_noise.trials(real_noise.orders(order, 4, rng), onsets=True)


def _slice(values: Array, trials: pd.DataFrame) -> Dataset:
    return Dataset(np.float32(values), trials.astype(str), as_space(real_noise.haxby()[0]))


def events(rng: Rng, gain: float, order: str = "random", unequal: bool = False, shared: bool = False) -> People:
    """Made-up events in Haxby's noise. With `shared`, each stimulus has a pattern, the same in all people."""
    voxels, people = real_noise.haxby()[1].shape[2], []
    code, own = gain * rng.normal(size=(4, voxels)), 0.2 * shared * rng.normal(size=(real_noise.STIMULI, voxels))
    for _ in range(PEOPLE):
        values, trials = _events(rng, order)
        stimuli = trials["stimulus"].to_numpy(int)
        labels = np.int64(stimuli < 4) if unequal else real_noise.CATEGORY[stimuli]
        people.append(_slice(values + code[labels] + own[stimuli], trials.assign(label=labels)))
    return people


def ordered(rng: Rng, gain: float, order: str = "fixed random", alike: bool = True) -> People:
    """Made-up events in Haxby's unshifted runs, with habituation. With `alike`, all people had the same orders.

    Each person has the slice's voxels in an order of their own, so that they do not share noise. The pattern of the
    habituation and any code are the same in all.
    """
    voxels, people = real_noise.haxby()[1].shape[2], []
    code, fading = gain * rng.normal(size=(4, voxels)), real_noise.habituation(4, rng.normal(size=voxels))
    common = real_noise.orders(order, 4, rng)
    for _ in range(PEOPLE):
        stimuli = rng.permutation(common) if alike else real_noise.orders(order, 4, rng)
        values, labels = real_noise.noise(4, rng, shifted=False)[1], real_noise.CATEGORY[stimuli.ravel()]
        trials = real_noise.trials(stimuli, onsets=True).assign(label=labels)
        people.append(_slice(values[:, rng.permutation(voxels)] + fading + code[labels], trials))
    return people


def two_tasks(rng: Rng, gain: float, alike: bool = False) -> People:
    """Each task has a strong code of its own, for six classes. With `alike`, all people have the same two codes."""
    voxels, people = real_noise.haxby()[1].shape[2], []
    codes = 0.3 * rng.normal(size=(PEOPLE, 2, 6, voxels)) + gain * rng.normal(size=(6, voxels))
    for person in range(PEOPLE):
        values, trials = _events(rng)
        task, labels = np.divmod(trials["stimulus"].to_numpy(int) % 12, 6)
        trials = trials.assign(label=labels, task=np.array(["a", "b"])[task])
        people.append(_slice(values + codes[0 if alike else person, task, labels], trials))
    return people


def ratings(rng: Rng, gain: float) -> People:
    """Ratings wander through each run, as the noise does."""
    people = []
    for _ in range(PEOPLE):
        values, trials = _events(rng)
        walk = rng.normal(size=(4, real_noise.STIMULI)).cumsum(axis=1)
        rating = (walk - walk.mean(axis=1, keepdims=True)).ravel() / 2
        signal = gain * np.outer(rating, rng.normal(size=values.shape[1]))
        people.append(_slice(values + signal, trials.assign(label=rating)))
    return people
