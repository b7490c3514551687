"""One study with every optional part, and names that must stay text."""

import base64
import re
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from browser import opened
from samples import AFFINE, SHAPE, STIMULI, save_image, snakemake, write_study
from voxlens.files.storage import load_table
from voxlens.report.decoding import finding
from voxlens.report.maps import Layer, view
from voxlens.report.rsa import VIEWER_CHARACTERS
from voxlens.spaces.loading import as_space

MARKUP = "=<img src=x onerror=alert(1)></script>$\\x$"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    config = write_study(folder)
    for path in folder.glob("the data/*_trials.tsv"):
        path.write_text(path.read_text().replace("face", MARKUP))
    second = folder / "the data/sub-02_betas.nii.gz"
    save_image(
        second, nib.load(second).get_fdata()[:0:-1], AFFINE @ nib.affines.from_matvec(np.diag([-1, 1, 1]), [5, 0, 0])
    )
    lacking = folder / "the data/sub-02_trials.tsv"
    lacking.write_text(lacking.read_text().replace("img5", "img4"))
    save_image(folder / "atlas.nii", np.int16(np.indices(SHAPE)[0] // 3 + 1))
    (folder / "atlas.csv").write_text(f"Index;Name\n1;{MARKUP}\n2;NA\n9;absent\n")
    pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3)) + 3 * np.eye(3)[np.arange(8) // 4], STIMULI).to_csv(
        folder / "words.csv"
    )
    (folder / "published.tsv").write_text(
        "table\trow\tanalysis\tsubject\tsplit\tdecoder\tmeasure\tpublished\nOne\tLDA\tcategory\t01\truns\tlda\ttop1\t0.5\n"
        "One\tPairs\tcategory\t01\tleave-two-out\tencoding\taccuracy\t0.7\nOne\tOther\tnone\t01\truns\tlda\ttop1\t0.5\n"
    )
    config["published"] = "published.tsv"
    config["decoders"]["aligned"] = {"kind": "lda", "align": True}
    config["decoding"]["category"] |= {
        "decoders": ["lda", "aligned"],
        "splits": ["runs", "subjects"],
        "features": "words.csv",
    }
    config["models"] |= {"class": {"kind": "category"}, "pixels": {"kind": "pixels"}}
    config["models"]["bow"]["assignment"] = ["hard", "soft"]
    config["rsa"]["vision"] |= {"models": ["bow"], "subjects": ["01"], "draws": 0}
    atlas = {"atlas": "atlas.nii", "atlas_labels": "atlas.csv", "significance": "uncorrected", "correction": "cluster"}
    config["rsa"]["main"] = {
        "dataset": "main",
        "models": ["class", "pixels"],
        "images": "the data/stimuli",
        "distance": "crossnobis",
        "radius": 3,
        **atlas,
    }
    snakemake(folder, config)
    return folder / "results"


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_and_fits_the_screen(results, width):
    with opened(results / "report.html", width) as page:
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        text = page.inner_text("body")
        for expected in (
            MARKUP,
            "Simulated data",
            "Quantisation error",
            "no group p below 0.25",
            "calibration runs",
            "uncorrected",
        ):
            assert expected in text


def test_the_viewer_opens_on_the_peak_and_follows_clicks(results):
    peak = load_table(results / "rsa/main/regions.tsv").query("subject == 'average' and model == 'class'").iloc[0]
    with opened(results / "report.html") as page:
        viewer = page.locator("section > .viewer")
        readout = viewer.locator("output")
        readout.get_by_text("At").wait_for()
        *place, partial = map(float, re.findall(r"-?\d+\.?\d*", readout.inner_text()))
        assert place == [peak.peak_x, peak.peak_y, peak.peak_z]
        assert partial == pytest.approx(peak.peak_partial, abs=0.015)  # The viewer stores 127 levels.
        viewer.locator("canvas").nth(2).click(position={"x": 2, "y": 2})
        assert readout.inner_text() == f"At -6, 0, {peak.peak_z:.0f} mm: not analysed."


