"""Regions, searchlights, cross-decoding, ratings and contrasts in one small group, through the workflow."""

from contextlib import chdir
from copy import deepcopy
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from browser import opened
from samples import SHAPE, jobs_run, run_jobs, save_image, snakemake, write_subject
from voxlens import cli
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.study.study import Study

FRONT = np.indices(SHAPE)[0] < 3
FILES = {"subjects": "all", "simulated": True, "trials": "sub-{subject}_trials.tsv"}
REGIONS = {"front": "front-{subject}.nii", "back": "back.nii"}
CONFIG = {
    "datasets": {"d": FILES | {"format": "nifti", "space": "MNI", "betas": "sub-{subject}_betas.nii.gz"}},
    "decoding": {"a": {"dataset": "d", "regions": REGIONS, "splits": ["runs"], "permutations": 39}},
    "models": {"kind": {"kind": "category"}},
    "rsa": {"r": {"dataset": "d", "models": ["kind"], "regions": REGIONS, "searchlight": False, "draws": 40}},
    "contrasts": {"where": {"analysis": "a", "regions": ["front", "back"]}},
}


def write_person(number):
    """Only the front tells the categories, in both tasks. A rating scales it."""
    betas, trials = write_subject(".", name := f"{number:02}")
    rng = np.random.default_rng(100 + number)
    trials["task"] = np.where(trials["stimulus"].isin(["007", "NA", "img2", "img3"]), "seen", "imagined")
    trials["rating"] = (2 * (trials["category"] == "face") + rng.random(24)).round(2)
    trials["finger"] = np.arange(24) % 4
    trials.to_csv(f"sub-{name}_trials.tsv", sep="\t", index=False)
    betas = np.where(FRONT[..., None], betas, rng.normal(size=betas.shape)).astype(np.float32)
    save_image(f"sub-{name}_betas.nii.gz", betas)
    save_image(f"front-{name}.nii", np.uint8(FRONT & (number != 3)))
    np.save(f"sub-{name}.npy", betas[FRONT].T)


def write_group(count):
    for number in range(1, count + 1):
        write_person(number)
    save_image("back.nii", np.uint8(~FRONT))
    Path("people.tsv").write_text(
        "participant_id\tgroup\n" + "".join(f"sub-0{n}\t{'ab'[n % 2]}\n" for n in range(1, 9))
    )
    return deepcopy(CONFIG)


def test_a_change_to_a_group_redoes_only_what_it_touches(here):
    config = write_group(5)
    config["decoding"]["a"] |= {"searchlight": True}
    config["decoding"]["one"] = {"dataset": "d", "subjects": ["01"], "splits": ["runs"], "permutations": 0}
    ran = jobs_run(snakemake(here, config))
    assert {"import_dataset/d/sub-05", "decode_linear/a/auto/runs/sub-05", "partition_regions/r/sub-05"} <= ran
    assert not any(job.startswith("map_") for job in ran)
    assert jobs_run(snakemake(here, config, "--dry-run")) == set()

    group = load_table("results/decoding/a/group.tsv").set_index("region")
    assert list(group["n"]) == [5, 4]  # One mask is empty.
    assert group["pfwe"]["front"] < 0.001 < 0.05 < group["pfwe"]["back"]
    assert load_table("results/contrasts.tsv")["difference"].item() > 0.3
    corrected = nib.load("results/decoding/a/group/auto_runs_accuracy_pfwe.nii.gz").get_fdata()
    assert (corrected[:2] <= np.float32(0.05)).all()
    assert (corrected[4:] > 0.05).all()
    with opened(here / "results/report.html") as page:
        assert page.get_by_alt_text("Decoding of category (simulated data)").first.is_visible()
        assert page.get_by_alt_text("Models by region").is_visible()
        assert "voxels of the group's map" in page.inner_text("body")

    config["decoding"]["a"]["regions"] = REGIONS | {"again": "back.nii"}
    after = {
        *(f"decode_linear/a/auto/runs/sub-0{number}" for number in range(1, 6)),
        "score_decoders/a",
        "contrast_effects",
    }
    assert jobs_run(snakemake(here, config, "--dry-run")) == after | {"write_report", "write_manifest"}
    write_person(6)
    planned = jobs_run(snakemake(here, config, "--dry-run"))
    assert {job for job in planned if job.startswith("search")} == {"search_accuracy/a/auto/runs/sub-06"}
    assert not any("/one" in job for job in planned)
    assert "search_accuracy/a/auto/runs/sub-01" in jobs_run(snakemake(here, config, "--dry-run", "--forceall"))
    write_person(2)
    config["decoding"]["one"]["permutations"] = 1
    planned = jobs_run(snakemake(here, config, "--dry-run"))
    assert {"search_accuracy/a/auto/runs/sub-02", "decode_linear/one/auto/runs/sub-01"} <= planned
    assert "search_accuracy/a/auto/runs/sub-01" not in planned


