import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from samples import AFFINE
from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.loading import as_space, read_map, stored_space
from voxlens.spaces.maps import Map
from voxlens.spaces.overlap import coverage, mean_map, shared_space
from voxlens.spaces.unplaced import Unplaced
from voxlens.spaces.volume import Volume

SHAPE = (5, 4, 3)
FLIP = np.array([[-1, 0, 0, 4], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


@given(st.integers(0, 1000))
def test_clusters_are_those_of_scipy(seed):
    mask, marked = np.random.default_rng(seed).random((2, *SHAPE)) < 0.65
    assert_array_equal(as_space(mask).clusters(marked[mask]), ndimage.label(mask & marked)[0][mask])


@given(st.integers(0, 1000), st.sampled_from(["volume", "flipped", "unplaced"]))
def test_subjects_meet_at_the_same_places(seed, kind):
    rng = np.random.default_rng(seed)
    (first, second), values = rng.random((2, *SHAPE)) < 0.7, rng.normal(size=SHAPE)
    spaces, theirs = [Volume(mask, Grid(SHAPE, AFFINE)) for mask in (first, second)], values[second]
    if kind == "flipped":
        spaces[1], theirs = Volume(second[::-1], Grid(SHAPE, AFFINE @ FLIP)), values[::-1][second[::-1]]
    elif kind == "unplaced":
        spaces = [Unplaced(mask.ravel()) for mask in (first, second)]
    shared, (covered, counts) = shared_space(spaces), coverage(spaces)
    assert_array_equal(shared.mask.ravel(), (first & second).ravel())
    assert_array_equal(counts, (1 * first + second)[first | second])
    means = mean_map([Map(3 * values[first], spaces[0]), Map(theirs, spaces[1])], covered)
    assert_allclose(means, np.where(first & second, 2 * values, np.nan)[first | second])


def test_a_map_and_a_stored_space_come_back_as_they_were(rng, tmp_path):
    space = as_space(nib.Nifti1Image(np.uint8(rng.random(SHAPE) < 0.5), AFFINE))
    stored_space(space.arrays()).write_map(tmp_path / "map.nii.gz", values := rng.normal(size=space.size), True)
    found = read_map(tmp_path / "map.nii.gz")
    assert found.simulated
    assert_allclose(found.values[space.positions_in(found.space)], values, rtol=1e-6)
    assert np.isnan(found.values).sum() == space.mask.size - space.size
    assert_allclose(space.coordinates(3), nib.affines.apply_affine(AFFINE, np.argwhere(space.mask)[3]))


def test_features_without_positions_keep_their_columns_and_refuse_geometry():
    space = stored_space(Unplaced.of(4).subset(np.array([True, False, True, True])).arrays())
    assert_array_equal(space.to_image(np.array([1, 2, 3])), [1, np.nan, 2, 3])
    with pytest.raises(InputError, match="searchlight needs features with positions"):
        space.searchlights()
    with pytest.raises(InputError, match="4 on one side and 5 on the other"):
        space.positions_in(Unplaced.of(5))
