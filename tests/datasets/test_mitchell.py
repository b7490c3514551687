import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

from voxlens.datasets.mitchell import MitchellReader
from voxlens.demo.nouns import write_subject
from voxlens.errors import InputError


@pytest.fixture
def path(tmp_path):
    write_subject(tmp_path / "P1.mat", "P1", 0, 1, (5, 6, 4), 50)
    return tmp_path / "P1.mat"


def read(path):
    return MitchellReader(subjects=["P1"], path=str(path)).read()


def test_each_column_lands_where_coord_to_col_says(path):
    raw, dataset = loadmat(path), read(path)
    assert (raw["data"].shape, raw["data"][0, 0].shape, raw["info"].shape) == ((360, 1), (1, 50), (1, 360))
    columns = raw["meta"]["coordToCol"][0, 0].astype(int)
    assert (dataset.space.mask == (columns > 0)).all()
    for trial in (0, 200):
        assert_allclose(dataset.responses[trial], raw["data"][trial, 0][0, columns[dataset.space.mask] - 1], rtol=1e-6)
        info = raw["info"][0, trial]
        assert list(dataset.trials.iloc[trial]) == [str(trial // 60 + 1), info["word"][0], info["cond"][0]]
    assert dataset.simulated
    assert dataset.space.grid.code == 0


def test_version_7_3_reads_as_version_5(path):
    raw = loadmat(path, simplify_cells=True)
    with h5py.File(later := path.with_name("later.mat"), "w", userblock_size=512) as file:
        store = file.create_group("#refs#")

        def put(group, name, value):
            text = isinstance(value, str)
            group[name] = np.array([[ord(c)] for c in value], np.uint16) if text else np.atleast_2d(value).T
            group[name].attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
            return group[name].ref

        def references(values):
            return np.array([[put(store, str(len(store)), value) for value in values]], h5py.ref_dtype)

        file["data"] = references(raw["data"])
        file["data"].attrs["MATLAB_class"] = np.bytes_("cell")
        for name in raw["info"][0]:
            file[f"info/{name}"] = references([trial[name] for trial in raw["info"]]).T
        for name, value in raw["meta"].items():
            put(file.require_group("meta"), name, value)
        for name in ("info", "meta"):
            file[name].attrs["MATLAB_class"] = np.bytes_("struct")
    with later.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_allclose(read(later).responses, read(path).responses)
    assert read(later).trials.equals(read(path).trials)


def test_a_missing_file_says_where_to_download_it(tmp_path):
    with pytest.raises(InputError, match=r"Download it from http://www\.cs\.cmu\.edu"):
        read(tmp_path / "absent.mat")


def test_a_damaged_file_is_named(path):
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"P1\.mat cannot be read"):
        read(path)