def test_joint_maps_use_the_voxels_that_all_subjects_have(results):
    def read(name):
        return nib.load(results / f"rsa/main/{name}.nii.gz").get_fdata()

    assert read("group/coverage")[:, 0, 0].tolist() == [1, 2, 2, 2, 2, 2]
    assert np.isnan(read("average/combined")[0]).all()
    np.testing.assert_allclose(
        read("group/combined")[1:], (read("sub-01/combined")[1:] + read("sub-02/combined")[::-1]) / 2, atol=1e-6
    )
    np.testing.assert_allclose(nib.load(results / "rsa/main/sub-01/gain.nii.gz").affine, AFFINE)


def test_tables_keep_names_as_text_and_say_what_is_simulated(results):
    regions = load_table(results / "rsa/main/partition.tsv")
    assert list(regions["region"].unique()) == [MARKUP, "NA", "absent"]
    assert regions.query("region == 'absent'")["total"].isna().all()
    assert (
        "\t="
        not in (results / "rsa/main/regions.tsv").read_text()
        + (results / "decoding/category/predictions.tsv").read_text()
    )
    published = load_table(results / "published.tsv")
    assert list(published["note"]) == ["simulated data", "simulated data", "not run"]
    assert published["ours"][0] == load_table(results / "decoding/category/scores.tsv")["top1"][0]
    assert "simulated" in Path(results, "report_figures/vision_sweep_bow_assignment.svg").read_text()


def test_a_new_subjects_calibration_runs_are_named_and_not_scored(results):
    query = "split == 'subjects' and decoder == 'aligned'"
    assert list(load_table(results / "decoding/category/scores.tsv").query(query)["calibration_runs"][:2]) == [1, 1]
    assert set(load_table(results / "decoding/category/predictions.tsv").query(query)["run"]) == {"2", "3"}


@pytest.mark.parametrize(
    ("split", "p", "wording"),
    [
        ("runs", 0.005, "this alone is no evidence of a category code"),
        ("paper", 0.005, "share runs and stimuli with training"),
        ("stimuli", 0.4, "not above chance. So there is no evidence of a category code"),
        ("stimuli", 0.005, "points to a code for the classes"),
    ],
)
def test_each_split_is_worded_by_what_it_can_show(split, p, wording):
    assert wording in finding(
        split,
        pd.DataFrame([{"subject": "1", "decoder": "svm", "balanced": 0.4, "chance": 0.1, "p": p, "smallest_p": 0.005}]),
    )


def test_one_significant_subject_in_nine_is_not_called_a_category_code():
    scores = pd.DataFrame({"subject": list("123456789"), "decoder": "svm", "p": [0.01] + [0.5] * 8})
    assert "only weak evidence" in finding("stimuli", scores.assign(balanced=0.1, chance=0.1, smallest_p=0.005))


def test_a_design_that_cannot_reach_significance_is_not_reported_as_a_negative():
    scores = pd.DataFrame(
        [{"subject": "1", "decoder": "svm", "balanced": 1, "chance": 0.5, "p": 0.07, "smallest_p": 0.07}]
    )
    assert "no p below about 0.07" in finding("stimuli", scores)
    assert "no evidence" not in finding("stimuli", scores)


def test_thirty_subjects_at_2_mm_fit_the_viewers_budget_with_their_clusters_intact(rng):
    shape = (97, 115, 97)
    depth = np.linalg.norm(np.indices(shape) - 48, axis=0).ravel()
    layers = [
        Layer("a", "a", "#000000", np.where(depth < 38, rng.random(depth.size), np.nan), depth < 20) for _ in range(4)
    ]
    packed = view("Subject", layers, as_space(np.ones(shape)), VIEWER_CHARACTERS // 32)
    assert 32 * len(packed["data"]) <= VIEWER_CHARACTERS
    codes = np.frombuffer(zlib.decompress(base64.b64decode(packed["data"])), np.uint8).reshape(4, -1)
    assert ((codes[0] > 127) == layers[0].shown).all()
