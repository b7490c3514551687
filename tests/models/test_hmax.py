from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage
from skimage import data

from samples import texture, write_pictures
from voxlens.models import hmax
from voxlens.models.images import find_images
from voxlens.study.config import model_settings

GREY = (texture(0, (34, 41)) / 255).astype(np.float32)


def literal_gabor(angle):
    kernel = np.empty((11, 11))
    for y, x in product(range(-5, 6), repeat=2):
        across, along = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
        kernel[y + 5, x + 5] = np.exp(-(across**2 + 0.09 * along**2) / (2 * 4.5128**2)) * np.cos(
            2 * np.pi * across / 5.641
        )
    return (kernel - kernel.mean()) / np.sqrt(((kernel - kernel.mean()) ** 2).sum())


def test_s1_is_the_normalised_gabor_response_of_each_patch():
    grey, kernels = GREY.copy(), [literal_gabor(k * np.pi / 4) for k in range(4)]
    grey[:15, :15] = 0
    found = hmax.s1(grey)
    assert found.shape == (24, 31, 4)
    for y, x, k in np.ndindex(found.shape):
        patch = grey[y : y + 11, x : x + 11]
        assert found[y, x, k] == pytest.approx(
            abs((patch * kernels[k]).sum()) / np.sqrt((patch**2).sum() + 1e-4), abs=1e-4
        )


def test_c1_is_the_maximum_over_places_and_two_scales(rng):
    fine, coarse = rng.random((30, 42, 4)), rng.random((24, 34, 4))
    found = hmax.c1(fine, coarse)
    assert found.shape == (5, 7, 4)
    for row, column, k in np.ndindex(found.shape):
        values = []
        for y, x in product(range(5 * row, 5 * row + 10), range(5 * column, 5 * column + 10)):
            same_y, same_x = int((y + 5.5) / 40 * 34) - 5, int((x + 5.5) / 52 * 44) - 5
            values += [fine[y, x, k], coarse[min(max(same_y, 0), 23), min(max(same_x, 0), 33), k]]
        assert found[row, column, k] == max(values)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("side", [4, 8])
def test_s2_and_c2_are_each_prototypes_best_gaussian_match(rng, side, sparse):
    bands = [rng.random((rows, rows + 2, 4), np.float32) / 2 for rows in (10, 8, 5)]
    values = rng.random((3, side, side, 4), np.float32) / 2
    values[sparse & (values < values.max(axis=3, keepdims=True))] = np.nan
    windows = [
        b[y : y + side, x : x + side]
        for b in bands
        for y in range(len(b) - side + 1)
        for x in range(b.shape[1] - side + 1)
    ]
    squared = np.array([[np.nansum((window - prototype) ** 2) for prototype in values] for window in windows])
    units = hmax.Prototypes(values)
    assert_allclose(units.s2_distances(hmax.patches(bands, side)) + units.norms, squared, atol=1e-4)
    assert_allclose(units.c2(bands), np.exp(-squared / (2 * (side / 4) ** 2)).max(axis=0), atol=1e-5)


def test_inhibition_silences_the_lower_part_of_the_range():
    assert hmax.inhibit(np.array([[1, 2, 3, 5.0]]), 0.5).tolist() == [[0, 0, 3, 5]]


def test_the_pyramid_has_ten_scales_a_quarter_octave_apart():
    assert [len(level) for level in hmax.pyramid(GREY, 140, 10)] == [140, 118, 99, 83, 70, 59, 49, 42, 35, 29]


@pytest.mark.parametrize("sparse", [False, True])
def test_an_image_matches_its_own_prototypes_exactly(tmp_path, sparse):
    write_pictures(tmp_path, "ab", 0)
    own, other = find_images(tmp_path)
    settings = model_settings("hmax", prototypes=12, sparse=sparse, inhibition=0.5 * sparse)
    extract = hmax.extractor(settings, hmax.learn([own], settings, 0))
    assert_allclose(extract(own).values, np.ones(12), atol=1e-5)
    assert extract(other).values.max() < 1 - 1e-4


@pytest.mark.parametrize("change", ["shift", "rescale"])
def test_c2_tolerates_changes_better_than_pixels(tmp_path, change):
    def place(patch, moved):
        patch = ndimage.zoom(patch, 0.7) if moved and change == "rescale" else patch
        canvas, corner = np.full((160, 160), 128, np.uint8), 80 - len(patch) // 2 + 25 * (moved and change == "shift")
        canvas[corner : corner + len(patch), corner : corner + len(patch)] = patch
        Image.fromarray(canvas).save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.png")
        return path

    patches = [
        photo[y : y + 160 : 2, 100:260:2]
        for photo in (data.camera(), data.brick(), data.grass(), data.astronaut()[..., 1])
        for y in (0, 170, 340)
    ]
    before, after = ([place(patch, moved) for patch in patches] for moved in (False, True))
    settings = model_settings("hmax", prototypes=400)
    dictionary = hmax.learn([place(data.coins()[y : y + 80, 30:110], False) for y in (20, 100, 180)], settings, 0)

    def recognised(extract):
        first, second = (np.array([extract(path).values.ravel() for path in paths]) for paths in (before, after))
        likeness = np.corrcoef(first - first.mean(axis=0), second - second.mean(axis=0))[:12, 12:]
        return np.diag(likeness).mean()

    assert recognised(hmax.extractor(settings, dictionary)) > recognised(model_settings("pixels").extractor()) + 0.1
