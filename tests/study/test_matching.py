"""Contrasts of simulated people who all have one code, in unequal amounts of data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samples import jobs_run, page_text, run_jobs, snakemake
from voxlens.datasets.amounts import matched
from voxlens.datasets.dataset import Dataset
from voxlens.files.storage import load_table
from voxlens.study.study import Study

STIMULI, VOXELS = 8, 3000
DECODING = {"dataset": "d", "decoders": ["ridge"], "splits": ["runs"], "permutations": 0}


def write_group(runs, repeats=None):
    """The first half of the people are patients. Stimuli of a category share a weak pattern."""
    for person, count in enumerate(runs):
        rng, each = np.random.default_rng(person), repeats[person] if repeats else 2
        shown = np.concatenate([rng.permutation(STIMULI * each) % STIMULI for _ in range(count)])
        code = 0.085 * rng.choice([-1, 1], size=(4, VOXELS))
        np.save(f"sub-{person:02}.npy", code[shown % 4] + rng.normal(size=(len(shown), VOXELS)))
        run = np.repeat(np.arange(count) + 1, STIMULI * each)
        trials = pd.DataFrame({"run": run, "stimulus": shown, "category": shown % 4, "late": run > 3})
        trials.to_csv(f"sub-{person:02}.csv", index=False)
    groups = np.where(np.arange(len(runs)) < len(runs) / 2, "patient", "control")
    pd.DataFrame({"subject": range(len(runs)), "group": groups}).to_csv("people.csv", index=False)
    files = {"betas": "sub-{subject}.npy", "trials": "sub-{subject}.csv", "participants": "people.csv"}
    return {
        "datasets": {"d": {"format": "array", "subjects": "all", "simulated": True, **files}},
        "decoding": {"a": DECODING},
        "models": {"kind": {"kind": "category"}},
        "rsa": {"r": {"dataset": "d", "models": ["kind"], "draws": 30}},
        "contrasts": {"who": {"analysis": "a", "between": "group"}, "shape": {"analysis": "r", "between": "group"}},
    }


@pytest.mark.parametrize(
    ("runs", "repeats", "words"),
    [
        ([3] * 6 + [9] * 6, None, "48 trials in 3 runs per subject, from 144 trials in 9 runs for group control"),
        ([4] * 12, [1] * 6 + [4] * 6, "32 trials in 4 runs per subject, from 128 trials in 4 runs for group control"),
    ],
)
def test_groups_with_one_code_do_not_differ_through_their_amounts_of_data(here, runs, repeats, words):
    config = write_group(runs, repeats)
    assert words in Study(config).check()[0]
    run_jobs(config)
    rows = load_table("results/contrasts.tsv").set_index("contrast")
    for name, path, column in (("who", "decoding/a/scores", "balanced"), ("shape", "rsa/r/similarity", "similarity")):
        whole = load_table(f"results/{path}.tsv")[column]
        assert whole[6:].mean() - whole[:6].mean() > 0.15  # The analysis itself keeps all data.
        assert abs(rows["difference"][name]) < 0.1 < rows["p"][name]
        assert words in rows["matched"][name]
    assert "in equal amounts of data" in page_text(part="header")
    assert f"In “who”, that left on average {words}" in page_text()


def test_two_analyses_of_unequal_data_are_matched_within_each_person(here):
    config = write_group([12] * 6) | {"rsa": {}, "contrasts": {"when": {"analysis": ["late", "early"]}}}
    config["decoding"] = {"early": DECODING | {"only": {"late": False}}, "late": DECODING | {"only": {"late": True}}}
    run_jobs(config)
    late, early = (load_table(f"results/decoding/{name}/scores.tsv")["balanced"] for name in ("late", "early"))
    (row,) = load_table("results/contrasts.tsv").itertuples()
    assert (late > early).all()
    assert abs(row.difference) < 0.1 < row.p
    assert set(load_table("results/decoding/late@when/predictions.tsv")["run"]) == {"4", "5", "6"}


def test_equal_data_add_no_job_and_too_few_people_are_told_before_the_run(here):
    config = write_group([3] * 6)
    assert "who cannot be significant: 3 and 3 subjects allow no p below 0.1." in " ".join(Study(config).check())
    assert not any("@" in job.name for job in run_jobs(config).jobs)
    assert load_table("results/contrasts.tsv")[["matched", "ci_low"]].isna().all(axis=None)
    finding = page_text(part="header article:last-child")
    assert "6 subjects allow no p below 0.1" in finding
    assert "not significant" not in finding


def test_data_that_cannot_be_matched_get_no_p(here):
    config = write_group([2] * 4 + [4] * 4) | {"rsa": {}}
    del config["contrasts"]["shape"]
    for path in sorted(Path().glob("sub-*.csv"))[4:]:  # Each run of the controls holds two of the four categories.
        trials = pd.read_csv(path)
        trials.assign(category=trials["category"] % 2 + 2 * (trials["run"] > 2)).to_csv(path, index=False)
    assert "who will have no p-value" in " ".join(Study(config).check())
    run_jobs(config)
    (row,) = load_table("results/contrasts.tsv").itertuples()
    assert np.isnan([row.p, row.pfwe, row.ci_low]).all()
    assert "missing from a subject's first 2 runs" in row.withheld


def test_snakemake_runs_the_copies_and_an_excluded_faulty_trial_shifts_no_row(here):
    config = write_group([2, 2, 3, 3]) | {"decoding": {}}
    del config["contrasts"]["who"]
    config["rsa"]["r"]["exclude"] = ["0"]
    responses = np.load("sub-03.npy")
    responses[pd.read_csv("sub-03.csv")["stimulus"] == 0] = np.nan
    np.save("sub-03.npy", responses)
    assert {"match_trials/r@shape/sub-03", "compare_regions/r@shape"} <= jobs_run(snakemake(here, config))
    trials = Dataset.load("results/intermediate/matched/r@shape/sub-03.npz").trials
    assert trials["run"].value_counts().to_dict() == {"1": 14, "2": 14}


def table(runs, counts, **columns):
    kinds = np.tile(np.repeat(list(counts), list(counts.values())), runs)
    run = np.repeat(np.arange(runs) + 1, sum(counts.values())).astype(str)
    return pd.DataFrame({"run": run, "stimulus": kinds, "kind": kinds, **columns})


def test_one_short_session_costs_just_one_other_person_their_data():
    trials = {name: {"a": table(2 if name == "s" else 12, {"x": 2, "y": 2})} for name in "stuvwxyz"}
    kept = matched(trials, {name: name < "w" for name in trials}, 0)
    runs = [sorted(len(kept[name]["a"]) // 4 for name in group) for group in ("stuv", "wxyz")]
    assert runs == [[2, 12, 12, 12]] * 2
    assert all({"1", "2"} <= set(theirs["a"]["run"]) for theirs in kept.values())


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (table(4, {"x": 1, "y": 6}), {"x": 1, "y": 4}),
        (table(4, {"p": 2, "q": 2}), {"x": 2, "y": 2}),
        (table(4, {"p": 2, "q": 2, "r": 2, "s": 2}), {"x": 4, "y": 4}),
        (table(4, {"x": 4, "y": 4}, side=np.arange(32) % 2), {"x": 2, "y": 2}),
    ],
    ids=["rarer class", "other classes", "another target", "cross-decoding"],
)
def test_trials_are_matched_by_class_and_evenly_over_runs(other, expected):
    kept = matched({"01": {"a": table(4, {"x": 4, "y": 4}), "b": other}}, None, 0)["01"]["a"]
    assert [run["kind"].value_counts().to_dict() for _, run in kept.groupby("run")] == [expected] * 4
