from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import ledoit_wolf
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.nifti import NiftiReader
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.linear.fold import LinearFold
from voxlens.decoding.linear.selection import stability
from voxlens.decoding.patterns import activation_patterns
from voxlens.decoding.sample import Sample
from voxlens.decoding.saved import Trained, apply_decoder
from voxlens.decoding.splits import make_split
from voxlens.study.config import decoder_settings

EXACT = {"tol": 1e-10, "max_iter": 100_000}


def accuracy(sample, split, settings, **options):
    return (
        cross_validate(sample, make_split(split, sample.trials, **options), settings).predictions["rank"] == 1
    ).mean()


def fitted(sample, settings, fold):
    ready = LinearFold(sample, fold, settings)
    return ready, ready.fit(sample.labels, sample.trials["stimulus"].astype(int).to_numpy())


@given(st.integers(0, 1000), st.sampled_from([3, 20, 60]), st.sampled_from([0.01, 1.0]))
def test_the_svm_solves_linearsvcs_problem(seed, width, c):
    features, labels = np.random.default_rng(seed).normal(size=(45, width)), np.arange(45) % (3 + seed % 4) % 3
    peer = LinearSVC(C=c, dual=False, **EXACT).fit(features, labels, compute_sample_weight("balanced", labels))
    weights, intercepts = decoder_settings("svm", c=c).solve(features, labels, width)
    assert_allclose(features @ weights + intercepts, peer.decision_function(features), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"kind": "svm", "select": "none"}, [LinearSVC(**EXACT)]),
        ({"kind": "svm", "voxels": 20}, [SelectKBest(k=20), LinearSVC(**EXACT)]),
        ({"kind": "svm", "voxels": 80}, [SelectKBest(k=80), LinearSVC(**EXACT)]),
        ({"kind": "svm", "select": "none", "components": 10}, [PCA(10, svd_solver="full"), LinearSVC(**EXACT)]),
        ({"kind": "logistic", "select": "none"}, [LogisticRegression(**EXACT)]),
    ],
)
def test_decision_values_match_the_scikit_learn_pipeline(simulate, options, steps):
    sample = simulate(0.3)
    fold = make_split("runs", sample.trials).folds[0]
    ready, model = fitted(sample, decoder_settings(**options), fold)
    peer = make_pipeline(StandardScaler(), *steps).fit(
        sample.responses[fold.train].astype(float), sample.labels[fold.train]
    )
    assert_allclose(ready.scores(model), peer.decision_function(sample.responses[fold.test].astype(float)), atol=5e-3)


def test_lda_from_the_gram_matrix_equals_lda_on_the_voxels(simulate):
    sample = simulate(0.3)
    sample.responses[:] += sample.responses[:, :1]
    ready, model = fitted(
        sample, decoder_settings("lda", select="none"), fold := make_split("runs", sample.trials).folds[0]
    )
    train, labels = ready.voxels.T.astype(float), sample.labels[fold.train]
    means = np.array([train[labels == label].mean(axis=0) for label in range(4)])
    expected = np.linalg.solve(ledoit_wolf(train - means[labels], assume_centered=True)[0], means.T)
    assert_allclose(ready.voxel_weights(model), expected, atol=1e-3)


