"""One study with every optional part, and names that must stay text."""

import re
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from browser import opened
from samples import AFFINE, SHAPE, STIMULI, save_image, snakemake, write_study
from voxlens.files.storage import load_table
from voxlens.report.terms import TERMS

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


def test_on_a_phone_wide_tables_say_so_and_keep_their_row_names(results):
    with opened(results / "report.html", 375) as page:
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        page.locator(".hint:visible").first.wait_for()
        boxes = page.evaluate(
            """[...document.querySelectorAll('.scroll')].map(box => {
                box.scrollLeft = 9999;
                const name = box.querySelector('tbody th').getBoundingClientRect();
                return [box.scrollLeft > 1, box.previousElementSibling.hidden, box.scrollHeight - box.clientHeight,
                        name.left >= 0 && name.right < 220];
            })"""
        )
    assert sum(is_wide for is_wide, *_ in boxes) > 5
    assert all(is_wide != no_hint and hidden <= 1 and named for is_wide, no_hint, hidden, named in boxes)


def test_print_holds_every_row_and_column(results):
    with opened(results / "report.html", 718) as page:  # A4 with margins of 1 cm.
        assert page.locator("tr:visible").count() < page.locator("tr").count()
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("tr:visible").count() == page.locator("tr").count()
        assert page.locator("th:visible", has_text="Corrected").count() > 3
        assert (
            page.evaluate(
                "Math.max(...[...document.querySelectorAll('table')].map(one => one.getBoundingClientRect().right))"
            )
            <= 718
        )


def test_a_figure_is_saved_from_a_page_that_travelled_alone(results, tmp_path):
    shutil.copy(results / "report.html", tmp_path)
    with opened(tmp_path / "report.html") as page:
        with page.expect_download() as saving:
            page.get_by_label("Save as SVG: Averaged responses: unique to class").last.click()
        saving.value.save_as(tmp_path / "saved.svg")
        name = saving.value.suggested_filename
    assert (tmp_path / "saved.svg").read_bytes() == (results / "report_figures" / name).read_bytes()
    assert "Threshold: uncorrected p &lt; 0.05" in (text := (tmp_path / "saved.svg").read_text())
    assert ">Partial<" in text


def test_each_term_is_defined_no_later_than_the_part_that_first_uses_it(results):
    page = BeautifulSoup((results / "report.html").read_text(), "html.parser")
    parts = [part for part in page.select("article, main > section") if part.h2.get_text() != "Methods"]
    defined = set()
    for part in parts:
        defined |= {term.get_text() for term in part.select("dfn")}
        for left_out in part.select("script, .screen, h2"):
            left_out.decompose()
        used = {term for term, (pattern, _) in TERMS.items() if re.search(pattern, part.get_text("\n"))}
        assert used <= defined
    assert len(defined) > 15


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
