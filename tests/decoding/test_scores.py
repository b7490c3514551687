from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine
from scipy.stats import binomtest, fisher_exact, ttest_ind
from sklearn.linear_model import Ridge

from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.pairs import leave_two_out
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import difference, score
from voxlens.decoding.splits import make_split
from voxlens.stats.draws import permutations
from voxlens.stats.intervals import wilson
from voxlens.study.config import decoder_settings

LDA = decoder_settings("lda", voxels=20)


def test_a_perfect_score_keeps_an_interval_and_the_smallest_p(simulate):
    sample = simulate(2)
    decoded = cross_validate(sample, make_split("runs", sample.trials), LDA, refits=19)
    result = score(decoded.predictions, decoded.null)
    assert (result["top1"], result["p"], result["test"]) == (1, 0.05, "refit")
    binomial = binomtest(64, 64).proportion_ci(method="wilson").low
    untested = score(decoded.predictions, count=0)["ci_low"]
    assert untested == pytest.approx(binomial)
    assert result["ci_low"] <= untested


def test_an_interval_is_as_wide_as_the_null_shows_accuracies_to_vary(simulate):
    sample = simulate(runs=40, shape=(2, 1, 1))
    predictions = cross_validate(sample, make_split("runs", sample.trials), LDA).predictions
    result = score(predictions.assign(rank=1 + predictions.index % 2), 0.25 + 0.04 * np.resize([1, -1], 200))
    half = 1.96 * 0.04 * np.sqrt(0.5 * 0.5 / (0.25 * 0.75))  # A binomial share varies more at one half than at chance.
    assert (result["ci_low"], result["ci_high"]) == pytest.approx((0.5 - half, 0.5 + half), abs=0.002)


