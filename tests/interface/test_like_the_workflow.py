"""Every analysis treats a group alike, and a Python call gives what the workflow does."""

import gc
import pickle
import shutil
from contextlib import chdir
from pathlib import Path

import matplotlib as mpl
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import voxlens
from encoding.test_study import LEFT, write_study
from samples import run_jobs, save_image
from voxlens.files.storage import load_json

SUBJECTS = list("1234567")
REGIONS = {"left": "left-{subject}.nii", "right": "right.nii"}
OPTIONS = {
    "decoding": {"splits": ["stimuli"], "searchlight": True, "permutations": 39},
    "rsa": {"draws": 200, "similarity": ["pearson", "spearman"]},
    "encoding": {"draws": 200},
}
MODELS = {"models": ["shape", "category"]}
EACH_ANALYSIS = pytest.mark.parametrize("section", OPTIONS)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def with_analyses(config, **more):
    entries = {
        section: {
            "a": {"dataset": "main", "regions": REGIONS} | options | more | ({} if section == "decoding" else MODELS)
        }
        for section, options in OPTIONS.items()
    }
    return config | entries


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Seven people, of whom the third has an empty left mask. The three analyses have one name."""
    with chdir(folder := tmp_path_factory.mktemp("alike")):
        config = write_study(len(SUBJECTS))[0]
        for subject in SUBJECTS:
            save_image(f"left-{subject}.nii", np.uint8(LEFT & (subject != "3")))
        results = voxlens.run(with_analyses(config), cores=2)
        yield folder, config, results


@pytest.fixture
def results(study, monkeypatch):
    monkeypatch.chdir(study[0])
    return study[2]


def called(section, **more):
    images = {subject: nib.load(f"sub-{subject}.nii") for subject in SUBJECTS}
    trials = {subject: pd.read_csv(f"sub-{subject}.csv") for subject in SUBJECTS}
    stimuli, runs, labels = (
        {who: table[name] for who, table in trials.items()} for name in ("stimulus", "run", "category")
    )
    regions = {"left": {who: nib.load(f"left-{who}.nii") for who in SUBJECTS}, "right": ~LEFT}
    options = {"regions": regions, "name": "a"} | OPTIONS[section] | more
    if section == "decoding":
        return voxlens.decode(images, labels, runs, stimuli=stimuli, **options)
    category = trials["1"].groupby("stimulus")["category"].first()
    models = {"shape": pd.read_csv("shape.csv", index_col=0), "category": category}
    return (voxlens.compare_models if section == "rsa" else voxlens.encode)(images, models, stimuli, runs, **options)


def group_rows(result):
    """Return the leading test of each region under the same names, with each subject's effect."""
    if result.section == "decoding":
        return result.group.set_index("region"), result.scores.assign(effect=result.scores["balanced"] - 0.5)
    if result.section == "rsa":
        rows = result.partition_group.query("model == 'category'").rename(
            columns=lambda name: name.removeprefix("total_")
        )
        people = result.partition.query("model == 'category' and subject != 'average'")
        return rows.assign(mean=rows["r"]).set_index("region"), people.assign(effect=people["r"])
    rows, people = (
        result.group.query("model == 'category' and effect == 'total'"),
        result.scores.query("model == 'category'"),
    )
    return rows.assign(mean=rows["r"]).set_index("region"), people.assign(effect=people["total_r"])


@EACH_ANALYSIS
def test_a_call_with_several_subjects_equals_the_workflows_run(results, section):
    expected, found = getattr(results, section)["a"], called(section)
    assert type(found) is type(expected)
    assert sorted(found.table_names) == sorted(expected.table_names)
    for name in expected.table_names:
        tables = (result.table(name).drop(columns="simulated", errors="ignore") for result in (found, expected))
        pd.testing.assert_frame_equal(*tables, atol=1e-5, obj=name)
    for one, other in ((found, expected), (found.subjects["2"], expected.subjects["2"])):
        assert one.maps.keys() == other.maps.keys()
        assert any(name.endswith("pfwe") for name in one.maps)
        for name, image in other.maps.items():
            assert_allclose(one.maps[name].get_fdata(), image.get_fdata(), atol=1e-5, err_msg=name)
    assert expected.finding.startswith(found.finding)


@EACH_ANALYSIS
def test_an_empty_mask_leaves_out_that_subject_and_no_more(results, section):
    rows, people = group_rows(getattr(results, section)["a"])
    assert rows["n"].to_dict() == {"left": 6, "right": 7}
    means = people.groupby("region")["effect"].mean() + (0.5 if section == "decoding" else 0)
    assert_allclose(rows["mean"].sort_index(), means, atol=1e-5)
    assert rows[["p", "pfwe", "p_people", "pfwe_people"]].notna().all(axis=None)


