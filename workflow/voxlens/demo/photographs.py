"""Stimuli and dictionary images, cut from the photographs that ship in scikit-image and scikit-learn."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from voxlens.files.storage import atomic
from voxlens.models.bow import BagOfWordsModel
from voxlens.models.hmax import HMAXModel
from voxlens.types import Array

SIDE = 128
# The simulated brain has dictionaries of its own, which the analysis never sees.
_MODELS = (HMAXModel(prototypes=1000), BagOfWordsModel(size=SIDE, sizes=(4, 6, 8), words=500))


def write_crops(crops: Mapping[str, str], seed: int) -> None:
    """Write each file from the photograph that it maps to."""
    rng = np.random.default_rng(seed)
    for path, photo in crops.items():
        package = "sklearn.datasets.images" if photo in ("china.jpg", "flower.jpg") else "skimage.data"
        with (files(package) / photo).open("rb") as file, Image.open(file) as image:
            side = round(rng.uniform(0.4, 0.9) * min(image.size))
            left, top = (int(rng.integers(length - side)) for length in image.size)
            crop = image.crop((left, top, left + side, top + side)).rotate(90 * int(rng.integers(4)))
        with atomic(path) as partial:
            crop.resize((SIDE, SIDE), Image.Resampling.LANCZOS).save(partial)


def brain_features(stimuli: Sequence[str], others: Sequence[str], seed: int, threads: int) -> dict[str, Array]:
    """Return the stimuli's names, and the HMAX and bag-of-words features that drive the simulated voxels."""
    features = {"stimuli": np.array([Path(path).stem for path in stimuli])}
    for model in _MODELS:
        extract = model.extractor(model.learn(others, seed, threads))
        features[model.kind] = np.array([extract(path).values for path in stimuli])
    return features
