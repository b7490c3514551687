"""Train some of a cross-validation's folds in a job of their own, and score all parts as if they had run in one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from voxlens.decoding.centring import centred
from voxlens.decoding.crossvalidation import is_to_be_centred
from voxlens.decoding.decoded import Place
from voxlens.decoding.decoder import Centre, Decoder, Effort, Tested
from voxlens.decoding.folds import Fold, Split
from voxlens.decoding.sample import Sample
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.types import PathLike

Trained = dict[int, Tested]  # By the fold's number.


def train_part(sample: Sample, split: Split, decoder: Decoder, effort: Effort, part: int, parts: int) -> Trained:
    """Take every `parts`th fold, from number `part`."""
    numbers = range(part, len(split.folds), parts)
    sample = centred(sample) if is_to_be_centred(sample, split, decoder) else sample
    folds = [split.folds[number] for number in numbers]
    return dict(zip(numbers, decoder.test(sample, folds, replace(effort, fold_numbers=numbers))))


def save_part(path: PathLike, trained: Mapping[Place, Trained]) -> None:
    listed = [(place, number, tested) for place, folds in trained.items() for number, tested in folds.items()]
    facts = [
        {"place": place, "fold": number, "curve": tested.curve, "device": tested.device}
        for place, number, tested in listed
    ]
    scores = {f"scores{row}": np.array(tested.scores) for row, (*_, tested) in enumerate(listed)}
    save_arrays(path, {"folds": facts}, **scores)


def load_parts(paths: Sequence[PathLike]) -> dict[Place, Trained]:
    trained: dict[Place, Trained] = {}
    for facts, arrays in map(load_arrays, paths):
        for row, fold in enumerate(facts["folds"]):
            scores, curve = list(arrays[f"scores{row}"]), list(map(tuple, fold["curve"]))
            tested = Tested(scores, curve=curve, device=fold.get("device", ""))
            trained.setdefault(Place(*fold["place"]), {})[fold["fold"]] = tested
    return trained


class Replay(Decoder):
    """Gives the answers that a decoder which cannot refit gave in other jobs."""

    can_refit = False

    kind: str = "replay"
    decoder: Decoder
    trained: Any

    def test(self, sample: Sample, folds: Sequence[Fold], effort: Effort) -> Iterator[Tested]:
        return (self.trained[number] for number in range(len(folds)))

    @property
    def centring(self) -> Centre:
        return self.decoder.centring

    @property
    def training_steps(self) -> int | None:
        return self.decoder.training_steps
