"""Train a decoder on all of a subject's trials, store it without pickle, and apply it to new scans."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.decoder import Effort, Readout, StudyDecoder
from voxlens.decoding.folds import Fold
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.preparation import Transform
from voxlens.decoding.sample import Sample
from voxlens.errors import InputError
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.spaces.loading import stored_space
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts, PathLike

MOST_MISSING = 0.1  # The share of a decoder's voxels that a new scan may lack.


@dataclass(frozen=True, eq=False)
class Trained:
    decoder: StudyDecoder
    transform: Transform
    readout: Readout
    classes: Array
    space: Space
    simulated: bool

    @classmethod
    def on(cls, sample: Sample, decoder: StudyDecoder, effort: Effort | None = None) -> "Trained":
        fold = Fold.holding_out(np.zeros(len(sample.labels), bool), sample.runs)
        decoder.check(sample.trials, [fold])
        transform, readout = decoder.train(sample, fold, effort or Effort())
        return cls(decoder, transform, readout, sample.classes, sample.space, sample.simulated)

    def scores(self, responses: Array) -> Array:
        """(trials, features) -> (trials, classes) decision values."""
        return self.readout.scores(self.transform(responses))

    def maps(self, sample: Sample) -> Array:
        """Return what tells each class in the trials that it was trained on, (classes, features)."""
        return self.readout.maps(self.transform(sample.responses), sample.labels)

    def save(self, path: PathLike) -> None:
        """Write an NPZ file, and any companion beside it."""
        settings = self.decoder.model_dump(mode="json")
        facts = {"settings": settings, "classes": self.classes.tolist(), "simulated": self.simulated}
        transform = {name: values for name, values in vars(self.transform).items() if values is not None}
        save_arrays(path, facts, **self.readout.store(Path(path)), **transform, **self.space.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Trained":
        facts, arrays = _stored(path)
        decoder = DECODERS.of(facts["settings"], str(path))
        transform = Transform(arrays["mean"], arrays["gain"], components=arrays.get("components"))
        space = stored_space(arrays)
        readout = decoder.restore(Path(path), arrays, space)
        return cls(decoder, transform, readout, np.array(facts["classes"]), space, facts["simulated"])


def _stored(path: PathLike) -> tuple[Facts, dict[str, Array]]:
    facts, arrays = load_arrays(path)
    if "classes" not in facts:
        raise InputError(f"{path} is not a saved decoder. Give the .npz file that `save: true` writes.")
    return facts, arrays


def space_of_decoder(path: PathLike) -> Space:
    return stored_space(_stored(path)[1])


def apply_decoder(path: PathLike, scans: Dataset) -> pd.DataFrame:
    """Return each scan's predicted class and its decision value for every class, and then any labels that it has."""
    trained = Trained.load(path)
    responses = replace(scans, space=scans.space.placed_as(trained.space)).on(trained.space).responses
    missing = _missing(responses)
    if (fraction := missing.mean(axis=1).max()) > MOST_MISSING:
        raise InputError(
            f"The scans lack {fraction:.0%} of the {trained.space.noun.many} of {path}. Give scans in its space."
        )
    scores = trained.scores(np.where(missing, trained.transform.mean, responses))
    table = pd.DataFrame(scores, columns=[f"score_{name}" for name in trained.classes])
    table.insert(0, "predicted", trained.classes[scores.argmax(axis=1)])
    table.insert(0, "trial", np.arange(len(table)) + 1)
    table = table.assign(simulated=trained.simulated or scans.simulated)
    labels = {name: cells.to_numpy() for name, cells in scans.trials.items() if name == "trial" or name not in table}
    return table.assign(**labels)


def _missing(responses: Array) -> Array:
    """Tools write zeros outside a scan's own mask. Only among whole numbers is a zero likely to be a measurement."""
    zeros = responses == 0
    are_whole = np.array_equal(responses, responses.round(), equal_nan=True)
    return ~np.isfinite(responses) | (zeros.all(axis=0) if are_whole else zeros)
