"""Arrays as people save them, subjects found from paths, and participants tables."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from voxlens.datasets.array import ArrayReader
from voxlens.datasets.subjects import find_subjects, participants_column
from voxlens.errors import InputError
from voxlens.spaces.places import Places

VALUES = np.random.default_rng(0).normal(size=(6, 9)).round(4)
TRIALS = pd.DataFrame({"run": [1, 1, 1, 2, 2, 2], "stimulus": list("abcabc")})
NAMED = pd.DataFrame(VALUES).add_prefix("voxel")


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["group/patterns"], file["runs"] = VALUES, TRIALS["run"]


WAYS = {
    "plain.npy": lambda path: np.save(path, VALUES),
    "zipped.npz": lambda path: np.savez(path, x=VALUES, runs=TRIALS["run"]),
    "columns.mat": lambda path: savemat(path, {"Y": VALUES.T, "partVec": TRIALS[["run"]].to_numpy()}),
    "nested.h5": hdf5,
    "spaces.txt": lambda path: np.savetxt(path, VALUES),
    "pandas.csv": lambda path: pd.DataFrame(VALUES).to_csv(path),
    "numbered.tsv": lambda path: pd.DataFrame(VALUES).to_csv(path, sep="\t", index=False),
    "german.csv": lambda path: NAMED.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-8-sig"),
    "labelled.csv": lambda path: TRIALS.rename(columns=str.title).join(NAMED).to_csv(path, index=False),
    "r.tsv": lambda path: NAMED.to_csv(path, sep="\t", index_label=False),
    "titled.csv": lambda path: Path(path).write_text("Betas of subject 1\n\n" + NAMED.to_csv(index=False) + ",,\n"),
}


def read(path, **options):
    TRIALS.to_csv("trials.csv", index=False)
    return ArrayReader(subjects=["1"], betas=path, trials="trials.csv", **options).read()


@pytest.mark.parametrize("path", WAYS)
def test_every_way_to_save_an_array_gives_the_same_responses(here, path):
    WAYS[path](path)
    assert_allclose(read(path).responses, VALUES, atol=1e-6)


def test_an_array_that_is_unclear_is_refused(here):
    savemat("two.mat", {"betas": VALUES, "residuals": -VALUES})
    with pytest.raises(InputError, match=r"two\.mat holds several arrays: betas, residuals"):
        read("two.mat")
    assert_allclose(read("two.mat", variable="residuals").responses, -VALUES, atol=1e-6)
    np.save("short.npy", VALUES[1:])
    with pytest.raises(InputError, match=r"short\.npy has shape \(5, 9\), and trials\.csv has 6 rows"):
        read("short.npy")
    np.save("objects.npy", VALUES.astype(object))
    with pytest.raises(InputError, match=r"objects\.npy cannot be read"):
        read("objects.npy")


def test_regions_of_an_array_count_its_columns_as_they_were_given(here):
    np.save("gap.npy", np.where(np.arange(9) == 1, np.nan, VALUES))
    np.save("mask.npy", np.arange(9) < 3)
    Path("atlas.txt").write_text("1\n1\n1\n1\n0\n2\n2\n2\n2\n")
    Path("names.csv").write_text("index,name\n1,left\n2,right\n")
    places = Places(regions={"first": "mask.npy"}, atlas="atlas.txt", atlas_labels="names.csv")
    found = {name: list(features) for name, features in places.read(read("gap.npy").space).regions.items()}
    assert found == {"first": [0, 1], "left": [0, 1, 2], "right": [4, 5, 6, 7]}


def test_subjects_are_found_where_every_slot_agrees(here):
    for folder, name in (("10", "10"), ("2", "2"), ("3", "old")):
        Path(f"a [b]/sub-{folder}").mkdir(parents=True)
        Path(f"a [b]/sub-{folder}/sub-{name}.npy").touch()
    Path("a [b]/sub-2.html").touch()
    assert find_subjects("a [b]/sub-{subject}/sub-{subject}.npy") == ["2", "10"]
    assert find_subjects("a [b]/sub-{subject}/") == ["2", "3", "10"]
    with pytest.raises(InputError, match="finds nothing"):
        find_subjects("sub-{subject}.npy")


def test_participants_are_matched_however_a_spreadsheet_left_their_names(here):
    Path("people.csv").write_text("Participant ID;Group\nsub-01;a\n2;b\nSUB-03;n/a\n")
    assert participants_column("people.csv", "group", ["01", "02", "03"]) == {"01": "a", "02": "b"}
    with pytest.raises(InputError, match="no row for subject 04"):
        participants_column("people.csv", "group", ["04"])
