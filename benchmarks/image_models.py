"""HMAX and the bag of words: speed against peers, and agreement with published results."""

import argparse
import io
import runpy
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from scipy.io import savemat
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from harness import real_data, show, timed
from voxlens.files.matrices import read_rdm
from voxlens.models import bow, hmax
from voxlens.models.images import find_images, read_grey, resize, with_short_side
from voxlens.models.nearest import WordIndex
from voxlens.models.rdms import feature_rdm
from voxlens.models.sift import opencv_sift
from voxlens.models.words import ITERATIONS, kmeans
from voxlens.parallel import in_threads
from voxlens.study.config import model_settings
from voxlens.types import Array


def features(kind: str, dictionary: dict, images: list[str], **options: object) -> Array:
    extract = model_settings(kind, **options).extractor(dictionary)
    return np.array([found.values for found in in_threads(extract, images)])


def bag_of_words(images: list[str], dictionary: dict) -> None:
    settings, words = model_settings("bow"), dictionary["words"]
    extract, described = bow.extractor(settings, dictionary), [bow.descriptors_of(path, settings) for path in images]

    def peer(path: str, frames: Array) -> Array:
        grey = with_short_side(read_grey(path), settings.size)
        found = np.vstack([opencv_sift(grey, frames[frames[:, 2] == size, :2], size) for size in settings.sizes])
        pairwise_distances_argmin(found, words)
        return found

    extract(images[0])
    ours = timed(lambda: [extract(path) for path in images], 2)[0]
    theirs, outside = timed(lambda: [peer(path, frames) for path, (_, _, frames) in zip(images, described)])
    descriptors = np.vstack([own for _, own, _ in described])
    exact = pairwise_distances_argmin(descriptors.astype(float), words.astype(float))
    row = {
        "voxlens, s an image": ours / len(images),
        "OpenCV and scikit-learn": theirs / len(images),
        "Ratio": theirs / ours,
        "Exact nearest word": f"{np.mean(WordIndex(words).nearest(descriptors)[0][:, 0] == exact):.4%}",
        "Median cosine with OpenCV's SIFT": np.median(np.sum(descriptors * np.vstack(outside), axis=1)),
    }
    show(f"Bag of 4,000 words, {len(images)} scenes, one thread", [row])


def clustering(images: list[str]) -> None:
    """Our k-means against scikit-learn's, with as many iterations, on the default dictionary's sample."""
    settings, rng = model_settings("bow"), np.random.default_rng(0)
    count = bow.SAMPLES_PER_WORD * settings.words
    sampled = [rng.permutation(bow.descriptors_of(path, settings)[1])[: count // len(images)] for path in images]
    points = np.vstack(sampled)
    ours, (_, _, distances) = timed(lambda: kmeans(points, settings.words, rng))
    peer = KMeans(settings.words, init="random", n_init=1, max_iter=ITERATIONS, tol=0, random_state=0)
    theirs = timed(lambda: peer.fit(points))[0]
    row = {"voxlens, s": ours, "scikit-learn, s": theirs, "Ratio": theirs / ours}
    show(
        f"K-means of {len(points):,} descriptors", [row | {"Error, ours over theirs": distances.sum() / peer.inertia_}]
    )


def hmax_speed(images: list[str], dictionary: dict, peer: Callable | None) -> None:
    settings = model_settings("hmax")
    bands = [hmax.c1_bands(read_grey(path), settings) for path in images]
    units = [hmax.Prototypes(values) for values in dictionary.values()]
    flops = sum(2 * len(hmax.patches(image, unit.side)) * unit.weights.size for unit in units for image in bands)
    rate = flops / timed(lambda: [unit.c2(image) for image in bands for unit in units], 3)[0] / 1e9
    square = np.ones((3000, 3000), np.float32)
    peak = 2 * len(square) ** 3 / timed(lambda: square @ square, 3)[0] / 1e9
    extract = hmax.extractor(settings, dictionary)
    ours = timed(lambda: [extract(path) for path in images], 2)[0] / len(images)
    row = {"S2 and C2, GFLOP/s": rate, "Matrix product": peak, "Share": rate / peak, "Whole model, s an image": ours}
    if peer:
        theirs = timed(lambda: [peer(resize(read_grey(path), 140, 140)) for path in images[:2]])[0] / 2
        row |= {"Peer": theirs, "Ratio": theirs / ours}
    show("HMAX with 4,000 prototypes, one thread", [row])


def objects(dictionaries: dict) -> None:
    images, published = find_images(real_data("objects92/images")), read_rdm(real_data("objects92/models/hmax.tsv"))
    names, rows = [Path(path).stem for path in images], []
    for label, kind, options in (
        ("HMAX C2", "hmax", {}),
        ("HMAX C1", "hmax", {"layer": "c1"}),
        ("Bag of words", "bow", {}),
    ):
        ours = feature_rdm(names, features(kind, dictionaries[kind], images, **options))
        rows.append({"Our model": label, "r": np.corrcoef(ours.pairs(names), published.pairs(names))[0, 1]})
    show("Correlation with the published HMAX RDM of the 92 objects", rows)


def fifteen_scenes(folder: Path) -> None:
    train, test = (find_images(folder / part) for part in ("train", "test"))
    options = {"words": 400, "step": 4}
    dictionary = bow.learn(train, model_settings("bow", **options), 0)
    known, unknown = (features("bow", dictionary, images, **options) for images in (train, test))
    kernels = [np.array([np.minimum(row, known).sum(axis=1) for row in rows]) for rows in (known, unknown)]
    labels, truth = (np.array([Path(path).parent.name for path in images]) for images in (train, test))
    search = GridSearchCV(OneVsRestClassifier(SVC(kernel="precomputed")), {"estimator__C": [1, 3, 10, 30]}, cv=3)
    hits = search.fit(kernels[0], labels).predict(kernels[1]) == truth
    row = {"Train": len(train), "Test": len(test), "Accuracy": hits.mean()}
    show("15 scenes, 400 words", [row | {"Mean over classes": np.mean([hits[truth == c].mean() for c in set(truth)])}])


def torch_peer(folder: Path, dictionary: dict) -> Callable:
    """Build the peer with our prototypes, so that both match as many of the same sizes."""
    import torch

    torch.set_num_threads(1)
    patches, file = np.empty((1, len(dictionary)), object), io.BytesIO()
    for column, values in enumerate(dictionary.values()):
        patches[0, column] = values.T.reshape(-1, len(values))
    savemat(
        file, {"patches": patches, "patchSizes": np.transpose([(*v.shape[1:], len(v)) for v in dictionary.values()])}
    )
    model = runpy.run_path(str(folder / "hmax.py"))["HMAX"](file)
    return torch.inference_mode()(lambda grey: model(torch.from_numpy(255 * grey)[None, None]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes15", type=Path, help="the 15-scene set, as train/<class> and test/<class>")
    parser.add_argument("--peer", type=Path, help="a checkout of wmvanvliet/pytorch_hmax; needs PyTorch")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    others, scenes = (find_images(real_data(f"scenes/{folder}")) for folder in ("dictionary", "stimuli"))
    learned = {kind: model_settings(kind).learn(others, 0) for kind in ("hmax", "bow")}
    with threadpool_limits(1):
        bag_of_words(scenes[::12], learned["bow"])
        hmax_speed(scenes[::6], learned["hmax"], arguments.peer and torch_peer(arguments.peer, learned["hmax"]))
    clustering(others)
    objects(learned)
    if arguments.scenes15:
        fifteen_scenes(arguments.scenes15)
