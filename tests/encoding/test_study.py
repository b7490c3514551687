"""Encoding analyses from a config: their files, their report, saved models and faults."""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voxlens
from samples import SHAPE, assert_same_results, jobs_run, page_text, run_jobs, save_image, snakemake, write_pictures
from voxlens import cli
from voxlens.encoding.steps.fit_encoding import FitEncoding
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.models.table import FeatureTable
from voxlens.study.study import Study

NAMES = [f"image{number}" for number in range(40)]
LEFT = np.indices(SHAPE)[0] < 3


def write_study(subjects=1):
    """The left half reads `shape`, and the right half `category`. Returns the config, and the true weights."""
    rng = np.random.default_rng(0)
    shape = pd.DataFrame(rng.normal(size=(40, 3)), NAMES, ["round", "long", "thin"])
    shape.to_csv("shape.csv", index_label="stimulus")
    weights, category = rng.normal(size=(3, *SHAPE)) * LEFT, np.arange(40) % 2
    signal = np.tensordot(shape, weights, 1) + 2 * category[:, None, None, None] * rng.choice([-1, 1], SHAPE) * ~LEFT
    for subject in range(1, subjects + 1):
        order = np.concatenate([rng.permutation(40) for _ in range(3)])
        save_image(f"sub-{subject}.nii", np.float32(np.moveaxis(signal[order] + rng.normal(size=(120, *SHAPE)), 0, -1)))
        trials = {"run": np.arange(120) // 40, "stimulus": np.array(NAMES)[order], "category": category[order]}
        pd.DataFrame(trials).to_csv(f"sub-{subject}.csv", index=False)
    files = {"betas": "sub-{subject}.nii", "trials": "sub-{subject}.csv"}
    regions = {name: save_image(f"{name}.nii", np.uint8(mask)) for name, mask in {"left": LEFT, "right": ~LEFT}.items()}
    config = {
        "datasets": {"main": {"format": "nifti", "subjects": "all", "space": "MNI", "simulated": True, **files}},
        "models": {"shape": {"kind": "features", "path": "shape.csv"}, "category": {"kind": "category"}},
        "encoding": {"fit": {"dataset": "main", "models": ["shape", "category"], "regions": regions, "draws": 200}},
    }
    return config, weights


def read(name, folder="results"):
    return nib.load(f"{folder}/encoding/fit/{name}.nii.gz").get_fdata()


def hours_for(config, shares):
    cost = Study(config).analyses["encoding"]["fit"].costs("1").fit
    return (cost(1).seconds - cost(0).seconds) / 3600 / shares


def apply(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["voxlens", "apply", "results/encoding/fit/sub-1/model.npz", *arguments])
    cli.main()


def test_a_group_finds_each_models_half_both_ways_and_the_report_says_so(here):
    config = write_study(6)[0]
    config["rsa"] = {"geometry": config["encoding"]["fit"]}
    run_jobs(config)
    group = load_table("results/encoding/fit/group.tsv").query("effect == 'unique'")
    passed = group[group["pfwe"] <= 0.05]
    assert set(zip(passed["region"], passed["model"])) == {("left", "shape"), ("right", "category")}
    scores = load_table("results/encoding/fit/scores.tsv").query("region == 'left' and model == 'shape'")
    assert_allclose(scores["unique"], [read(f"sub-{who}/shape_unique")[LEFT].mean() for who in range(1, 7)], atol=1e-5)
    assert passed["mean"].iloc[0] == pytest.approx(scores["unique"].mean(), abs=1e-5)
    assert (read("group/best") == np.where(LEFT, 1, 2)).mean() > 0.95
    assert not (read("group/category_unique_pfwe")[LEFT] <= 0.05).any()
    assert (read("group/category_unique_pfwe")[~LEFT] <= 0.05).mean() > 0.9

    lead = page_text(part="article:last-of-type")
    assert "shape predicted the responses to new stimuli in left (r = 0.8" in lead
    assert "with a part of its own in right" in lead
    assert "corrected over 2 regions and 2 models, with their tests of fit, unique variance and matching" in lead
    assert ((group["p"] <= 0.05) == (group["r_ci_low"] > 0)).all()
    assert "The model comparison “geometry” agrees on all 8 tests by region" in lead
    for phrase in (
        "Whole stimuli were held out in 10 folds",
        "2 features, was an indicator of each category",
        "(2019). Voxelwise",
    ):
        assert phrase in page_text()


def test_people_with_their_own_masks_and_stimuli_make_a_group_that_says_what_it_lacks(here):
    config = write_study(6)[0]
    for subject in range(1, 7):
        save_image(f"mask-{subject}.nii", np.uint8(LEFT | (subject > 3)))
        trials = pd.read_csv(f"sub-{subject}.csv")
        trials.assign(kept=trials["stimulus"] != NAMES[subject]).to_csv(f"sub-{subject}.csv", index=False)
    config["datasets"]["main"]["mask"] = "mask-{subject}.nii"
    config["encoding"]["fit"]["only"] = {"kept": True}
    assert "results in right cannot be significant, as with 3 subjects" in run_jobs(config).check()[0]
    lead = page_text(part="article")
    assert "shape predicted the responses to new stimuli in left" in lead
    assert "category did best in right" in lead
    assert "no p below 0.13 in right (3 subjects)" in lead
    assert "only the 60 voxels that all subjects have" in lead


def test_python_and_a_divided_fit_give_the_workflows_maps(here):
    config = write_study()[0]
    run_jobs(config)
    divided = run_jobs(config | {"output": "divided", "job_hours": hours_for(config, 15)})
    assert sum(job.name.startswith("fit_encoding_share") for job in divided.jobs) >= 20  # Within folds too.
    assert_same_results("results", "divided")

    trials = pd.read_csv("sub-1.csv")
    models = {
        "shape": pd.read_csv("shape.csv", index_col=0),
        "category": trials.groupby("stimulus")["category"].first(),
    }
    found = voxlens.encode("sub-1.nii", models, trials["stimulus"], trials["run"], name="fit", draws=200)
    for name in ("shape_unique", "shape_unique_pfwe", "noise_ceiling"):
        assert_allclose(found.maps[name].get_fdata(), read(f"sub-1/{name}"), atol=1e-5)


def test_a_saved_model_predicts_from_tables_whose_columns_come_in_any_order(here, monkeypatch, rng):
    config, weights = write_study()
    config["encoding"]["fit"]["save"] = True
    run_jobs(config)
    new = pd.DataFrame(rng.normal(size=(9, 3)), list("abcdefghi"), ["round", "long", "thin"])
    new[["thin", "round", "long"]].rename(columns=str.title).to_csv("new.csv")
    pd.DataFrame({"stimulus": list("ihgfedcba"), "category": 1}).to_csv("kinds.csv", index=False)
    apply(monkeypatch, "new.csv", "new.nii.gz", "--features", "category=kinds.csv")
    predicted = np.moveaxis(nib.load("new.nii.gz").get_fdata(), -1, 0)
    assert np.abs(predicted - np.tensordot(new, weights, 1))[:, LEFT].mean() < 0.2
    assert np.abs(predicted[:, ~LEFT]).mean() == pytest.approx(2, abs=0.1)
    assert list(load_table("new_stimuli.tsv")["stimulus"]) == list("abcdefghi")

    new.rename(columns={"thin": "wide"}).to_csv("other.csv")
    for arguments, message in {
        ("new.csv", "a.nii"): "also needs the features of shape, category",
        ("new.csv", "a.tsv", "--features", "category=kinds.csv"): "ends in .nii.gz",
        ("new.csv", "new.nii", "--features", "category=kinds.csv"): "new_stimuli.tsv exists",
        ("new.csv", "a.nii", "--features", "category"): "NAME=TABLE",
        ("other.csv", "a.nii", "--features", "category=kinds.csv"): "differ in wide",
    }.items():
        with pytest.raises(SystemExit, match=message):
            apply(monkeypatch, *arguments)


def test_image_models_are_swept_computed_once_and_predict_new_images(here, monkeypatch):
    config = write_study()[0]
    write_pictures("images", NAMES, 0)
    write_pictures("photos", "abcd", 100)
    hmax = {"kind": "hmax", "dictionary_images": "photos", "size": 64, "prototype_sizes": [2], "prototypes": [10, 60]}
    config["models"]["hmax"] = hmax
    seeing = {"dataset": "main", "models": ["hmax"], "images": "images", "draws": 0}
    config["encoding"]["fit"], config["rsa"] = seeing | {"save": True}, {"geometry": seeing | {"searchlight": False}}
    study = run_jobs(config)
    assert sum(job.name.startswith("extract_features") for job in study.jobs) == 2
    assert list(load_table("results/encoding/fit/models.tsv")["name"]) == ["hmax_prototypes-10", "hmax_prototypes-60"]

    write_pictures("again", NAMES[:3], 0)
    apply(monkeypatch, "again", "again.nii")
    trials, sources = pd.read_csv("sub-1.csv"), FitEncoding.plan(study.analyses["encoding"]["fit"], "sub-1").step.models
    tables = {name: FeatureTable.stored(each.features, name) for name, each in sources.items()}
    models = {name: pd.DataFrame(table.band(), table.stimuli) for name, table in tables.items()}
    found = voxlens.encode("sub-1.nii", models, trials["stimulus"], trials["run"], draws=0)
    expected = found.predict({name: table.loc[NAMES[:3]] for name, table in models.items()}).get_fdata()
    assert expected.std(axis=-1).max() > 0.1
    assert_allclose(nib.load("again.nii").get_fdata(), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["rdm"]}, "has no features to predict from"),
        ({"models": ["short"]}, "short.csv has no row for stimulus image39"),
        ({"models": ["flat"]}, "gives all stimuli the same features"),
        ({"models": ["pixels"]}, "needs the folder of `images`"),
        ({"test": {"category": 7}}, "have no category '7'"),
        ({"train": {"run": 1}}, "`train` needs `test`"),
        ({"penalties": {"shape": 1}}, "`penalties` lacks category"),
        ({"penalties": {"shap": 1, "category": 1}}, "Did you mean 'shape'"),
        ({"exclude": ["image99"]}, "no subject has 'image99'"),
    ],
)
def test_a_fault_is_named_before_any_job(here, options, message):
    config, shape = write_study()[0], pd.read_csv("shape.csv", index_col=0)
    shape[:-1].to_csv("short.csv")
    (0 * shape).to_csv("flat.csv")
    config["models"] |= {name: {"kind": "features", "path": f"{name}.csv"} for name in ("short", "flat")}
    config["models"] |= {"rdm": {"kind": "rdm", "path": "shape.csv"}, "pixels": {"kind": "pixels"}}
    config["encoding"]["fit"] |= options
    with pytest.raises(InputError, match=message):
        Study(config).check()


