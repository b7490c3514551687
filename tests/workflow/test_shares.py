"""Long maps that are divided among jobs."""

from collections import Counter

import pytest

from samples import assert_same_results, jobs_run, run_jobs, snakemake, write_study
from voxlens.study.study import Study

RULES = ("search_accuracy", "map_effects", "map_tests", "group_effects", "group_tests")


def study_of_maps(folder, subjects, **options):
    config = write_study(folder, subjects)
    config["decoding"]["category"] |= {"searchlight": True, "decoders": ["ridge"], **options}
    config["rsa"]["vision"] |= options
    return config


def hours_for_shares(config, rule):
    """Return a `job_hours` that divides a rule's job in two or three."""
    for hours in (0.6**step for step in range(15, 60)):
        if any(job.name.startswith(f"{rule}_share") for job in Study(config | {"job_hours": hours}).jobs):
            return hours
    raise AssertionError(rule)


@pytest.mark.parametrize("correction", ["max", "tfce"])
def test_divided_maps_equal_whole_ones(here, correction):
    config = study_of_maps(here, ["01", "02", "03"], correction=correction)
    run_jobs(config)
    hours = min(hours_for_shares(config, rule) for rule in RULES)
    divided = run_jobs(config | {"output": "divided", "job_hours": hours})
    counts = Counter(job.name.split("/")[0] for job in divided.jobs)
    assert all(counts[f"{rule}_share"] >= 2 * counts[rule] for rule in RULES)
    assert_same_results("results", "divided", tolerance=1e-5)


def test_the_workflow_runs_the_shares_and_then_has_nothing_to_do(here):
    config = study_of_maps(here, ["01"]) | {"rsa": {}, "models": {}}
    config["job_hours"] = hours_for_shares(config, "search_accuracy")
    assert "search_accuracy_share/category/ridge/runs/sub-01/2" in jobs_run(snakemake(here, config))
    assert not jobs_run(snakemake(here, config, "--dry-run"))
    group = study_of_maps(here, ["01", "02"])
    group["job_hours"] = min(hours_for_shares(group, rule) for rule in RULES)
    planned = {name.split("/")[0] for name in jobs_run(snakemake(here, group, "--dry-run"))}
    assert {f"{rule}_share" for rule in RULES} <= planned
