"""The first screen's words."""

import re

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import page_text, run_jobs, save_image, write_study
from voxlens.decoding.words.group import what_it_shows
from voxlens.decoding.words.lead import group_plot, lead_text
from voxlens.report.group_figure import FAILED, OUT_OF_REACH, PASSED
from voxlens.report.pvalues import floor_clause, p_text
from voxlens.stats.options import Criterion


def group(*rows):
    usual = {"split": "runs", "direction": "", "decoder": "svm", "region": "whole", "n": 8, "mean": 0.4, "chance": 0.25}
    usual |= {"smallest_p": 0.005, "pfwe_people": np.nan, "withheld": None, "inflated": None}
    return pd.DataFrame(usual | row for row in rows)


@given(st.floats(1e-4, 1))
def test_a_p_never_looks_smaller_than_it_is(p):
    assert p * (1 - 1e-4) <= float(p_text(p)) <= 1.1 * p


def test_a_p_of_one_in_twenty_stays_so_in_single_precision():
    assert [p_text(p) for p in (np.float32(0.05), 0.0501, 1 / 256, 2e-7)] == ["0.05", "0.051", "0.004", "< 0.0001"]


@pytest.mark.parametrize(
    ("rows", "wording"),
    [
        ([{"pfwe": 0.005}], "In 8 subjects, kind was decoded in a new run (svm 40.0%), with p = 0.005, its floor."),
        ([{"pfwe": 0.02}], "with p = 0.02. Scores are balanced accuracy, and chance is 25.0%."),
        ([{"pfwe": 0.01, "region": "A"}, {"pfwe": 0.02, "region": "B", "n": 1}], "in A and 40.0% in B of 1 subject)"),
        ([{"pfwe": 0.4}], "was not significantly decoded in a new run (svm 40.0%)."),
        (
            [{"pfwe": 0.5, "smallest_p": 0.5, "pfwe_people": 0.004}],
            "no p below 0.5; for just these stimuli, p = 0.004.",
        ),
        (
            [{"pfwe": 0.02, "inflated": "the order is fixed"}],
            "(inflated: svm 40.0%), with p = 0.02. An inflated score can lie above chance without any effect, as the",
        ),
        (
            [{"pfwe": 0.3, "region": region, "decoder": decoder} for region in "AB" for decoder in ("svm", "lda")],
            "P-values are corrected over 2 regions and 2 decoders.",
        ),
        ([{"pfwe": np.nan, "withheld": "the order is fixed"}], "has no p-value as the order is fixed."),
        (
            [{"pfwe": 0.01, "region": "VT"}, {"pfwe": 0.6, "region": "EV", "mean": 0.5}],
            "(svm 40.0% in VT), with corrected p = 0.01. It was not significantly decoded in a new run (svm "
            "50.0% in EV)",
        ),
    ],
)
def test_a_decoding_is_worded_by_what_its_test_can_say(rows, wording):
    assert wording in lead_text("kind", group(*rows), False, Criterion(draws=201))


@pytest.mark.parametrize(
    ("split", "rows", "wording"),
    [
        ("runs", [{"pfwe": 0.005}], "this alone is no evidence of a category code"),
        ("paper", [{"pfwe": 0.005}], "share runs and stimuli with training"),
        ("stimuli", [{"pfwe": 0.4}], "There is no evidence of a category code"),
        ("stimuli", [{"pfwe": 0.005}], "points to a code for the classes"),
        ("stimuli", [{"pfwe": 0.04}, {"pfwe": 0.5, "decoder": "lda"}], "points to a code for the classes"),
        ("stimuli", [{"pfwe": 0.07, "smallest_p": 0.07}], "Only a pattern common to a class scores"),
    ],
)
def test_each_split_is_read_by_what_it_can_show(split, rows, wording):
    assert wording in what_it_shows(split, group(*rows), "category", False, Criterion())


def test_a_figure_tells_a_test_that_failed_from_one_that_could_not_pass():
    rows = group({"pfwe": 0.01}, {"pfwe": 0.3}, {"pfwe": 0.25, "smallest_p": 0.25}, {"pfwe": np.nan})
    plot = group_plot(rows, rows.assign(subject="1", balanced=0.4), {}, False, Criterion())
    assert list(plot.group["mark"]) == [PASSED, FAILED, OUT_OF_REACH, ""]


def test_a_figure_names_the_scores_that_are_inflated():
    rows = group({"pfwe": 0.01, "inflated": "the order is fixed"}, {"pfwe": 0.3, "split": "stimuli"})
    plot = group_plot(rows, rows.assign(subject="1", balanced=0.4), {}, False, Criterion())
    assert list(plot.group["place"]) == list(plot.people["place"]) == ["new run\n(inflated)", "new stimuli"]