def test_stability_is_the_mean_correlation_between_runs(rng):
    responses = rng.normal(size=(3, 10, 5)).astype(np.float32)
    expected = [np.corrcoef(responses[..., voxel])[np.triu_indices(3, 1)].mean() for voxel in range(5)]
    order = rng.permutation(30)
    assert_allclose(stability(responses.reshape(30, 5)[order], order % 10, order // 10), expected, atol=1e-5)


def test_inner_folds_keep_few_voxels_for_a_focal_signal_and_many_for_a_broad_one(simulate):
    focal, broad = simulate(shape=(3000, 1, 1), runs=8), simulate(0.1, shape=(3000, 1, 1), runs=8)
    focal.responses[:, :20] += 1.2 * np.eye(4).repeat(5, axis=1)[focal.labels]
    chosen = [
        cross_validate(s, make_split("runs", s.trials), decoder_settings("lda")).predictions["voxels"]
        for s in (focal, broad)
    ]
    assert chosen[0].median() <= 100
    assert chosen[1].median() >= 1000


@pytest.mark.parametrize("split", ["runs", "stimuli", "paper", "pooled", "subjects"])
@pytest.mark.parametrize(
    "options",
    [{"kind": "svm"}, {"kind": "lda", "select": "stability", "components": 9}, {"kind": "logistic", "align": True}],
    ids=["svm", "stability and pca", "aligned"],
)
def test_changing_the_test_fold_changes_nothing_fitted(simulate, rng, split, options):
    sample, settings = simulate(0.2, subjects=3 if split in ("pooled", "subjects") else 1), decoder_settings(**options)
    fold = make_split(split, sample.trials, calibration=settings.calibration).folds[0]
    other = replace(sample, responses=sample.responses.copy(), trials=sample.trials.copy())
    other.responses[fold.test] = 100 * rng.normal(size=(len(fold.test), 120))
    other.trials.loc[fold.test, ["label", "stimulus"]] = "0"
    (first, model), (second, again) = fitted(sample, settings, fold), fitted(other, settings, fold)
    assert_array_equal(first.voxel_weights(model), second.voxel_weights(again))
    assert_array_equal(model.intercepts, again.intercepts)
    for subject, transform in first.transforms.items():
        assert_array_equal(transform(sample.responses), second.transforms[subject](sample.responses))


def test_patterns_tied_to_words_score_under_runs_and_paper_but_not_stimuli(simulate):
    samples = [simulate(by_word=1, seed=seed) for seed in range(12)]
    scores = {
        split: np.mean([accuracy(s, split, decoder_settings("svm")) for s in samples])
        for split in ("runs", "paper", "stimuli")
    }
    assert min(scores["runs"], scores["paper"]) > 0.9
    assert scores["stimuli"] == pytest.approx(0.25, abs=0.08)


def test_alignment_lifts_new_subjects_from_chance_to_their_own_score(simulate):
    sample = simulate(0.25, 0.15, subjects=6, runs=6, mixed=True)
    alone = [
        replace(sample, responses=sample.responses[own.index], trials=own)
        for _, own in sample.trials.groupby("subject")
    ]
    within = np.mean([accuracy(one, "runs", decoder_settings("svm")) for one in alone])
    plain = accuracy(sample, "subjects", decoder_settings("svm"))
    aligned = accuracy(sample, "subjects", decoder_settings("svm", align=True), calibration=None)
    print(f"within {within:.3f}, across {plain:.3f}, aligned {aligned:.3f}")
    assert plain == pytest.approx(0.25, abs=0.08)
    assert 0.5 < 0.8 * within <= aligned


def test_activation_patterns_ignore_a_voxel_that_only_cancels_noise(rng):
    labels, noise = np.arange(400) % 2, 3 * rng.normal(size=400)
    sample = Sample.from_arrays(
        np.column_stack([4 * labels + noise, noise + rng.normal(0, 0.1, 400)]), labels, np.arange(400) // 200
    )
    ready, model = fitted(sample, decoder_settings("lda"), make_split("runs", sample.trials).folds[0])
    values, every = ready.voxels.T, ready.voxel_weights(model)
    weights, pattern = every[:, 1], activation_patterns(values, values @ every)[1]
    assert abs(weights[1]) > 0.7 * weights[0]
    assert abs(pattern[1]) < 0.3 * pattern[0]


def test_haxby_scores_and_agreement_with_linearsvc(real):
    stem = real / "haxby2001/betas/sub-01"
    dataset = NiftiReader(
        subjects=["01"], betas=f"{stem}_betas.nii.gz", trials=f"{stem}_trials.tsv", mask=f"{stem}_mask.nii.gz"
    ).read()
    sample = Sample.of({"01": dataset}, "category")
    assert accuracy(sample, "runs", decoder_settings("svm")) >= 0.6
    ours = cross_validate(sample, make_split("runs", sample.trials), decoder_settings("svm", select="none")).predictions
    peer = make_pipeline(StandardScaler(), LinearSVC(tol=1e-6, max_iter=100_000))
    theirs = cross_val_predict(
        peer, sample.responses, sample.labels, groups=sample.trials["run"], cv=LeaveOneGroupOut()
    )
    assert list(ours.sort_values("trial")["predicted"]) == list(sample.classes[theirs])


@pytest.mark.parametrize("runs", [2, 3])
@pytest.mark.parametrize("voxels", [20, "auto"])
def test_voxel_order_decides_nothing_with_one_training_trial_a_class(rng, runs, voxels):
    labels = np.tile(np.arange(6), runs)
    responses = rng.normal(size=(len(labels), 300))
    responses[:, 200:] += rng.normal(size=(6, 100))[labels]
    ranks = []
    for columns in (slice(None), slice(None, None, -1)):
        sample = Sample.from_arrays(responses[:, columns], labels, np.arange(len(labels)) // 6)
        decoded = cross_validate(sample, make_split("runs", sample.trials), decoder_settings("svm", voxels=voxels))
        ranks.append(decoded.predictions["rank"])
        assert set(decoded.predictions["voxels"]) == ({20} if (runs, voxels) == (3, 20) else {300})
    assert_array_equal(*ranks)


def test_zeros_in_new_scans_count_as_missing(rng, tmp_path):
    labels = np.arange(120) % 4
    responses = (100 + rng.normal(size=(4, 60))[labels] + rng.normal(size=(120, 60))).astype(np.float32)
    sample = Sample.from_arrays(responses[:80], labels[:80], np.arange(80) // 20)
    Trained.on(sample, decoder_settings("lda", select="none")).save(path := tmp_path / "lda.npz")
    zeroed, holed = responses[80:].copy(), responses[80:].copy()
    zeroed[:20, :3], holed[:20, :3] = 0, np.nan
    found, expected = (apply_decoder(path, Dataset(own, pd.DataFrame(), sample.space)) for own in (zeroed, holed))
    assert found.equals(expected)
    assert (found["predicted"].astype(int) == labels[80:]).mean() > 0.9