@EACH_ANALYSIS
def test_each_p_has_one_meaning(results, section):
    """In the right region everybody has the effect. Flipping people's signs then gives one draw in 2 ** 7."""
    rows, people = group_rows(getattr(results, section)["a"])
    assert (people.query("region == 'right'")["effect"] > 0).all()
    assert rows.loc["right", "p_people"] == pytest.approx(2.0**-7)
    assert rows.loc["left", "p_people"] >= 2.0**-6
    assert (rows["pfwe"] >= rows["p"]).all()
    assert (rows["pfwe_people"] >= rows["p_people"]).all()
    assert rows.loc["right", "p"] < 0.05 < rows.loc["left", "p"]


@EACH_ANALYSIS
def test_alpha_decides_the_words_and_the_clusters_and_changes_no_p(results, section):
    usual, strict = getattr(results, section)["a"], called(section, alpha=0.001)
    pd.testing.assert_series_equal(group_rows(strict)[0]["pfwe"], group_rows(usual)[0]["pfwe"])
    assert len(usual.clusters) > 0 == len(strict.clusters)
    claims = {"decoding": "was decoded", "rsa": "category fitted", "encoding": "category predicted"}
    assert claims[section] in usual.finding
    assert claims[section] not in strict.finding
    assert " beat " not in strict.finding or (strict.model_comparisons["pfwe"] <= 0.001).any()


@EACH_ANALYSIS
def test_a_result_says_what_the_report_does_and_draws_itself(results, section):
    result, before = getattr(results, section)["a"], dict(mpl.rcParams)
    said = [text for _, text in load_json("results/intermediate/findings.json")["findings"]]
    assert any(all(sentence in text for sentence in result.finding.split(". ")) for text in said)
    assert "no result in left (6 of 7 remain)" in result.finding
    axes = Figure().subplots()
    assert result.plot(axes) is axes
    assert sorted(label.get_text() for label in axes.get_yticklabels()) == ["left", "right"]
    assert "simulated data" in axes.get_title()
    assert "<img" in result._repr_html_()
    assert [label.get_text() for label in result.subjects["3"].plot(Figure().subplots()).get_yticklabels()] == ["right"]
    assert dict(mpl.rcParams) == before


def test_analyses_of_one_name_keep_their_own_figures(results):
    summaries = sorted(Path("results/report_figures").glob("a_summary*.svg"))
    assert ["Decoding of" in path.read_text() for path in summaries] == [True, False]


@EACH_ANALYSIS
def test_a_result_is_saved_moved_and_sent_to_another_process_whole(results, section, tmp_path):
    found = called(section, **{"permutations" if section == "decoding" else "draws": 0})
    found.save(tmp_path / "first")
    with pytest.raises(voxlens.InputError, match="exists"):
        found.save(tmp_path / "first")
    shutil.move(tmp_path / "first", tmp_path / "second")
    finding, clusters, maps, root = found.finding, found.table_names, list(found.maps), found.folder.root
    sent = pickle.dumps(found)
    del found
    for other in (getattr(voxlens.load(tmp_path / "second"), section)["a"], pickle.loads(sent)):
        assert (other.finding, sorted(other.table_names), sorted(other.maps)) == (
            finding,
            sorted(clusters),
            sorted(maps),
        )
    gc.collect()
    assert not root.exists()


def test_older_results_open_with_their_tables_and_maps(results, tmp_path):
    shutil.copytree("results", tmp_path / "old", ignore=shutil.ignore_patterns("intermediate"))
    old, new = voxlens.load(tmp_path / "old").rsa["a"], results.rsa["a"]
    assert old.partition_group.equals(new.partition_group)
    assert (list(old.subjects), old.maps.keys()) == (SUBJECTS, new.maps.keys())
    with pytest.raises(voxlens.InputError, match="Run its study again"):
        old.plot()
    with pytest.raises(voxlens.InputError, match="has no manifest"):
        voxlens.load(tmp_path)


def test_run_names_a_fault_and_returns_at_once_when_all_is_done(study, results, capsys):
    with pytest.raises(voxlens.InputError, match="Did you mean 'decoding'"):
        voxlens.run(study[1] | {"decodng": {}})
    assert list(voxlens.run(with_analyses(study[1])).encoding) == ["a"]
    assert "up to date" in capsys.readouterr().err


@EACH_ANALYSIS
def test_every_analysis_can_be_contrasted(study, results, section, tmp_path):
    config = with_analyses(study[1]) | {other: {} for other in OPTIONS if other != section}
    config[section]["a"] |= {} if section == "encoding" else {"searchlight": False}
    contrasts = {"where": {"analysis": "a", "regions": ["right", "left"]}}
    run_jobs(config | {"contrasts": contrasts, "output": str(tmp_path)})
    found = voxlens.load(tmp_path)
    row = found.contrasts.query("model == 'category' or decoder == 'auto'").iloc[0]
    effects = group_rows(getattr(found, section)["a"])[1].pivot_table("effect", "subject", "region").dropna()
    assert (row["n"], row["p"]) == (6, 2 / 64)
    assert row["difference"] == pytest.approx((effects["right"] - effects["left"]).mean(), abs=1e-4)