def test_cross_decoding_ratings_arrays_and_groups_of_people_reach_the_report(here, monkeypatch):
    config, quick = write_group(4), {"dataset": "d", "permutations": 19}
    config["datasets"]["d"]["participants"] = "people.tsv"
    config["datasets"]["flat"] = FILES | {"format": "array", "betas": "sub-{subject}.npy"}
    save_image("front.nii", np.uint8(FRONT))
    quick["regions"] = {"front": "front.nii", "back": "back.nii"}
    sides = {"train": {"task": "seen"}, "test": {"task": "imagined"}}
    config["decoders"] = {"aligned": {"kind": "lda", "align": True}}
    config["decoding"] |= {
        "cross": quick | sides | {"searchlight": True, "splits": ["runs", "subjects"]},
        "rated": quick | {"target": "rating", "searchlight": True, "splits": ["runs", "subjects"]},
        "own": quick | {"decoders": ["aligned"], "splits": ["subjects"], "regions": REGIONS, "subjects": ["01", "02"]},
        "flat": {"dataset": "flat", "only": {"run": [1, 2]}, "save": True, "permutations": 19},
    }
    config["rsa"]["flat"] = {"dataset": "flat", "models": ["kind"], "only": {"task": "seen"}, "draws": 20}
    config["contrasts"] |= {
        "who": {"analysis": "a", "between": "group", "groups": ["b", "a"]},
        "cost": {"analysis": ["a", "cross"]},
        "shape": {"analysis": "r", "regions": ["front", "back"]},
    }
    run_jobs(config)

    def group(name):
        return load_table(f"results/decoding/{name}/group.tsv")

    cross = group("cross").query("region == 'front' and split == 'runs'")
    assert list(cross["direction"]) == ["seen-to-imagined", "imagined-to-seen"]
    assert (cross["mean"] > 0.9).all()
    assert Path("results/decoding/cross/all/auto_subjects_imagined-to-seen_accuracy_pfwe.nii.gz").exists()
    rated = group("rated").query("split == 'runs'").set_index("region")
    assert rated["mean"]["front"] > 0.8 > 0.3 > rated["mean"]["back"]
    assert nib.load("results/decoding/rated/group/auto_runs_r.nii.gz").get_fdata()[0].mean() > 0.7
    assert list(group("own")["mean"] > 0.9) == [False, True]
    assert set(load_table("results/decoding/flat/scores.tsv")["n_test"]) == {16}
    assert len(load_table("results/rsa/flat/models/kind_rdm.tsv")) == 4
    assert np.load("results/decoding/flat/sub-01/auto_map.npy").shape == (2, FRONT.sum())
    monkeypatch.setattr(
        "sys.argv", ["voxlens", "apply", "results/decoding/flat/sub-01/auto.npz", "sub-02.npy", "new.tsv"]
    )
    cli.main()
    applied = load_table("new.tsv")
    assert np.mean(applied["predicted"] == pd.read_csv("sub-02_trials.tsv", sep="\t")["category"]) > 0.9

    scores = load_table("results/decoding/a/scores.tsv").query("region == 'back'")["balanced"].to_numpy()
    who = load_table("results/contrasts.tsv").query("contrast == 'who' and region == 'back'")
    assert who["difference"].item() == pytest.approx(scores[::2].mean() - scores[1::2].mean(), abs=1e-5)
    page = Path("results/report.html").read_text()
    for phrase in (
        "b minus a",
        "Each side of each run was first centred",
        "trials with run 1 or 2",
        "allows no p below",
    ):
        assert phrase in page


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("faults")):
        write_group(4)
        save_image("far.nii", np.uint8(FRONT), np.eye(4) + 500 * np.eye(4, k=3))
    return folder


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("a", {"regions": {"V1": "missing-{subject}.nii"}}, "missing-01.nii is missing"),
        ("a", {"regions": {"V1": "far.nii"}}, "far.nii misses the data"),
        ("a", {"regions": {"V1": "front-03.nii"}}, "No subject has a voxel with data in front-03.nii"),
        ("d", {"space": None}, "back.nii fits several subjects only in a shared space"),
        ("a", {"only": {"task": ["seen", "imagine"]}}, "no task 'imagine'. Did you mean 'imagined'"),
        ("r", {"only": {"tusk": "seen"}}, "no column 'tusk'. Did you mean 'task'"),
        ("a", {"train": {"task": "seen"}}, "give `train` and `test` together"),
        ("a", {"train": {"stimulus": "NA"}, "test": {"task": "imagined"}}, "Both `train` and `test` need every class"),
        ("a", {"target": "finger"}, "Set `predict: classes` or `predict: numbers`"),
        ("a", {"target": "rating", "decoders": ["svm"]}, "this svm decoder only classifies"),
        ("a", {"searchlight": True, "decoders": ["cnn"]}, "a searchlight takes no network"),
        ("a", {"splits": ["subjects"]}, "Subject 03 has no voxel with data in front"),
        ("a", {"subjects": ["01", "03"]}, "fewer than two subjects have both front and back"),
        ("a", {"radius": 6}, "need `searchlight: true`"),
        ("a", {"decoders": ["rigde"]}, "Did you mean 'ridge'"),
        ("a", {"save": True}, "`save` uses the whole mask"),
        ("a", {"regions": {}, "searchlight": True}, "a has only searchlights"),
        ("where", {"regions": ["front", "bak"]}, "'bak' is not among its regions. Did you mean 'back'"),
        ("where", {"between": "group"}, "needs a table of `participants`"),
        ("where", {"analysis": ["a", "r"], "regions": []}, "an accuracy cannot be compared with a similarity"),
    ],
)
def test_a_fault_is_named_before_any_job(folder, section, change, message):
    config = deepcopy(CONFIG)
    next(entries[section] for entries in config.values() if section in entries).update(change)
    with chdir(folder), pytest.raises(InputError, match=message):
        Study(config).check()


def test_a_slow_decoders_searchlight_states_its_cost_at_the_start(folder):
    config = deepcopy(CONFIG) | {"rsa": {}, "contrasts": {}}
    config["decoding"]["a"] |= {"searchlight": True, "decoders": ["auto", "svm"], "permutations": 10_000}
    with chdir(folder):
        (note,) = Study(config).check()
    assert "svm is fitted anew in every searchlight" in note
    assert "about 8 h of core time" in note


def test_all_subjects_decide_whether_a_target_is_numeric_and_it_is_not_contrasted_with_classes(here):
    config = write_group(4)
    trials = pd.read_csv("sub-01_trials.tsv", sep="\t", keep_default_na=False)
    trials.assign(rating=np.arange(24) % 2).to_csv("sub-01_trials.tsv", sep="\t", index=False)
    config["decoding"]["b"] = config["decoding"]["a"] | {"target": "rating"}
    config["contrasts"]["where"] = {"analysis": ["a", "b"]}
    with pytest.raises(InputError, match="an accuracy cannot be compared with a correlation"):
        Study(config).check()
