"""Separate fits, smoothing, and GLMsingle's files."""

from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nilearn.image import smooth_img
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import single_trials
from datasets.test_bold import SCANS, assert_planted, read, stem, study, write_run
from samples import AFFINE, SHAPE, save_image, write_subject
from voxlens.datasets.array import ArrayReader
from voxlens.datasets.glmsingle import GLMsingleReader
from voxlens.datasets.separate import separate_betas
from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.volume import Volume


@settings(max_examples=6)
@given(st.floats(2, 20), st.floats(-0.5, 0.9), st.integers(0, 1000))
def test_separate_betas_equal_a_loop_of_nilearn_fits(spacing, memory, seed):
    rng = np.random.default_rng(seed)
    wanted, nuisance = single_trials.design(60, 2, spacing, rng)
    bold = wanted @ rng.normal(3, 3, (wanted.shape[1], 8)) + lfilter(
        [1], [1, -memory], rng.normal(size=(60, 8)), axis=0
    )
    assert_allclose(
        separate_betas(bold, wanted, nuisance), single_trials.nilearn_loop(bold, wanted, nuisance), atol=1e-6
    )


def test_separate_fits_find_the_planted_betas_and_a_lone_trial(here):
    write_run(1)
    assert_planted(read(betas="lss", high_pass=0))
    assert "sum of the others" in study(betas="lss").config.datasets["d"].describe()
    write_run(1, events=lambda table: table[:1])
    write_run(2, events=lambda table: table[1:2])
    assert_allclose(read(betas="lss").responses, read(betas="trial").responses, atol=1e-4)


def test_separate_fits_take_more_events_than_one_model_can(here):
    write_run(1, events=lambda _: pd.DataFrame({"onset": np.arange(120) * 1.5, "duration": 1, "trial_type": "a"}))
    with pytest.raises(InputError, match="cannot tell apart"):
        read(betas="trial")
    assert read(betas="lss").responses.shape == (120, 27)


def test_smoothing_is_nilearns_inside_and_takes_nothing_from_outside(rng):
    volume, space = rng.normal(size=(21, 21, 15)).astype(np.float32), Volume.on(Grid((21, 21, 15), AFFINE))
    space.smooth(rows := volume.reshape(1, -1).copy(), np.ones(space.size, bool), 5)
    expected, inner = smooth_img(nib.Nifti1Image(volume, AFFINE), 5).get_fdata(), (slice(5, -5),) * 3
    assert_allclose(rows.reshape(volume.shape)[inner], expected[inner], atol=1e-5)
    space.smooth(rows := np.where(volume > 0, 7, np.nan).reshape(1, -1), volume.ravel() > 0, 5)
    assert_allclose(rows[0], np.where(volume > 0, 7, np.nan).ravel(), rtol=1e-5)


def test_a_smoothed_study_has_the_betas_of_smoothed_scans(here):
    write_run(1)
    smoothed, path = read(smoothing=4), f"{stem(1)}_desc-preproc_bold.nii.gz"
    assert smoothed.responses.std(axis=1).mean() < read().responses.std(axis=1).mean() / 2
    smoothed.space.smooth(scans := smoothed.space.read_values(path), np.ones(27, bool), 4)
    save_image(path, scans.T.reshape(3, 3, 3, SCANS))
    assert_allclose(read().responses, smoothed.responses, atol=1e-4)


@pytest.fixture
def single(here, rng):
    betas, mask = write_subject(".", "01")[0].astype(np.float32), rng.random(SHAPE) < 0.6
    with h5py.File("python.hdf5", "w") as python, h5py.File("matlab.mat", "w", userblock_size=512) as matlab:
        python["betasmd"], matlab["modelmd"] = betas, betas.T
    files = {
        "trials": "sub-01_trials.tsv",
        "reference": "sub-01_betas.nii.gz",
        "mask": save_image("mask.nii", np.uint8(mask)),
    }
    return GLMsingleReader(subjects=["01"], path="python.hdf5", **files), betas[mask].T


@pytest.mark.parametrize("path", ["python.hdf5", "matlab.mat"])
def test_glmsingles_files_are_read_in_either_order_of_axes(single, path):
    dataset = single[0].but(path=path).read()
    assert_array_equal(dataset.responses, single[1])
    assert_array_equal(dataset.space.grid.affine, AFFINE)


def test_its_list_of_voxels_is_an_array(single):
    with h5py.File("list.hdf5", "w") as file:
        file["betasmd"] = single[1].T[:, None, None]
    with pytest.raises(InputError, match="use `format: array`"):
        single[0].but(path="list.hdf5").outline()
    reader = ArrayReader(subjects=["01"], betas="list.hdf5", variable="betasmd", trials="sub-01_trials.tsv")
    assert_array_equal(reader.read().responses, single[1])


def test_its_pickles_and_a_short_table_are_refused(single):
    Path("short.tsv").write_text("run\tstimulus\n1\ta\n")
    for options, message in (({"path": "TYPED.npy"}, "is a pickle"), ({"trials": "short.tsv"}, "1 rows for the 24")):
        with pytest.raises(InputError, match=message):
            single[0].but(**options).outline()
