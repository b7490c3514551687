"""Runs, test sets, ceilings, repeats and the order of trials."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.spatial.distance import pdist

import encoding_calibration
import voxlens
from samples import drifting_trials
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.options import Choosing
from voxlens.errors import InputError
from voxlens.interface.repeats import unnamed_stimuli


def table(stimulus, run, **columns):
    return pd.DataFrame({"stimulus": stimulus, "run": run, **columns}).astype(str)


def test_folds_keep_stimuli_whole_and_runs_too_where_they_fall_into_sets(rng):
    stimulus = np.tile(np.arange(48), 2)
    mixed = StimulusSplit.of(table(stimulus, np.arange(96) // 48), Choosing())
    assert (mixed.scheme, mixed.shares_runs, len(mixed.held)) == ("stimuli", True, 10)
    separate = StimulusSplit.of(trials := table(stimulus, np.arange(96) // 8), Choosing(folds=3))
    assert (separate.scheme, separate.shares_runs, list(separate.held.sum(axis=1))) == ("sets", False, [16] * 3)
    assert (mixed.held.sum(axis=0) == 1).all()
    shuffled = StimulusSplit.of(trials.sample(frac=1, random_state=0), Choosing(folds=3))
    assert (shuffled.stimuli, shuffled.held.tolist()) == (separate.stimuli, separate.held.tolist())


def test_no_trial_of_a_test_stimulus_is_trained_on():
    trials = table(np.tile(np.arange(20), 2), np.arange(40) // 20, task=["seen"] * 30 + ["imagined"] * 10)
    design = StimulusSplit.of(trials, Choosing(test={"task": ["imagined"]}))
    assert list(design.rows[design.held[0][design.stimulus]]) == list(range(30, 40))
    assert len(design.rows) == 30


@pytest.mark.parametrize(
    ("trials", "options", "message"),
    [
        (table(range(9), 1), {}, "needs 10 or more"),
        (table(range(20), range(20)), {}, "runs of one stimulus"),
        (table(np.tile(range(20), 2), np.arange(40) // 20), {"test": {"run": 1}}, "0 others to train on"),
        (table(range(20), np.arange(20) // 18), {"test": {"run": 1}}, "10 or more on each side"),
        (table(range(20_001), 1), {}, "the limit is 20,000"),
    ],
)
def test_a_design_that_cannot_work_is_refused(trials, options, message):
    with pytest.raises(InputError, match=message):
        StimulusSplit.of(trials, Choosing(**options))


@pytest.mark.parametrize("separate", [False, True])
def test_run_offsets_and_a_raw_baseline_change_no_result(rng, separate):
    study = encoding_calibration.run_offsets(rng, separate, amplitude=1)
    shifted = study.people[0] + 10_000 + rng.normal(0, 50, (16, 100))[study.run]
    first, second = (
        voxlens.encode(each, study.features, study.stimulus, study.run).maps for each in (study.people[0], shifted)
    )
    assert first["a_total"].mean() > 0.4
    assert_allclose(first["a_total"], second["a_total"], atol=0.01)


def test_a_model_that_only_tells_the_runs_apart_is_refused(rng):
    with pytest.raises(InputError, match="cannot be told from the run's offset"):
        voxlens.encode(rng.normal(size=(40, 5)), {"a": pd.Series(np.arange(40) // 20)}, runs=np.arange(40) // 10)


def test_the_ceiling_is_the_share_of_variance_that_was_planted(rng):
    features, stimulus = rng.normal(size=(300, 2)), np.append(np.arange(300), np.tile(np.arange(150), 2))
    signal = features @ (rng.choice([-1, 1], (2, 200)) * 0.5**0.5)
    responses = signal[stimulus] + rng.normal(size=(600, 200))
    found = voxlens.encode(responses, {"a": features}, stimulus, rng.integers(3, size=600), draws=0).scores.iloc[0]
    planted = signal.var() / (signal.var() + (1 + 1 / 3) / 2)
    assert [found["ceiling"], found["total"]] == pytest.approx([planted] * 2, abs=0.02)
    assert np.isnan(voxlens.encode(responses[:300], {"a": features}, draws=0).scores["ceiling"][0])


@pytest.mark.parametrize("runs", [1, 2], ids=["one run", "two runs"])
def test_repeats_that_come_back_to_back_give_noise_no_ceiling(rng, runs):
    stimulus = np.concatenate([np.repeat(rng.permutation(60), 2) for _ in range(runs)])
    noise = np.repeat(rng.normal(size=(60 * runs, 300)), 2, axis=0) + rng.normal(size=(120 * runs, 300))
    found = voxlens.encode(noise, {"a": rng.normal(size=(60, 3))}, stimulus, np.arange(120 * runs) // 120, draws=0)
    assert found.scores["ceiling"][0] < 0.04 if runs > 1 else np.isnan(found.scores["ceiling"][0])


def test_a_region_with_a_few_good_voxels_is_significant_and_has_its_maps_ceiling(rng):
    features, stimulus = rng.normal(size=(40, 3)), np.concatenate([rng.permutation(40) for _ in range(3)])
    signal = features @ rng.choice([-1, 1], (3, 500)) * (np.arange(500) < 10)
    common = rng.normal(size=(120, 3)) @ rng.normal(0, 0.5, (3, 500))
    found = voxlens.encode(
        signal[stimulus] + common + rng.normal(size=(120, 500)), {"a": features}, stimulus, np.arange(120) // 40
    )
    row = found.scores.iloc[0]
    assert row["total"] < 0.01
    assert (row["total_pfwe"] <= 0.05, row["total_significant_voxels"]) == (True, 10)
    assert row["ceiling"] == pytest.approx(max(found.maps["noise_ceiling"].mean(), 0))
    assert found.maps["a_total_r_normalised"][:10].mean() == pytest.approx(1, abs=0.08)
    assert np.isnan(found.maps["a_total_r_normalised"][10:]).mean() > 0.9


def test_drifting_rows_without_onsets_predict_nothing_and_get_no_p(rng):
    noise, features = (lfilter([1], [1, -0.8], rng.normal(size=(240, width)), axis=0) for width in (100, 24))
    row = voxlens.encode(noise, {"film": features}, draws=100).scores.iloc[0]
    assert (row["total"] <= 0, np.isnan(row["total_p"])) == (True, True)
    rdm = voxlens.compare_models(noise[:60], {"film": features[:60]}, draws=100).partition
    assert rdm["total_p"].isna().all()


def test_a_table_sorted_by_category_is_not_taken_for_time(rng):
    category = np.arange(60) // 6
    responses = rng.normal(size=(10, 200))[category] + rng.normal(size=(60, 200))
    assert voxlens.encode(responses, {"kind": pd.Series(category)}, draws=100).scores["total_p"][0] == 0.01


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_trials_with_equal_features_are_one_stimulus(rng, form):
    stimulus = np.concatenate([rng.permutation(20) for _ in range(3)])
    responses = rng.normal(size=(20, 50))[stimulus] + rng.normal(size=(60, 50))
    features = rng.normal(size=(20, 30))
    by_trial = {"a": form(features[stimulus]), "kind": pd.Series(stimulus % 4)}
    assert voxlens.encode(responses, by_trial, draws=0).scores["total"][0] < 0
    named = voxlens.compare_models(responses, {"a": features}, stimulus, draws=0).partition["r"][0]
    for model in (by_trial["a"], pdist(features[stimulus], "correlation")):
        assert voxlens.compare_models(responses, {"a": model}, draws=0).partition["r"][0] == pytest.approx(
            named, abs=1e-5
        )


def test_trials_of_one_category_stay_stimuli_of_their_own():
    category = np.arange(60) % 12
    for model in (pd.Series(category), np.eye(12)[category], pdist(np.eye(12)[category]), category[:, None] % 7):
        assert list(unnamed_stimuli({"a": model}, 60)) == list(range(60))


def test_a_feature_that_hardly_varies_in_training_does_not_swamp_a_prediction(rng):
    features = np.column_stack([rng.normal(size=(60, 3)), rng.normal(0, 1e-6, 60)])
    features[0, 3] = 1
    responses = features[:, :3] @ rng.normal(size=(3, 50)) + rng.normal(size=(60, 50))
    assert voxlens.encode(responses, {"a": features}, draws=0).scores["total"][0] > 0.4


def test_a_model_that_follows_the_order_of_trials_gets_no_p(rng):
    for order, withheld in (("mini-blocks", True), ("random", False)):
        responses, trials = drifting_trials(rng, order, 6)
        models = {
            "category": trials.groupby("stimulus")["category"].first(),
            "other": pd.DataFrame(rng.normal(size=(24, 5)), sorted(set(trials["stimulus"]))),
        }
        scores = voxlens.encode(responses, models, trials["stimulus"], trials["run"], onsets=trials["onset"]).scores
        assert list(scores["total_p"].isna()) == list(scores["pairwise_p"].isna()) == [withheld, False]
        assert list(scores["combined_p"].isna()) == [withheld] * 2


@pytest.mark.parametrize(("blocked", "members", "is_tested"), [(1, 4, True), (2, 3, True), (3, 5, False)])
def test_a_group_leaves_out_a_minority_whose_order_follows_a_model(rng, blocked, members, is_tested):
    people = {str(n): drifting_trials(rng, "mini-blocks" if n < blocked else "random", 6) for n in range(5)}
    responses = {subject: own for subject, (own, _) in people.items()}
    stimuli, runs, onsets = (
        {subject: trials[column] for subject, (_, trials) in people.items()} for column in ("stimulus", "run", "onset")
    )
    models = {"category": people["0"][1].groupby("stimulus")["category"].first()}

    result = voxlens.encode(responses, models, stimuli, runs, onsets=onsets, draws=100)

    total = result.group.query("effect == 'total'").iloc[0]
    assert (total["n"], pd.notna(total["p"])) == (members, is_tested)
    assert total["r"] == pytest.approx(result.scores["total_r"].tail(members).mean(), abs=1e-5)
