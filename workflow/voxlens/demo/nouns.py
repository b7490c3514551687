"""Simulated files in the layout of Mitchell et al., with a pattern planted for each category."""

import numpy as np
from scipy import ndimage
from scipy.io import savemat

from voxlens.files.storage import atomic
from voxlens.types import Array, PathLike

CATEGORIES = "animal bodypart building buildpart clothing furniture insect kitchen manmade tool vegetable vehicle"
WORDS, EPOCHS = 5, 6


def write_subject(
    path: PathLike,
    subject: str,
    study_seed: int,
    seed: int,
    shape: tuple[int, int, int] = (14, 16, 6),
    voxels: int = 700,
) -> None:
    """Write 360 trials: a category's pattern, partly shared by all subjects, a word's own pattern, and noise."""
    shared, rng = np.random.default_rng(study_seed), np.random.default_rng(seed)
    categories = CATEGORIES.split()
    centred = (np.indices(shape).T + 0.5) / shape - 0.5
    depth = np.linalg.norm(centred, axis=-1).T + rng.normal(0, 0.01, shape)
    places = np.transpose(np.unravel_index(rng.permutation(np.argsort(depth, axis=None)[:voxels]), shape))

    def patterns(source: np.random.Generator, count: int) -> Array:
        smooth = ndimage.gaussian_filter(source.normal(size=(count, *shape)), (0, 1, 1, 1), mode="wrap")
        return smooth[:, *places.T] / smooth.std()

    by_category = 0.13 * patterns(shared, len(categories)) + 0.08 * patterns(rng, len(categories))
    by_word = np.repeat(by_category, WORDS, axis=0) + 0.08 * patterns(rng, len(categories) * WORDS)
    order = np.concatenate([rng.permutation(len(by_word)) for _ in range(EPOCHS)])

    data = np.empty((len(order), 1), object)
    info = np.empty(
        (1, len(order)), [(name, object) for name in ("cond", "cond_number", "word", "word_number", "epoch")]
    )
    for trial, word in enumerate(order):
        category, number = divmod(int(word), WORDS)
        data[trial, 0] = by_word[word] + rng.normal(size=(1, voxels))
        name = categories[category]
        info[0, trial] = (name, category + 2.0, f"{name}{number + 1}", number + 1.0, trial // len(by_word) + 1.0)
    columns = np.zeros(shape)
    columns[*places.T] = np.arange(1, voxels + 1)
    meta = {"study": "simulated", "subject": subject, "ntrials": float(len(order)), "nvoxels": float(voxels)}
    meta |= dict(zip(("dimx", "dimy", "dimz"), map(float, shape))) | {"colToCoord": places + 1.0, "coordToCol": columns}
    with atomic(path) as partial:
        savemat(partial, {"data": data, "info": info, "meta": meta})
