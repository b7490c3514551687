"""A cross-decoding whose two sides have one condition in common."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler

from samples import run_jobs
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.study.study import Study


def config(rng, is_shared, **options):
    """c2 and c3 are one class, and have one pattern or two."""
    condition = np.concatenate([rng.permutation(np.arange(12) % 3) for _ in range(5)])
    patterns = rng.normal(size=(3, 200))[[0, 1, 1 if is_shared else 2]]
    np.save("betas.npy", patterns[condition] + 2 * rng.normal(size=(60, 200)))
    trials = {"run": np.arange(60) // 12, "stimulus": [f"c{each + 1}" for each in condition], "category": condition > 0}
    pd.DataFrame(trials).to_csv("trials.csv", index=False)
    sides = {"train": {"stimulus": ["c1", "c2"]}, "test": {"stimulus": ["c1", "c3"]}}
    return {
        "datasets": {"d": {"format": "array", "subjects": ["1"], "betas": "betas.npy", "trials": "trials.csv"}},
        "decoders": {"plain": {"kind": "ridge", "centre": False, "penalty": 1}},
        "decoding": {"a": {"dataset": "d", "decoders": ["plain"], **sides, **options}},
    }


@pytest.mark.parametrize("is_shared", [True, False])
def test_it_scores_as_a_loop_over_held_out_runs_and_claims_no_generalisation(here, rng, is_shared):
    run_jobs(config(rng, is_shared))
    trials, betas, hits = pd.read_csv("trials.csv"), np.load("betas.npy"), []
    for run in range(5):
        train, test = (
            (trials["run"] != run) & (trials["stimulus"] != "c3"),
            (trials["run"] == run) & (trials["stimulus"] != "c2"),
        )
        scale = StandardScaler().fit(betas[train])
        fitted = RidgeClassifier(200).fit(scale.transform(betas[train]), trials["category"][train])
        hits += list(fitted.predict(scale.transform(betas[test])) == trials["category"][test])
    row = load_table("results/decoding/a/scores.tsv").iloc[0]
    assert (row["n_test"], row["top1"]) == (40, pytest.approx(np.mean(hits), abs=0.03))
    assert row["top1"] > (0.95 if is_shared else 0.65)  # The shared condition alone lifts it above chance.
    assert np.isnan(row["p"])
    assert "share a condition" in row["withheld"]


def test_a_split_that_cuts_runs_is_refused(here, rng):
    study = config(rng, True, splits=["stimuli"], train={"task": [0, 1]}, test={"task": [0, 2]})
    rows = np.arange(60)
    trials = {"run": rows // 12, "stimulus": rows % 4, "category": rows % 2, "task": rows // 4 % 3}
    pd.DataFrame(trials).to_csv("trials.csv", index=False)
    with pytest.raises(InputError, match="share trials, which needs a split that holds out whole runs"):
        Study(study).check()
