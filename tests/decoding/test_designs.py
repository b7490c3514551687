"""Unequal classes, and classes that come together in time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from samples import drifting_trials
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import difference, score
from voxlens.decoding.splits import make_split
from voxlens.spaces.loading import as_space
from voxlens.spaces.unplaced import Unplaced
from voxlens.study.config import decoder_settings

LDA = decoder_settings("lda", select="none")
NETWORK = decoder_settings("cnn", preset="compact", steps=40, patience=0, learning_rate=0.005)


def unequal(rng, counts, voxels, gain):
    labels = np.concatenate([rng.permutation(np.repeat(np.arange(len(counts)), counts)) for _ in range(6)])
    responses = rng.normal(size=(len(labels), *voxels)) + gain * rng.normal(size=(len(counts), *voxels))[labels]
    return Sample.from_arrays(responses, labels, np.arange(len(labels)) // sum(counts))


def decoded(sample, settings=LDA, split="runs", refits=0, seed=0):
    return cross_validate(sample, make_split(split, sample.trials, seed), settings, refits, seed, threads=1)


def test_unequal_classes_are_tested_and_bounded_by_balanced_accuracy(rng):
    result = decoded(unequal(rng, [18, 2], [20], 0.4), refits=99)
    scored, table = score(result.predictions, result.null), result.predictions
    assert scored["balanced"] == pytest.approx(balanced_accuracy_score(table["true"], table["predicted"]))
    assert (scored["chance"], scored["p"]) == (0.5, 0.01)
    assert np.mean(result.null) == pytest.approx(0.5, abs=0.03)

    commonest = table.assign(predicted="0", rank=1 + (table["true"] != "0"))
    lazy = score(commonest)
    assert (lazy["top1"], lazy["balanced"], lazy["p"]) == pytest.approx((0.9, 0.5, 1))
    assert lazy["ci_low"] < 0.4 < 0.6 < lazy["ci_high"] < 0.9
    assert difference(table, commonest)["difference"] == pytest.approx(scored["balanced"] - 0.5)


@pytest.mark.parametrize("kind", ["svm", "lda", "logistic"])
@pytest.mark.parametrize("counts", [[18, 2], [12, 4, 2, 2]])
def test_rare_classes_are_found_among_many_voxels(rng, kind, counts):
    table = decoded(unequal(rng, counts, [2000], 0.17), decoder_settings(kind, select="none")).predictions
    assert (table["rank"] == 1).groupby(table["true"]).mean().min() > 0.7


def test_a_network_sees_each_class_equally_often(rng):
    table = decoded(unequal(rng, [57, 3], [4, 4, 2], 0), NETWORK.but(steps=10)).predictions
    assert (table["predicted"] == "1").mean() > 0.1


def test_a_new_persons_chance_is_their_own(simulate):
    sample = simulate(1, subjects=3)
    kept = ((sample.trials["subject"] != "0") | sample.trials["label"].isin(["0", "1"])).to_numpy()
    sample = Sample(sample.responses[kept], sample.trials[kept].reset_index(drop=True), sample.space)
    table = decoded(sample, split="subjects").predictions
    assert [score(own)["chance"] for _, own in table.groupby("subject")] == [0.5, 0.25, 0.25]
    assert set(table.query("subject == '0'")["predicted"]) == {"0", "1"}


def drifting(rng, order, runs, rows="with onsets", gain=0):
    betas, trials = drifting_trials(rng, order, runs, 60, memory=0.8)
    betas += gain * rng.normal(size=(4, 60))[trials["category"].astype(int)]
    trials = trials if rows == "with onsets" else trials.drop(columns="onset").sort_values(["run", "stimulus"])
    dataset = Dataset(betas[trials.index], trials.reset_index(drop=True), as_space(np.ones((5, 4, 3))))
    return Sample.of({"1": dataset}, "category")


@pytest.mark.parametrize(("split", "rows"), [("runs", "with onsets"), ("runs", "sorted"), ("stimuli", "sorted")])
def test_the_null_is_as_wide_as_accuracies_vary_in_mini_blocks(rng, split, rows):
    results = [decoded(drifting(rng, "mini-blocks", 3, rows), split=split, refits=6, seed=seed) for seed in range(30)]
    scores = pd.DataFrame(score(one.predictions, one.null) for one in results)
    assert scores["balanced"].mean() == pytest.approx(0.25, abs=0.04)
    assert np.std([value for one in results for value in one.null]) > 0.8 * scores["balanced"].std() > 0.05


def test_mini_blocks_keep_their_power_on_new_stimuli(rng):
    result = decoded(drifting(rng, "mini-blocks", 4, gain=1), split="stimuli", refits=19)
    assert score(result.predictions, result.null)["p"] == 0.05


@pytest.mark.parametrize(
    ("order", "runs", "split", "settings", "cause"),
    [
        ("fixed", 4, "runs", LDA, "keep their positions"),
        ("mini-blocks", 1, "stimuli", LDA, "share noise"),
        ("mini-blocks", 4, "paper", NETWORK.but(steps=1), "share noise"),
    ],
)
def test_a_design_without_a_valid_test_gets_no_p(rng, order, runs, split, settings, cause):
    result = decoded(drifting(rng, order, runs), settings, split, refits=5)
    scored = score(result.predictions, result.null)
    assert np.isnan(scored["p"])
    assert cause in scored["withheld"]


@pytest.mark.parametrize(
    ("people", "split", "withheld"),
    [
        ([["ABBA", "BAAB"] * 4], "runs", False),
        ([["ABBA"] * 8], "runs", True),
        ([["ABCD", "CADB"] * 4], "runs", True),
        ([["ABCD"] * 4, ["BCDA"] * 4, ["CDAB"] * 4, ["DABC"] * 4], "pooled", True),
        ([["ABCD"] * 4, ["BCDA"] * 4, ["CDAB"] * 4, ["DABC"] * 4], "subjects", False),
    ],
)
def test_blocks_must_change_their_positions_between_training_and_test(rng, people, split, withheld):
    datasets = {}
    for name, runs in enumerate(people):
        rows = [(str(run), label) for run, blocks in enumerate(runs) for label in blocks for _ in range(6)]
        trials = pd.DataFrame(rows, columns=["run", "stimulus"]).assign(onset=np.arange(len(rows)))
        datasets[str(name)] = Dataset(rng.normal(size=(len(rows), 5)), trials, Unplaced.of(5))
    assert bool(make_split(split, Sample.of(datasets, "stimulus").trials).withheld) == withheld


@pytest.mark.parametrize(("order", "is_inflated"), [("mini-blocks", True), ("random", False)])
def test_random_test_trials_from_blocks_are_marked_as_inflated_and_keep_their_p(rng, order, is_inflated):
    result = decoded(drifting(rng, order, 4), split="paper", refits=19)
    scored = score(result.predictions, result.null)
    assert ("share noise" in (scored["inflated"] or ""), scored["test"]) == (is_inflated, "refit")


def test_a_random_order_keeps_single_trials_and_all_runs(rng):
    sample = drifting(rng, "random", 4)
    assert len(set(make_split("runs", sample.trials).items)) == 96
    assert len(make_split("stimuli", sample.trials).folds) == 6
