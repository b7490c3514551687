"""A table that names its rows or columns is joined by those names, wherever it is used."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from samples import run_jobs
from voxlens.datasets.array import ArrayReader
from voxlens.decoding.applying import write_classes
from voxlens.errors import InputError
from voxlens.files.matrices import read_named_features, read_rdm
from voxlens.files.storage import load_table
from voxlens.study.study import Study

RNG = np.random.default_rng(0)
STIMULI, PARCELS = [f"s{number}" for number in range(16)], [f"Parcel {number}" for number in range(12)]
ORDER = np.concatenate([RNG.permutation(16) for _ in range(2)])
TRIALS = pd.DataFrame({"run": np.arange(32) // 16 + 1, "stimulus": np.take(STIMULI, ORDER), "category": ORDER % 2})
FEATURES = pd.DataFrame(RNG.normal(size=(16, 3)), pd.Index(STIMULI, name="stimulus"), ["size", "index", "hue"])
FEATURES["size"] += 2 * (np.arange(16) % 2)
CODE = FEATURES.to_numpy()[ORDER] @ RNG.normal(size=(3, 12))
PEOPLE = {name: pd.DataFrame(CODE + 2 * RNG.normal(size=CODE.shape), columns=PARCELS).round(4) for name in "12"}
RDM = pd.DataFrame(np.abs(FEATURES[["hue"]].to_numpy() - FEATURES["hue"].to_numpy()), FEATURES.index, STIMULI)
ATLAS = pd.DataFrame({"parcel": PARCELS, "region": np.arange(12) // 4})


def read(table, trials=TRIALS, **saving):
    table.to_csv("betas.csv", **{"index": False} | saving)
    trials.to_csv("trials.csv", index=False)
    return ArrayReader(subjects=["1"], betas="betas.csv", trials="trials.csv").read()


def results(shuffle):
    """Run every kind of analysis, and apply a decoder, with each named table as `shuffle` leaves it."""
    for name, patterns in PEOPLE.items():
        table = TRIALS[["run", "stimulus"]].join(patterns)
        (shuffle(table) if name == "2" else table).to_csv(f"{name}.csv", index=False)
    TRIALS.to_csv("trials.csv", index=False)
    shuffle(FEATURES.reset_index()).to_csv("features.csv", index=False)
    shuffle(RDM).to_csv("rdm.csv")
    shuffle(ATLAS).to_csv("atlas.csv", index=False)
    Path("names.csv").write_text("index,name\n1,front\n2,back\n")
    dataset = {"format": "array", "subjects": "all", "betas": "{subject}.csv", "trials": "trials.csv", "space": "one"}
    shared = {"dataset": "d", "atlas": "atlas.csv", "atlas_labels": "names.csv"}
    run_jobs(
        {
            "datasets": {"d": dataset | {"subjects": ["1", "2"]}},
            "models": {"f": {"kind": "features", "path": "features.csv"}, "r": {"kind": "rdm", "path": "rdm.csv"}},
            "decoding": {"a": shared | {"decoders": ["ridge"], "splits": ["runs", "subjects"], "permutations": 19}}
            | {"saved": {"dataset": "d", "decoders": ["ridge"], "splits": ["runs"], "permutations": 0, "save": True}},
            "rsa": {"a": shared | {"models": ["f", "r"], "draws": 20, "min_voxels": 2}},
            "encoding": {"a": shared | {"models": ["f"], "draws": 20, "folds": 2}},
        }
    )
    shuffle(TRIALS.join(PEOPLE["1"])).to_csv("new.csv", index=False)
    write_classes(Path("results/decoding/saved/sub-2/ridge.npz"), Path("new.csv"), Path("new.tsv"), None, None, None)
    tables = ["decoding/a/scores", "rsa/a/partition", "encoding/a/scores"]
    applied = load_table("new.tsv").sort_values(["run", "stimulus"], ignore_index=True).drop(columns="trial")
    return [*(load_table(f"results/{name}.tsv") for name in tables), applied.sort_index(axis=1)]


@pytest.fixture(scope="module")
def unshuffled(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("plain")):
        return results(lambda table: table)


@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_shuffling_rows_and_columns_changes_no_result(tmp_path_factory, unshuffled, seed):
    rng = np.random.default_rng(seed)
    with chdir(tmp_path_factory.mktemp("shuffled")):
        found = results(lambda table: table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])])
    for ours, expected in zip(found, unshuffled):
        pd.testing.assert_frame_equal(ours, expected, atol=1e-3)
    assert unshuffled[0]["balanced"].mean() > 0.6


WAYS = {
    "labels": lambda table: (table, {}),
    "an index": lambda table: (table, {"index": True}),
    "a reset index": lambda table: (table.reset_index(), {}),
    "an index saved twice": lambda table: (table.rename_axis("Unnamed: 0").reset_index(), {"index": True}),
    "numbered parcels": lambda table: (table.rename(columns=lambda name: name.replace("Parcel ", "100")), {}),
    "other spellings": lambda table: (table.assign(run=table["run"] / 1, stimulus=table["stimulus"] + ".JPG"), {}),
}


@given(way=st.sampled_from(list(WAYS)), rows=st.permutations(range(32)), columns=st.permutations(range(14)))
def test_a_shuffled_table_gives_each_trial_its_own_responses(tmp_path_factory, way, rows, columns):
    table, saving = WAYS[way](TRIALS[["run", "stimulus"]].join(PEOPLE["1"]).iloc[rows, columns])
    with chdir(tmp_path_factory.mktemp("table")):
        dataset = read(table, **saving)
    numbers = [int(name.removeprefix("parcel_").removeprefix("100")) for name in dataset.space.names]
    assert_allclose(dataset.responses, PEOPLE["1"].to_numpy()[:, numbers], atol=1e-5)


def test_row_names_and_a_column_per_trial_are_joined_too(here):
    named = PEOPLE["1"][:8].set_axis(TRIALS["stimulus"][:8].to_numpy())
    for table in (named[::-1], named[::-1].T):
        dataset = read(table, TRIALS[:8], index=True)
        assert_allclose(dataset.responses, named, atol=1e-5)
        assert dataset.space.names == tuple(f"parcel_{number}" for number in range(12))


def test_stimuli_that_are_numbers_name_the_rows_too(here):
    trials = TRIALS[:16].assign(stimulus=100 + ORDER[:16])
    dataset = read(PEOPLE["1"][:16].set_axis(100 + ORDER[:16]).sort_index(), trials, index=True)
    assert_allclose(dataset.responses, PEOPLE["1"][:16], atol=1e-5)


def test_a_row_of_units_or_an_empty_last_column_leaves_the_header_in_force(here):
    table = TRIALS[["run", "stimulus"]].join(PEOPLE["1"])[::-1]
    units = pd.DataFrame([["", "", *["a.u."] * 12]], columns=table.columns)
    for messy in (pd.concat([units, table]), table.assign(lost=np.nan)):
        assert_allclose(read(messy).responses, PEOPLE["1"], atol=1e-5)


def test_rows_that_cannot_be_joined_are_refused(here):
    table = TRIALS[["run", "stimulus"]].join(PEOPLE["1"])
    with pytest.raises(InputError, match=r"trials\.csv and betas\.csv have 16 and 0 rows with run '2'"):
        read(table.assign(run=table["run"] - 1))
    with pytest.raises(InputError, match=r"several have stimulus 's\d+'. Give both a `trial` column"):
        read(table.drop(columns="run")[::-1])
    with pytest.raises(InputError, match="numbered out of order"):
        read(PEOPLE["1"][::-1], index=True)
    numbered = read(PEOPLE["1"].assign(trial=range(32))[::-1], TRIALS.assign(trial=range(32)))
    assert_allclose(numbered.responses, PEOPLE["1"], atol=1e-5)


def test_people_are_matched_on_the_columns_that_all_name(here):
    first, second = (read(PEOPLE["1"].iloc[:, columns]).space for columns in (slice(0, 11), slice(11, 0, -1)))
    assert_array_equal(first.positions_in(second), [-1, *range(10, 0, -1)])
    with pytest.raises(InputError, match="none of parcel_0"):
        first.positions_in(read(PEOPLE["1"].add_prefix("other ")).space)
    values = PEOPLE["1"].to_numpy()
    with pytest.raises(InputError, match="matched by column, but there are 12 on one side and 11"):
        read(pd.DataFrame(values)).space.positions_in(read(pd.DataFrame(values[:, 1:])).space)


def test_one_mask_by_position_cannot_serve_tables_that_differ(here):
    PEOPLE["1"].to_csv("1.csv", index=False)
    PEOPLE["2"].iloc[:, ::-1].to_csv("2.csv", index=False)
    TRIALS.to_csv("trials.csv", index=False)
    np.save("mask.npy", np.arange(12) < 4)
    dataset = {"format": "array", "subjects": ["1", "2"], "betas": "{subject}.csv", "trials": "trials.csv"}
    analysis = {"dataset": "d", "regions": {"front": "mask.npy"}}
    with pytest.raises(InputError, match=r"mask\.npy goes by position"):
        Study({"datasets": {"d": dataset | {"space": "one"}}, "decoding": {"a": analysis}}).check()


@pytest.mark.parametrize("header", ["index", "Unnamed: 0", "...1", "level_0"])
def test_row_numbers_are_no_feature_of_a_model(here, header):
    FEATURES.drop(columns="index").reset_index().rename_axis(header).to_csv("features.csv")
    assert read_named_features("features.csv")[2] == ["size", "hue"]


def test_a_column_called_index_may_be_a_measure_or_a_finger(here):
    FEATURES.to_csv("features.csv")
    assert read_named_features("features.csv")[2] == ["size", "index", "hue"]
    Path("rdm.csv").write_text("stimulus,thumb,index,ring\nthumb,0,1,3\nindex,1,0,2\nring,3,2,0\n")
    assert read_rdm("rdm.csv").pairs(["thumb", "index", "ring"]).tolist() == [1, 3, 2]


@pytest.mark.parametrize("column", ["rating", "onset"])
def test_a_comma_that_may_mark_thousands_is_refused_in_any_column_of_numbers(here, column):
    trials = TRIALS.assign(rating=np.arange(32) / 4).assign(**{column: [f"{950 + 10 * row:,}" for row in range(32)]})
    trials.to_csv("trials.tsv", sep="\t", index=False)
    np.save("betas.npy", CODE)
    dataset = {"format": "array", "subjects": ["1"], "betas": "betas.npy", "trials": "trials.tsv"}
    with pytest.raises(InputError, match="holds 1,000, whose comma may mark decimals or thousands"):
        Study({"datasets": {"d": dataset}, "decoding": {"a": {"dataset": "d", "target": "rating"}}}).check()
