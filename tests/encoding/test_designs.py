"""Runs, test sets, ceilings and error rates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import encoding_calibration
import voxlens
from samples import drifting_trials
from voxlens.encoding.design import Design
from voxlens.encoding.gains import Evidence, as_lots, units_of
from voxlens.encoding.inference import Pooled, flip_test
from voxlens.encoding.options import Choosing
from voxlens.errors import InputError


def table(stimulus, run, **columns):
    return pd.DataFrame({"stimulus": stimulus, "run": run, **columns}).astype(str)


def test_folds_keep_stimuli_whole_and_runs_too_where_they_fall_into_sets(rng):
    stimulus = np.tile(np.arange(48), 2)
    mixed = Design.of(table(stimulus, np.arange(96) // 48), Choosing())
    assert (mixed.scheme, mixed.shares_runs, len(mixed.held)) == ("stimuli", True, 10)
    separate = Design.of(trials := table(stimulus, np.arange(96) // 8), Choosing(folds=3))
    assert (separate.scheme, separate.shares_runs, list(separate.held.sum(axis=1))) == ("sets", False, [16] * 3)
    assert (mixed.held.sum(axis=0) == 1).all()
    shuffled = Design.of(trials.sample(frac=1, random_state=0), Choosing(folds=3))
    assert (shuffled.stimuli, shuffled.held.tolist()) == (separate.stimuli, separate.held.tolist())


def test_no_trial_of_a_test_stimulus_is_trained_on():
    trials = table(np.tile(np.arange(20), 2), np.arange(40) // 20, task=["seen"] * 30 + ["imagined"] * 10)
    design = Design.of(trials, Choosing(test={"task": ["imagined"]}))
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
        Design.of(trials, Choosing(**options))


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


def test_a_feature_that_hardly_varies_in_training_does_not_swamp_a_prediction(rng):
    features = np.column_stack([rng.normal(size=(60, 3)), rng.normal(0, 1e-6, 60)])
    features[0, 3] = 1
    responses = features[:, :3] @ rng.normal(size=(3, 50)) + rng.normal(size=(60, 50))
    assert voxlens.encode(responses, {"a": features}, draws=0).scores["total"][0] > 0.4


def test_the_flips_equal_a_naive_count_over_all_signs(rng):
    gains = rng.normal(0.5, 1, (5, 8)).astype(np.float32)
    signs = np.array(np.meshgrid(*[[1, -1]] * 8)).reshape(8, -1)
    z = gains @ signs / np.linalg.norm(gains, axis=1, keepdims=True)
    outcome = flip_test(Evidence(gains, np.full(5, np.inf)), 1000)
    assert_allclose(outcome.p, (z >= z[:, :1] - 1e-6).mean(axis=1))
    assert_allclose(outcome.pfwe, (z.max(axis=0) >= z[:, :1] - 1e-6).mean(axis=1))


def test_a_group_holds_its_rate_where_gains_vary_over_both_people_and_stimuli(rng):
    gains = rng.normal(size=(12, 3000, 40)) + rng.normal(0, 1, (1, 3000, 40)) + rng.normal(0, 0.55, (12, 3000, 1))
    found = Pooled.of(Evidence(each, np.full(3000, 1e9)) for each in gains.astype(np.float32)).test(500)
    assert np.mean(found.leading.p <= 0.05) < 0.07 < np.mean(np.maximum(found.people.p, found.p_stimuli) <= 0.05)


def test_people_share_the_units_of_their_stimuli_however_many_each_saw():
    names = [f"image{number}" for number in range(300)]
    assert [list(each) for each in units_of([["a", "b"], ["b", "c"]])[1]] == [[0, 1], [1, 2]]
    lots = sorted(set(as_lots(names)))
    many, few = units_of([lots, names[:20]])[1]
    assert list(few) == [many[lots.index(lot)] for lot in as_lots(names[:20])]


@pytest.mark.parametrize("case", ["Run offsets, runs that overlap", "Run offsets, separate sets"])
def test_features_that_tell_the_run_do_not_pass(case):
    rates = encoding_calibration.rates(case, 12)
    assert max(rates["Per voxel"], rates["Per map"], rates["Withheld"]) <= 0.09
    assert encoding_calibration.rates("Power: run offsets, amplitude 0.5", 2)["Per map"] == 1


def test_a_copy_of_a_wide_rival_gets_no_part_of_its_own(real):
    rates = encoding_calibration.rates("A noisy copy of a rival of 100 features, real noise", 40)
    assert max(rates["Per voxel"], rates["Per map"]) <= 0.05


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
