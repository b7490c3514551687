"""A group of five, through the workflow: what is claimed, what is coloured, and what is withheld."""

from contextlib import chdir

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from samples import drifting_trials, page_text, run_jobs, save_image
from voxlens.files.storage import load_table
from voxlens.rsa.words.layers import read_layers
from voxlens.spaces.loading import read_map
from voxlens.stats.options import Criterion

SUBJECTS = ["1", "2", "3", "4", "5"]
STIMULI = [f"{number:02}" for number in range(24)]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The left half reads some features. Categories keep their place in the run; one subject lacks a stimulus."""
    folder, rng = tmp_path_factory.mktemp("claims"), np.random.default_rng(0)
    features, left = rng.normal(size=(24, 3)), np.indices((8, 4, 4))[0] < 4
    for subject in SUBJECTS:
        betas, trials = drifting_trials(rng, "fixed", 2, left.size, memory=0.2)
        betas += features[trials["stimulus"].astype(int)] @ rng.normal(size=(3, left.size)) * left.ravel()
        trials = trials[(trials["stimulus"] != "07") | (subject != "5")]
        save_image(folder / f"{subject}.nii", betas[trials.index].T.reshape(8, 4, 4, -1))
        trials.to_csv(folder / f"{subject}.csv", index=False)
    distances = np.square(features[:, None] - features).sum(axis=2)
    pd.DataFrame(distances, STIMULI, STIMULI).to_csv(folder / "forwards.csv")
    pd.DataFrame((distances.max() - distances) * (1 - np.eye(24)), STIMULI, STIMULI).to_csv(folder / "backwards.csv")
    pd.DataFrame(distances + 3 * (1 - np.eye(24)) * np.add.outer(*[rng.random(24) * 9] * 2), STIMULI, STIMULI).to_csv(
        folder / "noisy.csv"
    )
    save_image(folder / "atlas.nii", np.int16(2 - left))
    (folder / "atlas.csv").write_text("index,name\n1,left\n2,right\n")
    files = {"betas": "{subject}.nii", "trials": "{subject}.csv", "simulated": True}
    atlas = {"atlas": "atlas.nii", "atlas_labels": "atlas.csv", "correction": "cluster", "draws": 200}
    config = {
        "datasets": {"d": {"format": "nifti", "subjects": SUBJECTS, "space": "MNI", **files}},
        "models": {
            "seen": {"kind": "rdm", "path": "forwards.csv"},
            "place": {"kind": "category"},
            "swept": {"kind": "rdm", "path": ["backwards.csv", "noisy.csv"]},
        },
        "rsa": {
            "main": {"dataset": "d", "models": ["seen", "place"], **atlas},
            "sweep": {"dataset": "d", "subjects": ["1"], "models": ["swept"], "draws": 0},
        },
    }
    with chdir(folder):
        run_jobs(config)
    return folder / "results"


def test_the_groups_tables_and_maps_say_what_they_hold_for(results):
    counts = load_table(results / "rsa/main/regions.tsv").query("subject == 'group' and model == 'seen'")
    assert counts.set_index("region")["voxels"]["left"] == 64
    assert set(counts["claim"]) == {"new people and new stimuli"}
    row = load_table(results / "rsa/main/partition_group.tsv").query("model == 'seen' and region == 'left'").iloc[0]
    assert row["unique_p"] == row["unique_p_people"] == 1 / 32 > row["unique_p_stimuli"]
    assert 0 < row["partial_ci_low"] < row["partial"] < row["partial_ci_high"]
    p, *beside = (
        nib.load(results / f"rsa/main/group/seen_unique_{kind}.nii.gz").get_fdata()
        for kind in ("p", "p_people", "p_stimuli")
    )
    assert (p >= beside).all()


def test_a_fit_has_one_verdict_in_all_tables_and_an_interval_that_agrees(results):
    tested, similar = (load_table(results / f"rsa/main/{name}_group.tsv") for name in ("partition", "similarity"))
    rows = tested.merge(similar, on=["region", "model"]).dropna(subset="p")
    assert rows[["p", "pfwe"]].to_numpy().tolist() == rows[["total_p", "total_pfwe"]].to_numpy().tolist()
    assert list(rows["ci_low"] > 0) == list(rows["p"] <= 0.05)
    assert set(rows["test"]) == {"permutation"}


def test_a_withheld_test_is_missing_everywhere_and_not_a_negative(results):
    for name, column in (("regions", "voxels"), ("partition", "total_p"), ("partition_group", "total_p")):
        rows = load_table(results / f"rsa/main/{name}.tsv").query("model == 'place'")
        assert rows[column].isna().all()
        assert rows["withheld"].str.contains("position").all()
    text = BeautifulSoup((results / "report.html").read_text(), "html.parser").get_text()
    assert "No p-value is given for place" in text
    lead = page_text(results / "report.html", "article")
    assert "In 5 subjects, seen fitted left (0.84), with a part of its own in left (0.86); place was not tested" in lead
    assert "passed the test for new people and new stimuli" in text


def test_a_sweep_ranks_a_fit_above_a_stronger_one_that_is_backwards(results):
    totals = {path.parts[-3]: np.nanmean(nib.load(path).get_fdata()) for path in results.glob("rsa/sweep*/*/*_total.*")}
    assert "backwards" in max(totals, key=totals.get)
    page = BeautifulSoup((results / "report.html").read_text(), "html.parser")
    assert "noisy" in page.find(string=lambda text: "had the highest mean r" in text)


def test_only_what_a_test_supports_is_coloured(tmp_path):
    maps = {"gain": [0.1, 0.1, 0.1, 0.1]}
    for model, p in (("a", [0.01, 0.01, 0.01, 1]), ("b", [0.01, 1, 0.01, 1])):
        maps |= {f"{model}_{name}": [0.1, 0.1, 0.1, 0.1] for name in ("total", "unique", "r")}
        maps |= {
            f"{model}_total_pfwe": [0.01] * 4,
            f"{model}_unique_pfwe": p,
            f"{model}_partial": [0.2, 0.3, -0.2, 0.2],
        }
    for name, values in maps.items():
        save_image(tmp_path / f"{name}.nii.gz", np.float32(values).reshape(4, 1, 1))
    layers = read_layers(
        lambda name: read_map(tmp_path / f"{name}.nii.gz"), {"a": "red", "b": "blue"}, Criterion(), {}
    )[0]
    shown = {layer.key: np.flatnonzero(layer.shown).tolist() for layer in layers}
    assert (shown["a"], shown["b"], shown["gain"]) == ([0, 1], [0], [0])