def test_two_classes_in_three_runs_allow_no_p_below_a_quarter(rng):
    labels = np.arange(6) % 2
    sample = Sample.from_arrays(rng.normal(size=(6, 5)) + 20 * labels[:, None], labels, np.arange(6) // 2)
    decoded = cross_validate(sample, make_split("runs", sample.trials), decoder_settings("svm"), refits=300)
    result = score(decoded.predictions, decoded.null)
    assert [result["top1"], result["p"], result["smallest_p"]] == pytest.approx([1, 0.25, 0.25], abs=0.07)


def test_runs_that_disagree_widen_the_interval(simulate):
    sample = simulate(runs=6)
    predictions = cross_validate(sample, make_split("runs", sample.trials), LDA).predictions
    uneven = predictions.assign(rank=1 + predictions["fold"] % 2)
    result = score(uneven)
    assert result["ci_high"] - result["ci_low"] > 2 * np.ptp(wilson(0.5, 96))
    assert difference(uneven, uneven.assign(rank=1))["difference"] == -0.5


@pytest.mark.parametrize("split", ["runs", "stimuli"])
def test_both_tests_hold_their_level_on_noise(simulate, split):
    p = []
    for seed in range(60):
        sample = simulate(by_word=split == "stimuli", shape=(30, 1, 1), seed=seed)
        decoded = cross_validate(sample, make_split(split, sample.trials, seed), LDA, refits=9, seed=seed, threads=1)
        p.append([score(decoded.predictions, decoded.null)["p"], score(decoded.predictions, seed=seed)["p"]])
    assert np.mean(p, axis=0) == pytest.approx([0.58, 0.52], abs=0.12)
    assert (np.mean(np.array(p) <= 0.1, axis=0) < 0.2).all()


def test_ten_refits_give_the_p_of_a_t_test_against_them(simulate):
    sample = simulate(0.08, subjects=2, runs=32, shape=(12, 1, 1))
    decoded = cross_validate(sample, make_split("subjects", sample.trials), LDA, refits=2000)
    result = score(decoded.predictions, decoded.null)
    assert (len(decoded.null), result["test"]) == (10, "refit-t")
    expected = ttest_ind([result["top1"] - 0.5 / 1024], decoded.null, alternative="greater").pvalue
    assert result["p"] == pytest.approx(expected)
    assert score(decoded.predictions.assign(rank=1, refits_asked=99), decoded.null)["p"] == 0.01


@pytest.mark.parametrize("refits", [9, 10, 11])
def test_a_few_refits_that_were_asked_for_are_counted(simulate, refits):
    sample = simulate(2)
    decoded = cross_validate(sample, make_split("runs", sample.trials), LDA, refits)
    result = score(decoded.predictions, decoded.null)
    assert (result["test"], result["p"]) == ("refit", 1 / (refits + 1))


@given(st.integers(0, 1000), st.sampled_from([0, 30]))
def test_no_p_lies_below_the_smallest(seed, refits):
    labels = np.arange(6) % 2
    responses = np.random.default_rng(seed).normal(size=(6, 5)) + 20 * labels[:, None]
    sample = Sample.from_arrays(responses, labels, np.arange(6) // 2)
    decoded = cross_validate(sample, make_split("runs", sample.trials), LDA, refits, seed, threads=1)
    result = score(decoded.predictions, decoded.null, 30, seed)
    assert result["p"] >= result["smallest_p"] > 1 / 31 - 1e-9


def test_refits_that_all_tie_do_not_make_one_more_hit_significant(simulate):
    sample = simulate()
    predictions = cross_validate(sample, make_split("runs", sample.trials), LDA).predictions
    result = score(predictions.assign(rank=1 + (predictions.index > 16), refits_asked=200), [16 / 64] * 10)
    assert (result["test"], result["p"] > 0.3) == ("refit-t", True)


def test_a_refit_aligns_the_permuted_trials_afresh(simulate):
    sample = simulate(0.3, subjects=3, mixed=True)
    split, settings = make_split("subjects", sample.trials, calibration=2), LDA.but(align=True)
    naive = []
    for order in permutations(split.items, split.blocks, 10, np.random.default_rng(0)):
        moved = {name: sample.trials[name].to_numpy()[order] for name in ("stimulus", "label")}
        permuted = replace(sample, trials=sample.trials.assign(**moved))
        naive.append(np.mean(cross_validate(permuted, split, settings).predictions["rank"] == 1))
    assert cross_validate(sample, split, settings, refits=200).null == pytest.approx(naive)


def test_a_single_fold_gets_the_exact_p_of_its_fixed_predictions(rng):
    labels = np.tile(np.arange(2), 40)
    sample = Sample.from_arrays(rng.normal(size=(80, 5)) + 0.3 * labels[:, None], labels, np.arange(80) // 40)
    fold = cross_validate(sample, make_split("runs", sample.trials), LDA).predictions.query("fold == 1")
    exact = fisher_exact(pd.crosstab(fold["true"], fold["predicted"]), alternative="greater").pvalue
    assert score(fold, count=20_000)["p"] == pytest.approx(exact, abs=0.01)


def test_leave_two_out_equals_a_refit_for_every_pair(rng):
    features = rng.normal(size=(9, 3))
    responses = features @ rng.normal(0, 0.3, (3, 40)) + rng.normal(size=(4, 9, 40))
    hits = []
    for pair in map(list, combinations(range(9), 2)):
        train = np.delete(responses, pair, axis=1)
        voxels = np.argsort([-np.corrcoef(train[..., voxel]).sum() for voxel in range(40)])[:10]
        images = responses.mean(axis=0)[:, voxels] - train.mean(axis=(0, 1))[voxels]
        guess = Ridge(1).fit(np.delete(features, pair, axis=0), np.delete(images, pair, axis=0)).predict(features[pair])
        hits.append(sum(map(cosine, guess, images[pair])) < sum(map(cosine, guess[::-1], images[pair])))
    assert 0.5 < leave_two_out(responses, features, voxels=10, count=0)["accuracy"] == np.mean(hits) < 1


def test_leave_two_out_is_significant_only_for_the_true_features(rng):
    features = rng.normal(size=(20, 4))
    responses = features @ rng.normal(size=(4, 60)) + rng.normal(size=(3, 20, 60))
    assert leave_two_out(responses, features, count=49)["p"] == 0.02
    unrelated = [leave_two_out(responses, rng.normal(size=(20, 4)), count=19, seed=seed)["p"] for seed in range(40)]
    assert np.mean(unrelated) == pytest.approx(0.525, abs=0.12)
