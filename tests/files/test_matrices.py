import numpy as np
import pandas as pd
import pytest
import rsatoolbox
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.spatial.distance import squareform

from voxlens.errors import InputError
from voxlens.files.matrices import RDM, read_features, read_rdm, write_rdm, write_rsatoolbox
from voxlens.files.names import Wanted

NAMES = ["img10", "007", "NA", "img 2"]
PAIRS = np.array([0.5, 1.5, 2.25, 3, 4, 5])
SQUARE = pd.DataFrame(squareform(PAIRS), NAMES, NAMES)


def as_npy(path, values):
    np.save(path, values)
    path.with_suffix(".txt").write_text("\n".join(NAMES) + "\n", encoding="utf-8")


WRITERS = {
    "own.tsv": lambda path: write_rdm(path, RDM(NAMES, SQUARE.to_numpy())),
    "pandas.csv": SQUARE.to_csv,
    "r.tsv": lambda path: SQUARE.to_csv(path, sep="\t", index_label=False),
    "german.csv": lambda path: SQUARE.to_csv(path, sep=";", decimal=","),
    "reordered.csv": SQUARE.iloc[::-1, [2, 0, 3, 1]].to_csv,
    "lower.csv": SQUARE.where(np.tri(4) > 0).to_csv,
    "upper.csv": SQUARE.where(np.tri(4) == 0, 0).to_csv,
    "file names.csv": SQUARE.rename(index="{}.JPG".format, columns=str.upper).to_csv,
    "square.npy": lambda path: as_npy(path, SQUARE.to_numpy()),
    "pairs.npy": lambda path: as_npy(path, PAIRS),
    "cells.mat": lambda path: savemat(path, {"rdm": SQUARE.to_numpy(), "stimuli": np.array(NAMES, object)}),
    "own.h5": lambda path: write_rsatoolbox(path, ["é"], NAMES, PAIRS[None]),
    "peer.h5": lambda path: rsatoolbox.rdm.RDMs(PAIRS[None], pattern_descriptors={"conds": NAMES}).save(str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_of_an_rdm_reads_alike(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_allclose(read_rdm(tmp_path / name).pairs(NAMES), PAIRS)


def test_rsatoolbox_loads_our_rdms(tmp_path):
    write_rsatoolbox(tmp_path / "ours.h5", ["V1 é", "IT"], NAMES, np.array([PAIRS, 2 * PAIRS]))
    loaded = rsatoolbox.rdm.load_rdm(str(tmp_path / "ours.h5"))
    assert list(loaded.pattern_descriptors["stimulus"]) == NAMES
    assert_allclose(loaded.subset("name", "IT").dissimilarities[0], 2 * PAIRS)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (6 - SQUARE, "similarities"),
        (SQUARE + np.triu(np.ones((4, 4)), 1), "two different values"),
        (SQUARE.replace(3, np.nan), "no value for 007 and NA"),
        (SQUARE.iloc[:3], "no row for stimulus img 2"),
        (SQUARE.rename(index={"007": "7"}), "leading zeros"),
        (SQUARE.rename(index={"007": "NA"}), "more than once"),
    ],
)
def test_faulty_rdms_name_the_cause(tmp_path, table, cause):
    table.to_csv(tmp_path / "rdm.csv")
    with pytest.raises(InputError, match=cause):
        read_rdm(tmp_path / "rdm.csv")


def test_features_keep_their_names_in_every_format(tmp_path, rng):
    values = rng.normal(size=(4, 3))
    pd.DataFrame(values, columns=list("abc")).assign(Stimulus=NAMES).to_csv(tmp_path / "with row numbers.csv")
    as_npy(tmp_path / "features.npy", values)
    savemat(tmp_path / "features.mat", {"X": values, "names": NAMES})
    for name in ("with row numbers.csv", "features.npy", "features.mat"):
        stimuli, found = read_features(tmp_path / name)
        assert stimuli == NAMES
        assert_allclose(found, values)


@given(st.permutations(["stimulus", "Stimulus 2", "a,b", "c;d", 'say "x"', "=1+1", "0", "1.5", "é"]), st.booleans())
def test_awkward_names_survive_our_own_table(tmp_path_factory, names, capitals):
    names, path = [name.upper() if capitals else name for name in names[:4]], tmp_path_factory.mktemp("a") / "r.tsv"
    write_rdm(path, RDM(names, SQUARE.to_numpy()))
    assert_allclose(read_rdm(path).pairs(names), PAIRS)


def toolbox(path):
    structs = np.empty((1, 2, 2), [("RDM", object), ("name", object)])
    for subject, session in np.ndindex(2, 2):
        values = (2 + 4 * subject + (-1) ** session) * PAIRS
        structs[0, subject, session] = (
            squareform(values) if session else values,
            f"IT | S{subject} | Session: {session}",
        )
    savemat(path, {"RDMs": structs})


def peer(path):
    about = {"region": ["IT", "IT"], "subject": ["S0", "S1"]}
    rsatoolbox.rdm.RDMs(np.outer([2, 6], PAIRS), rdm_descriptors=about).save(str(path))


STACK = np.multiply.outer([2, 6], SQUARE.to_numpy())
MANY = {
    "toolbox.mat": (toolbox, ["s1", "IT"]),
    "pattern.mat": (toolbox, "it | s1 | *"),
    "variables.mat": (lambda path: savemat(path, {"V1": 2 * PAIRS, "V10": 3 * PAIRS, "V1_left": 6 * PAIRS}), "V1_left"),
    "last axis.mat": (lambda path: savemat(path, {"rdms": STACK.T}), "2"),
    "stack.npy": (lambda path: np.save(path, STACK), "2"),
    "cube.npy": (lambda path: np.save(path, np.vstack([STACK, 5 * STACK]).T), "2"),
    "peer.h5": (peer, ["S1"]),
}


@pytest.mark.parametrize("name", MANY)
def test_one_of_many_rdms_is_chosen_and_named_by_another_file(tmp_path, name):
    (write, choice), path = MANY[name], tmp_path / name
    write(path)
    (names := tmp_path / "names.txt").write_text("\n".join(NAMES))
    assert_allclose(read_rdm(path, names, choice).pairs(NAMES), 6 * PAIRS)
    with pytest.raises(InputError, match="Choose with `rdm`"):
        read_rdm(path, names)
    with pytest.raises(InputError, match="a file given as `names`"):
        read_rdm(path, None, choice)


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_bare_numbers_take_their_names_from_a_table(tmp_path, separator):
    np.savetxt(tmp_path / "bare.txt", SQUARE, delimiter=separator)
    pd.DataFrame({"Stimulus": NAMES, "group": 1}).to_csv(tmp_path / "names.csv")
    assert_allclose(read_rdm(tmp_path / "bare.txt", tmp_path / "names.csv").pairs(NAMES), PAIRS)


def test_a_subjects_number_is_not_taken_for_a_sessions(tmp_path):
    about = {"subj": [1, 1, 2, 2], "session": [1, 2, 1, 2]}
    rdms = rsatoolbox.rdm.RDMs(np.outer([1, 3, 10, 30], PAIRS), rdm_descriptors=about, pattern_descriptors={"c": NAMES})
    rdms.save(str(tmp_path / "peer.h5"))
    assert_allclose(read_rdm(tmp_path / "peer.h5", choice=["1"]).pairs(NAMES), 2 * PAIRS)
    savemat(tmp_path / "own.mat", {"IT": PAIRS, "left_IT": 2 * PAIRS, "stimuli": np.array(NAMES, object)})
    assert_allclose(read_rdm(tmp_path / "own.mat", choice=["IT"]).pairs(NAMES), PAIRS)


def test_the_matlab_toolboxs_real_structs_give_the_reference_rdms(real, tmp_path):
    reference = read_rdm(real / "objects92/brain/sub-01_IT.tsv")
    (names := tmp_path / "names.txt").write_text("\n".join(reference.stimuli))
    assert_allclose(
        read_rdm(real / "matlab-rdms/92_brainRDMs.mat", names, ["hIT", "BE"]).square, reference.square, atol=1e-3
    )
    animacy = read_rdm(real / "matlab-rdms/92_modelRDMs.mat", names, "animacy")
    assert_allclose(animacy.square, read_rdm(real / "objects92/models/animacy.tsv").square)


@pytest.mark.parametrize("signal", [0, 1])
def test_a_cross_validated_rdm_is_read_and_its_similarities_are_not(tmp_path, rng, signal):
    halves = signal * rng.normal(size=(30, 100)) + rng.normal(size=(2, 30, 100))
    correlations, names = np.corrcoef(*halves)[:30, 30:], [f"s{number}" for number in range(30)]
    pd.DataFrame(1 - correlations, names, names).to_csv(path := tmp_path / "rdm.csv")
    assert_allclose(read_rdm(path).pairs(names), squareform(1 - (correlations + correlations.T) / 2, checks=False))
    if signal:
        pd.DataFrame(correlations, names, names).to_csv(path)
        with pytest.raises(InputError, match="similarities"):
            read_rdm(path)


@pytest.mark.parametrize("name", ["pandas.csv", "square.npy", "pairs.npy"])
def test_an_excluded_stimulus_may_be_nan(tmp_path, name):
    square = SQUARE.copy()
    square.loc["NA"] = square["NA"] = np.nan
    path, kept = tmp_path / name, ["img10", "007", "img 2"]
    values = squareform(square, checks=False) if "pairs" in name else square
    square.to_csv(path) if name.endswith("csv") else as_npy(path, values)
    assert_allclose(read_rdm(path, wanted=Wanted(["na"])).square, SQUARE.loc[kept, kept])
