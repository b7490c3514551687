import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from samples import save_image
from voxlens.datasets.array import ArrayReader
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.nifti import NiftiReader
from voxlens.files import large, storage


@pytest.mark.parametrize("kind", ["nifti", "array"])
def test_a_large_import_streams_through_the_disk_to_the_same_dataset(here, rng, monkeypatch, kind):
    betas = rng.standard_normal((40, 40, 40, 100), np.float32)
    betas[:3], betas[5, :, :, 7], betas[6, :, :, 50:], betas[..., 99] = 0, np.nan, 0, np.nan
    stimuli = [*(np.arange(99) % 10), "unused"]
    pd.DataFrame({"run": np.arange(100) // 50, "stimulus": stimuli}).to_csv("trials.csv", index=False)
    np.save("betas.npy", betas.reshape(-1, 100))
    reader = {
        "nifti": NiftiReader(subjects=["1"], betas=save_image("betas.nii", betas), trials="trials.csv"),
        "array": ArrayReader(subjects=["1"], betas="betas.npy", trials="trials.csv"),
    }[kind]
    for module, name in ((large, "HELD_BYTES"), (storage, "HELD_BYTES"), (large, "BLOCK_VALUES")):
        monkeypatch.setattr(module, name, 200_000)

    tracemalloc.start()
    reader.read(unused={"unused"}).save("dataset.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < betas.nbytes / 3
    assert_array_equal(Dataset.load("dataset.npz").responses, betas[[3, 4, *range(7, 40)], ..., :99].reshape(-1, 99).T)


def test_a_callers_array_on_disk_keeps_its_changes(tmp_path):
    np.save(tmp_path / "zeros.npy", np.zeros((50, 1000), np.float32))
    values = np.load(tmp_path / "zeros.npy", mmap_mode="c")
    values += 1
    assert large.take(np.asarray(values)).all()
    assert values.all()