def test_other_draws_redo_the_tests_and_no_fit(here):
    config = write_study()[0]
    config["encoding"]["fit"] |= {"folds": 2, "save": True}
    assert "Encoding: fit" in snakemake(here, config, detail=False)
    config["encoding"]["fit"]["draws"] = 100
    redone = {name.split("/")[0] for name in jobs_run(snakemake(here, config, "--dry-run"))}
    assert redone == {"judge_encoding", "tabulate_encoding", "tabulate_maps", "write_report", "write_manifest"}
    assert "fit_encoding_share/fit/sub-1/2" in jobs_run(
        snakemake(here, config | {"job_hours": hours_for(config, 2)}, "--dry-run")
    )


def test_mitchells_verbs_match_the_words_in_the_group(here, real):
    Path("words").symlink_to(real / "mitchell-words")
    files = {"betas": "words/sub-{subject}_patterns.npy", "trials": "words/trials.tsv"}
    config = {
        "datasets": {"words": {"format": "array", "subjects": "all", **files}},
        "models": {"verbs": {"kind": "features", "path": "words/verbs.tsv"}, "category": {"kind": "category"}},
        "encoding": {"meaning": {"dataset": "words", "models": ["verbs", "category"]}},
    }
    run_jobs(config)
    verbs = load_table("results/encoding/meaning/group.tsv").set_index(["model", "effect"]).loc["verbs", "pairwise"]
    assert (verbs["n"], verbs["mean"] >= 0.61, verbs["p"] < 0.01) == (9, True, True)
    fit = load_table("results/encoding/meaning/group.tsv").set_index(["model", "effect"]).loc["verbs", "total"]
    assert fit["mean"] < 0 < fit["r_ci_low"]
    assert max(fit["p_people"], fit["p_stimuli"], fit["p"]) <= 0.05
    assert np.load("results/encoding/meaning/sub-P1/verbs_unique.npy").shape == (1000,)
