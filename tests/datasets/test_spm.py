import shutil

import numpy as np
import pytest
from nilearn.glm.first_level import spm_hrf
from scipy.io import savemat
from scipy.linalg import block_diag

from samples import SHAPE, save_image
from voxlens.datasets.spm import SPMReader
from voxlens.errors import InputError

STEP, REPETITION, SCANS = 0.125, 2, 120
READER = SPMReader(subjects=["01"], path=".")


def structs(rows):
    return np.array([tuple(row.values()) for row in rows], [(field, object) for field in rows[0]])


def write_betas(count):
    """Each beta's first voxel holds its number."""
    for number, values in enumerate(np.random.default_rng(0).normal(size=(count, *SHAPE)), start=1):
        values[0, 0, 0] = number
        save_image(f"beta_{number:04}.nii", values)


def write_model(*sessions, volterra=False, joined=None):
    """Write a design as SPM lays it out. A session is a list of each condition's names and onsets."""
    response, blocks, built, start = spm_hrf(REPETITION, 16), [], [], 0
    for number, conditions in enumerate(sessions):
        columns, contrasts = [], []
        for names, onsets in conditions:
            sticks = np.bincount((np.array(onsets) / STEP).astype(int), minlength=16 * SCANS) / STEP
            contrasts.append({"i": len(columns) + 1.0 + np.arange(len(names)), "name": names[0]})
            for power in range(len(names)):
                modulated = sticks * np.sin(np.arange(len(sticks))) ** power
                columns.append(np.convolve(modulated, response)[8 : 16 * SCANS : 16])
        if volterra:
            contrasts.append({"i": len(columns) + 1.0, "name": f"{contrasts[0]['name']}x{contrasts[0]['name']}"})
            columns.append(columns[0] ** 2)
        if joined == "by hand":
            columns.append(np.arange(SCANS) < SCANS // 2)
        inputs = [
            {"name": np.array(n, object), "ons": np.array(o, float), "dur": 0.0 * np.array(o)} for n, o in conditions
        ]
        places = {"row": SCANS * number + 1.0 + np.arange(SCANS), "col": start + 1.0 + np.arange(len(columns))}
        built.append({"U": structs(inputs), **places, "Fc": structs(contrasts)})
        blocks.append(np.transpose(columns))
        start += len(columns)
    lengths = [SCANS // 2] * 2 if joined == "by SPM" else [SCANS] * len(sessions)
    matrix = np.hstack([block_diag(*blocks), block_diag(*(np.ones((length, 1)) for length in lengths))])
    basis = {"UNITS": "secs", "name": "hrf", "order": 1.0, "dt": STEP, "bf": response}
    model = {"xY": {"RT": 2.0}, "nscan": lengths, "xBF": basis, "Sess": structs(built), "xX": {"X": matrix}}
    savemat("SPM.mat", {"SPM": model})
    write_betas(matrix.shape[1])


def read(**options):
    dataset = READER.but(**options).read()
    found = zip(dataset.trials["run"], dataset.trials["stimulus"], dataset.responses[:, 0].astype(int))
    return list(found), dataset


@pytest.mark.parametrize("volterra", [False, True])
def test_only_conditions_are_read_whatever_their_names(here, volterra):
    first = [(["face", "facexRT"], [10, 50, 90]), (["press"], [30]), (["size^2"], [130, 170])]
    write_model(first, [(["old\nhouse", "rating"], [7.5, 60, 100])], volterra=volterra)
    found, dataset = read(ignore=["press"])
    assert found == [("1", "face", 1), ("1", "size^2", 4), ("2", "old house", 5 + volterra)]
    assert list(dataset.trials["onset"][:2]) == ["50", "150"]


@pytest.mark.parametrize("onsets", [[], [2 * SCANS + 20], [2 * SCANS - 2]], ids=["none", "after the end", "at the end"])
def test_a_condition_that_a_session_lacks_is_left_out_by_name(here, onsets):
    write_model([(["face"], [10, 90]), (["error"], onsets)], [(["face"], [10, 90]), (["error"], [50])])
    found, dataset = read()
    assert found == [("1", "face", 1), ("2", "face", 3), ("2", "error", 4)]
    assert dataset.left_out == ("error in session 1",)


@pytest.mark.parametrize("joined", ["by SPM", "by hand"])
def test_concatenated_sessions_are_split_again_or_refused(here, joined):
    conditions = [(["face"], [10, 50]), (["house"], [30, 70]), (["face"], [130, 170]), (["house"], [150, 190])]
    write_model([*conditions, (["press"], [20, 140])], joined=joined)
    assert read(ignore=["press"])[0] == [("1", "face", 1), ("1", "house", 2), ("2", "face", 3), ("2", "house", 4)]
    with pytest.raises(InputError, match=r"concatenated sessions.*'press'"):
        read()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newline-in-name", [("1", "to", 1), ("1", "task001 co", 2)]),
        ("derivatives", [("1", "to", 1), ("1", "task001 co", 4)]),
        ("two-sessions", [("1", "Inc", 1), ("1", "Con", 2), ("2", "Inc", 3), ("2", "Con", 4)]),
    ],
)
def test_real_designs(here, real, name, expected):
    shutil.copy(real / f"spm/{name}.mat", "SPM.mat")
    write_betas(7)
    assert read()[0] == expected


def test_a_real_fir_model_is_refused(here, real):
    shutil.copy(real / "spm/fir.mat", "SPM.mat")
    with pytest.raises(InputError, match="Finite Impulse Response"):
        READER.outline()