@pytest.mark.parametrize("masked", [True, False])
def test_the_verdict_names_who_lost_voxels_and_which_trial_is_odd(here, masked):
    dataset = write_study(here, ["01", "02", "03"])["datasets"]["main"]
    if masked:
        dataset["mask"] = save_image("mask.nii", np.uint8(np.indices((6, 5, 4))[2] > 0))
    run_jobs({"datasets": {"main": dataset}})
    assert "“main” passed the checks, with no voxel or trial dropped" in page_text(part=".verdict")

    betas = {subject: nib.load(f"the data/sub-{subject}_betas.nii.gz").get_fdata() for subject in ("01", "02", "03")}
    betas["01"][..., 9] *= 20
    betas["02"][:4, ..., 5] = np.nan
    betas["03"][:3] = betas["03"][:3] if masked else 0
    for subject, values in betas.items():
        save_image(f"the data/sub-{subject}_betas.nii.gz", values)
    run_jobs({"datasets": {"main": dataset}})
    verdict, odd = (
        page_text(part=".verdict"),
        pd.read_table("the data/sub-01_trials.tsv", keep_default_na=False)["stimulus"][9],
    )
    assert f"subject 02 lost 67% of their voxels ({'60 of 90' if masked else '80 of 120'})" in verdict
    assert f"{odd} in run 2 (trial 10) of subject 01" in verdict
    assert "passed" not in verdict


def test_a_comparisons_lead_owns_up_to_its_options_and_to_a_region_that_somebody_lacks(here):
    config = write_study(here, "123456") | {"decoding": {}, "models": {"kind": {"kind": "category"}}}
    x = np.indices((6, 5, 4))[0]
    for subject in "123456":
        save_image(f"C{subject}.nii", np.uint8(x == (9 if subject == "6" else 5)))
    regions = {
        "A": save_image("A.nii", np.uint8(x < 2)),
        "B": save_image("B.nii", np.uint8(x == 3)),
        "C": "C{subject}.nii",
    }
    analysis = {"dataset": "main", "models": ["kind"], "regions": regions, "searchlight": False, "draws": 200}
    run_jobs(config | {"rsa": {"a": analysis | {"significance": "uncorrected", "similarity": ["kendall"]}}})
    for words in ("Values are Pearson's r; uncorrected p", "Some subjects have no result in “C” (5 of 6 remain)"):
        assert words in page_text(part="article")
    assert "P-values by region were not corrected over" in page_text()

    config["models"] = {"pixels": {"kind": "pixels", "size": [4, 8]}}
    swept = {"models": ["pixels"], "images": "the data/stimuli", "regions": {"C": regions["C"]}, "draws": 10}
    run_jobs(config | {"rsa": {"a": analysis | swept}})
    assert "Of 2 points" in page_text(part="article")


def test_too_few_people_are_announced_before_the_run_and_never_called_not_significant(here):
    config = write_study(here, "1234") | {"decoding": {}, "models": {"kind": {"kind": "category"}}}
    analysis = {"dataset": "main", "models": ["kind"], "draws": 200, "searchlight": False}
    (note,) = run_jobs(config | {"rsa": {"a": analysis}}).check()
    assert note.startswith("rsa.a: the group's results cannot be significant, as with 4 subjects")
    first_screen = page_text(part=".leads")
    assert "no p-value could have passed" in first_screen
    assert not re.search("not significant|no significant|significantly;", first_screen)


def test_a_floor_is_blamed_on_the_draws_where_they_set_it():
    assert floor_clause(0.1, "this design allows", 10) == "10 draws allow no p below 0.1"
    assert floor_clause(0.1, "this design allows", 1000) == "this design allows no p below 0.1"


def test_the_animals_lead_with_the_groups_effect_and_not_with_single_subjects(here, real):
    stem = f"{real}/animals6/sub-{{subject}}"
    files = {"betas": f"{stem}_tmaps.nii.gz", "trials": f"{real}/animals6/trials.tsv"}
    regions = {name: f"{stem}_{name}.nii.gz" for name in ("VT", "EV")}
    config = {
        "datasets": {"d": {"format": "nifti", "subjects": "all", **files}},
        "models": {"category": {"kind": "category"}},
        "rsa": {"a": {"dataset": "d", "models": ["category"], "regions": regions, "noise_ceiling": False}},
    }
    run_jobs(config)
    assert page_text(part=".answer") == (
        "In 8 subjects, category fitted VT (0.50) and EV (0.17). Values are Pearson's r; corrected p ≤ 0.032, for new "
        "people but just these stimuli. The correction covers 2 regions."
    )
    assert "0 of 8" not in page_text()
