from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from samples import run_jobs, snakemake
from voxlens import ROOT
from voxlens.files.storage import load_table


def test_objects92_reproduces_the_reference_partition_and_takes_our_models(here, real):
    objects, learned = real / "objects92", {"dictionary_images": str(real / "scenes/dictionary")}
    brain = {"format": "rdm", "subjects": ["01", "02", "03", "04"], "regions": ["IT"]}
    config = {
        "datasets": {"it": brain | {"path": f"{objects}/brain/sub-{{subject}}_{{region}}.tsv"}},
        "models": {name: {"kind": "rdm", "path": f"{objects}/models/{name}.tsv"} for name in ("hmax", "animacy")}
        | {
            "c2": {"kind": "hmax", "prototypes": 400, **learned},
            "bow": {"kind": "bow", "words": 100, "step": 8, **learned},
        },
        "rsa": {
            "published": {"dataset": "it", "models": ["hmax", "animacy"]},
            "ours": {"dataset": "it", "models": ["c2", "bow"], "images": f"{objects}/images"},
        },
    }
    snakemake(here, config)
    table = load_table("results/rsa/published/partition.tsv").set_index(["model", "subject"])
    assert_allclose(table.loc["hmax", "total"], [0.06441, 0.00540, 0.00705, 0.03884], atol=1e-5)
    assert_allclose(table.loc["animacy", "total"], [0.17631, 0.06444, 0.33544, 0.08741], atol=1e-5)
    assert_allclose(table.loc["hmax", "combined"], [0.22862, 0.06783, 0.33783, 0.11961], atol=1e-5)
    assert (table.loc["animacy", "unique_p"] < 0.05).all()
    assert load_table("results/rsa/published/partition_group.tsv")["unique_p"].min() == 1 / 16
    ours = load_table("results/rsa/ours/partition.tsv")
    assert len(ours) == 8
    assert ours["total_p"].min() < 0.01


def test_fifteen_real_brains_have_no_small_p_beside_a_negative_effect(here, real):
    objects, learned = real / "objects92", {"dictionary_images": str(real / "scenes/dictionary")}
    brain = {"format": "rdm", "subjects": [f"{number:02}" for number in range(1, 16)], "regions": ["EVC", "IT"]}
    config = {
        "datasets": {"seen": brain | {"path": f"{objects}/brain15/sub-{{subject}}_{{region}}.tsv"}},
        "models": {"hmax": {"kind": "hmax", **learned}, "bow": {"kind": "bow", **learned}},
        "rsa": {"vision": {"dataset": "seen", "models": ["hmax", "bow"], "images": f"{objects}/images"}},
    }
    run_jobs(config)
    subjects, group = (load_table(f"results/rsa/vision/{name}.tsv") for name in ("partition", "partition_group"))
    partial = group.pivot_table("partial", "model", "region").loc[["hmax", "bow"], ["EVC", "IT"]]
    assert_allclose(partial, [[0.012, 0.035], [0.078, 0.141]], atol=0.003)
    assert (group.query("model == 'bow'")["unique_pfwe"] <= 0.01).all()
    assert set(group["unique_claim"]) == {"new people and new stimuli"}
    for table in (subjects, group):
        assert (table.query("total_p <= 0.1")["r"] > 0).all()
        assert (table.query("unique_p <= 0.1")["partial"] > 0).all()
    assert (subjects.query("unique_p <= 0.05")["beta"] < 0).any()  # Which is why no p stands beside beta.


def test_haxby_from_bids_with_the_shipped_config(here, real):
    text = (
        (ROOT / "resources/studies/bids.yaml")
        .read_text()
        .replace("data/derivatives/fmriprep", str(real / "haxby2001/bids"))
    )
    assert len([line for line in text.splitlines() if not line.strip().startswith("#")]) < 20
    snakemake(here, text)
    (score,) = load_table("results/decoding/objects/scores.tsv").to_dict("records")
    assert score["ci_low"] > 2 * score["chance"]
    assert score["p"] == pytest.approx(1 / 201, rel=1e-4)
    found = nib.load("results/rsa/animacy/sub-01/animacy_total.nii.gz")
    assert (found.shape, np.isfinite(found.get_fdata()).sum()) == ((40, 20, 1), 530)
    assert "smallest possible p" in Path("results/report.html").read_text()


def test_the_papers_2d_network_runs_on_haxbys_single_slice(here, real):
    stem = real / "haxby2001/betas/sub-{subject}"
    files = {"betas": f"{stem}_betas.nii.gz", "trials": f"{stem}_trials.tsv", "mask": f"{stem}_mask.nii.gz"}
    config = {
        "max_steps": 3,
        "datasets": {"haxby": {"format": "nifti", "subjects": ["01"], **files}},
        "decoders": {"svm": {"kind": "svm"}, "cnn": {"kind": "cnn"}},
        "decoding": {"objects": {"dataset": "haxby", "decoders": ["svm", "cnn"], "permutations": 0}},
    }
    run_jobs(config)
    scores = load_table("results/decoding/objects/scores.tsv")
    assert list(scores["n_test"]) == [96, 96]
    assert scores["top1"][0] >= 0.55
    assert "cut to 3 steps" in Path("results/report.html").read_text()


def test_auto_is_strong_on_haxby_fingers_and_animals_alike(here, real):
    haxby, animals = f"{real}/haxby2001/betas/sub-{{subject}}", f"{real}/animals6/sub-{{subject}}"
    fingers, nifti = f"{real}/fingers/sub-{{subject}}", {"format": "nifti", "subjects": "all"}
    datasets = {
        "haxby": nifti
        | {"betas": f"{haxby}_betas.nii.gz", "trials": f"{haxby}_trials.tsv", "mask": f"{haxby}_mask.nii.gz"},
        "fingers": {
            "format": "array",
            "subjects": "all",
            "betas": f"{fingers}_patterns.npy",
            "trials": f"{fingers}_trials.tsv",
        },
        "animals": nifti | {"betas": f"{animals}_tmaps.nii.gz", "trials": f"{real}/animals6/trials.tsv"},
    }
    decoding = {name: {"dataset": name, "target": "stimulus"} for name in datasets}
    decoding["animals"]["regions"] = {region: f"{animals}_{region}.nii.gz" for region in ("VT", "EV")}
    run_jobs({"datasets": datasets, "decoding": decoding})
    for name, least in (("haxby", [0.66]), ("fingers", [0.87]), ("animals", [0.80, 0.65])):
        group = load_table(f"results/decoding/{name}/group.tsv")
        assert (group["mean"] >= least).all()
        assert (group["pfwe"] < 0.01).all()


def test_pain_is_decoded_in_new_people(here, real):
    files = {"betas": f"{real}/pain/sub-{{subject}}_betas.nii.gz", "trials": f"{real}/pain/trials.tsv"}
    analysis = {"dataset": "pain", "target": "stimulus", "splits": ["subjects"], "decoders": ["svm", "auto"]}
    datasets = {"pain": {"format": "nifti", "subjects": "all", "space": "MNI", **files}}
    run_jobs({"datasets": datasets, "decoding": {"a": analysis | {"permutations": 0}}})
    assert (load_table("results/decoding/a/group.tsv")["mean"] >= 0.72).all()
