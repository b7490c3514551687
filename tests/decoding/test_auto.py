"""The decoders whose refits are closed forms, the choice among them, centring, and pairs of classes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from voxlens.decoding.centring import centred, runs_are_balanced
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.decoder import Effort, Relabellings
from voxlens.decoding.pairwise import pairwise
from voxlens.decoding.saved import Trained
from voxlens.decoding.splits import make_split
from voxlens.study.config import decoder_settings


def first_fold(sample, decoder, scheme="runs"):
    fold = make_split(scheme, sample.trials).folds[0]
    return fold, next(decoder.test(sample, [fold], Effort()))


def relabelled(sample, labels):
    return replace(sample, trials=sample.trials.assign(label=np.asarray(labels).astype(str)))


@pytest.mark.parametrize("shape", [(6, 5, 4), (3, 2, 2)])
def test_the_correlation_decoder_ranks_classes_as_their_means_correlations_do(simulate, shape):
    sample = simulate(by_class=0.3, shape=shape)
    fold, tested = first_fold(sample, decoder_settings("correlation"))
    values = sample.responses - sample.responses[fold.train].mean(axis=0)
    means = [values[fold.train][sample.labels[fold.train] == label].mean(axis=0) for label in range(4)]
    assert_array_equal(tested.scores[0].argsort(), np.corrcoef(values[fold.test], means)[:16, 16:].argsort())


@pytest.mark.parametrize("unequal", [False, True])
def test_ridges_closed_form_equals_its_fit_fold_by_fold(simulate, unequal):
    sample = simulate(by_class=0.3)
    sample = relabelled(sample, sample.labels.clip(max=2)) if unequal else sample
    quick, slow = decoder_settings("ridge"), decoder_settings("ridge", select="anova", voxels=120)
    assert_allclose(first_fold(sample, quick)[1].scores, first_fold(sample, slow)[1].scores, atol=1e-3)


@pytest.mark.parametrize("kind", ["auto", "ridge", "correlation"])
@pytest.mark.parametrize("shape", [(6, 5, 4), (13, 13, 13)])
def test_a_refit_is_a_fresh_fit_to_those_labels_and_sees_no_test_trial(simulate, rng, kind, shape):
    sample, decoder = simulate(by_class=0.1, shape=shape), decoder_settings(kind)
    fold, tested = first_fold(sample, decoder)
    orders = make_split("runs", sample.trials).orders(6, 0)[0]
    for order, scores in zip(orders, tested.refit(Relabellings(orders))):
        assert_allclose(scores, first_fold(relabelled(sample, sample.labels[order]), decoder)[1].scores[0], atol=1e-3)
    responses, labels = sample.responses.copy(), sample.labels.copy()
    responses[fold.test[1:]], labels[fold.test] = 9 * rng.normal(size=(15, responses.shape[1])), labels[fold.test][::-1]
    changed = first_fold(relabelled(replace(sample, responses=responses), labels), decoder)[1]
    assert_allclose(changed.scores[0][0], tested.scores[0][0], atol=1e-4)


def test_auto_takes_what_suits_the_data(simulate, rng):
    def chosen(sample):
        return first_fold(sample, decoder_settings("auto"))[1].chosen

    two_runs = simulate(by_word=1, runs=2)
    assert chosen(relabelled(two_runs, two_runs.stimuli)) == "correlation"
    shared_noise = simulate(by_class=0.4)
    shared_noise.responses[:] += 5 * rng.normal(size=(64, 3)) @ rng.normal(size=(3, 120))
    assert chosen(shared_noise) == "ridge"
    sparse = simulate(shape=(30, 30, 20), runs=12)
    sparse.responses[:, :40] += 0.8 * rng.normal(size=(4, 40))[sparse.labels]
    assert chosen(sparse) == "ridge on 500 voxels"


def test_centring_removes_run_offsets_where_runs_are_balanced_and_the_split_allows(simulate, rng):
    sample = simulate(by_class=0.3)
    shifted = replace(sample, responses=sample.responses + 5 * rng.standard_normal((4, 120), np.float32)[sample.runs])

    def decoded(sample, kind, scheme="runs", **options):
        return cross_validate(sample, make_split(scheme, sample.trials), decoder_settings(kind, **options))

    for kind, options in (("auto", {}), ("svm", {"centre": True})):
        assert decoded(shifted, kind, **options).score == decoded(sample, kind, **options).score > 0.6
    assert not decoded(shifted, "svm").centred
    assert not decoded(shifted, "svm", "paper", centre=True).centred
    assert not runs_are_balanced(relabelled(sample, (sample.runs + (sample.labels > 0)) % 2))
    saved = [Trained.on(shifted, decoder_settings("ridge", centre=centre)) for centre in (True, False)]
    assert_array_equal(saved[0].scores(shifted.responses), saved[1].scores(shifted.responses))


def test_each_side_of_a_cross_decoding_is_centred_by_itself(simulate):
    sample = simulate()
    sides = sample.trials["stimulus"].astype(int).to_numpy() % 2
    values = centred(
        replace(sample, responses=sample.responses + sides[:, None], trials=sample.trials.assign(side=sides))
    )
    assert_allclose(values.responses[(sides == 1) & (sample.runs == 2)].mean(axis=0), 0, atol=1e-5)


def test_a_new_person_is_scaled_as_the_others_are(simulate):
    sample = simulate(by_class=0.3, subjects=3)
    sample.responses[:] = sample.responses * (1 + 2 * sample.people[:, None]) + sample.people[:, None]
    fold, tested = first_fold(sample, decoder_settings("svm", select="none"), "subjects")
    peer = make_pipeline(StandardScaler(), LinearSVC(tol=1e-8, max_iter=100_000))
    peer.fit(sample.responses[fold.train], sample.labels[fold.train])
    assert_allclose(tested.scores[0], peer.decision_function(sample.responses[fold.test]), atol=2e-3)


def test_pairs_of_classes_get_scikit_learns_auc_within_each_training(rng):
    true, models = np.tile([0, 0, 0, 1, 1, 2], 6), np.arange(36) // 18
    scores = (rng.normal(size=(36, 3)) + np.eye(3)[true]).round(1) + models[:, None] * [4, 0, 0]
    table = pairwise(scores, true, models, np.full(36, "s"), np.array(list("abc")))
    for row, (a, b) in zip(table.itertuples(), combinations(range(3), 2), strict=True):
        margin, either = scores[:, a] - scores[:, b], np.isin(true, (a, b))
        parts = [either & (models == model) for model in (0, 1)]
        assert row.auc == pytest.approx(
            np.mean([roc_auc_score(true[part] == a, margin[part]) for part in parts]), abs=0.01
        )
        right = np.heaviside(margin[true == a], 0.5).mean() + np.heaviside(-margin[true == b], 0.5).mean()
        assert row.accuracy == pytest.approx(right / 2)
