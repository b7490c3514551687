import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from skimage import data
from sklearn.cluster import KMeans

from samples import write_pictures
from voxlens.errors import InputError
from voxlens.models import bow
from voxlens.models.images import find_images
from voxlens.models.nearest import WordIndex
from voxlens.models.sift import dense_sift
from voxlens.models.words import assign, histogram, kmeans
from voxlens.study.config import model_settings

PHOTO = (data.camera()[60:260, 150:330] / 255).astype(np.float32)


@pytest.fixture(scope="module")
def descriptors():
    return dense_sift(PHOTO, 3, [4, 6])[0]


@pytest.mark.parametrize(("size", "cosine"), [(4, 0.9), (5, 0.9), (10, 0.98)])
def test_dense_sift_agrees_with_opencv(size, cosine):
    (ours, frames), (theirs, same) = (dense_sift(PHOTO, 6, [size], backend) for backend in ("voxlens", "opencv"))
    assert_array_equal(frames, same)
    assert np.median(np.sum(ours * theirs, axis=1)) > cosine


def test_patches_without_contrast_are_left_out():
    grey = np.pad(PHOTO[:40, :40], ((0, 0), (0, 100)), constant_values=0.5)
    assert 30 < dense_sift(grey, 2, [4])[1][:, 1].max() < 55


@given(st.integers(0, 1000), st.integers(1, 700), st.sampled_from([1, 5]))
def test_the_pruned_search_finds_the_exact_nearest_words(descriptors, seed, vocabulary, count):
    rng = np.random.default_rng(seed)
    words, queries = (descriptors[rng.integers(len(descriptors), size=size)] for size in (vocabulary, 300))
    found, distances = WordIndex(words).nearest(queries, count)
    exact = cdist(queries, words, "sqeuclidean")
    assert_allclose(np.take_along_axis(exact, found, axis=1), np.sort(exact)[:, :count], atol=1e-5)
    assert_allclose(distances, np.sort(exact)[:, :count], atol=1e-5)
    assert all(len(set(row)) == len(row) for row in found)


def test_kmeans_is_as_good_as_scikit_learns(descriptors, rng):
    error = kmeans(descriptors, 40, rng)[2].sum()
    assert error < 1.05 * KMeans(40, n_init=1, random_state=0).fit(descriptors).inertia_


def test_soft_assignment_follows_its_kernel_and_lowers_the_error(descriptors, rng):
    words = kmeans(descriptors, 40, rng)[0]
    exact = np.sort(cdist(descriptors, words, "sqeuclidean"))[:, :5]
    kernel = np.exp(-exact / 0.05)
    _, weights, error = assign(descriptors, WordIndex(words), 0.05)
    assert_allclose(weights, kernel / kernel.sum(axis=1, keepdims=True), atol=1e-4)
    assert error < assign(descriptors, WordIndex(words))[2] == pytest.approx(exact[:, 0].mean(), rel=1e-4)


def test_the_pyramid_counts_by_cell_with_lazebniks_weights():
    counts = histogram(np.array([[0], [1]]), np.ones((2, 1)), np.array([[0.1, 0.1], [0.6, 0.9]]), 2, levels=2)
    assert len(counts) == 2 * 21
    assert dict(zip(np.flatnonzero(counts), 2 * counts[counts > 0])) == {
        0: 0.25,
        1: 0.25,
        2: 0.25,
        9: 0.25,
        10: 0.5,
        33: 0.5,
    }


def test_a_dictionary_depends_on_its_seed_and_not_on_threads(tmp_path):
    write_pictures(tmp_path, "abc", 0)
    images, settings = find_images(tmp_path), model_settings("bow", words=20, size=64, sizes=[4])
    one, two, other = (
        bow.learn(images, settings, seed, threads)["words"] for seed, threads in ((0, 1), (0, 2), (1, 2))
    )
    assert_array_equal(one, two)
    assert not np.allclose(one, other)
    with pytest.raises(InputError, match="too few for 4000 words"):
        bow.learn(images, settings.but(words=4000), 0)
