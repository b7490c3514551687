"""The test of an encoding model: against naive loops, and its error rates and power."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import zscore

import encoding_calibration as calibration
from voxlens.encoding.association import FIRST, Association, Stimuli, batches_of
from voxlens.encoding.centring import Centring
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.options import Choosing
from voxlens.encoding.residuals import Residuals
from voxlens.stats.correction import MAXIMUM
from voxlens.stats.pooled import Pooled


def pair_sums(study, narrow=None):
    problem = next(calibration.problems(study, 0))
    design, stimuli = problem.design, Stimuli(problem.design, problem.tables, standardise=True)
    means = Centring(design, np.zeros(len(design.stimuli), bool)).responses(problem.dataset.responses[design.rows])[0]
    association, sums = Association(stimuli, problem.lineup.effects["a_unique"]), np.empty((100, len(FIRST)))
    if narrow is not None:
        association._is_narrow = narrow
    association.fill(sums, stimuli.residuals(means).T, 1)
    return sums


@given(st.integers(0, 1000), st.integers(1, 5))
def test_residuals_are_uncorrelated_free_of_the_runs_and_close_to_their_stimuli(seed, runs):
    run = np.random.default_rng(seed).permutation(40) % runs
    design = StimulusSplit.of(
        pd.DataFrame({"stimulus": [f"{n:02}" for n in range(40)], "run": run}).astype(str), Choosing()
    )
    residuals = Residuals(design)
    matrix = residuals(np.eye(40, dtype=np.float32))
    assert_allclose(matrix @ matrix.T, np.eye(40 - runs), atol=1e-5)
    assert_allclose(matrix @ np.eye(runs)[run], 0, atol=1e-5)
    assert list(matrix.argmax(axis=1)) == list(residuals.kept)


@pytest.mark.parametrize("width", [3, 200])
@pytest.mark.parametrize("test", [{}, calibration.FIXED_SET], ids=["folds", "test set"])
def test_the_statistic_equals_a_loop_over_pairs_of_stimuli(rng, width, test):
    features, responses = rng.normal(size=(50, width)), rng.normal(size=(50, 100))
    study = calibration.Study(
        [responses], np.arange(50), np.zeros(50), {"a": features}, method=calibration.METHOD.but(test=test)
    )
    design = next(calibration.problems(study, 0)).design
    residuals, order = Residuals(design), np.array(design.stimuli, int)
    x, y = residuals(zscore(features[order])), residuals(responses[order])
    batches, tested, sums = batches_of(design.stimuli)[residuals.kept], design.tested[residuals.kept], {}
    for i, j in combinations(range(len(x)), 2):
        if batches[i] != batches[j] and (not test or tested[i] != tested[j]):
            pair = frozenset([batches[i], batches[j]])
            sums[pair] = sums.get(pair, 0) + x[i] @ x[j] * y[i] * y[j]
    expected = np.sum(list(sums.values()), axis=0) / np.linalg.norm(list(sums.values()), axis=0)
    assert_allclose(pair_sums(study).sum(axis=1), expected, atol=1e-3)


@pytest.mark.parametrize("test", [{}, calibration.FIXED_SET], ids=["folds", "test set"])
def test_few_features_give_the_same_sums_in_their_own_basis(rng, test):
    rival, noise = rng.normal(size=(2, 50, 4))
    responses, features = (
        rival @ rng.normal(size=(4, 100)) + rng.normal(size=(50, 100)),
        {"a": rival + noise, "b": rival},
    )
    study = calibration.Study(
        [responses], np.arange(50), np.zeros(50), features, method=calibration.METHOD.but(test=test)
    )
    assert_allclose(pair_sums(study, narrow=True), pair_sums(study, narrow=False), atol=1e-4)


@pytest.mark.parametrize("widths", [(5,), (100,), (5, 100), (100, 5)], ids=str)
def test_beside_a_strong_rival_a_noisy_copys_z_is_standard(rng, widths):
    def z():
        rivals = [rng.normal(size=(60, width)) for width in widths]
        responses = rng.normal(size=(60, 100)) + calibration.read_out(rivals[0], rng, 2)
        copy = rivals[0] + 0.5 * rng.normal(size=rivals[0].shape)
        return pair_sums(calibration.Study.of_one_run([responses], a=copy, **dict(zip("bc", rivals)))).sum(axis=1)

    found = np.concatenate([z() for _ in range(12)])
    assert (abs(found.mean()) < 0.12, 0.85 < found.std() < 1.12) == (True, True)


@pytest.mark.parametrize("width", [8, 200])
@pytest.mark.parametrize("axis", [0, 1], ids=["raw", "by stimulus"])
def test_another_scaling_of_the_rival_gives_a_copy_no_unique_part(monkeypatch, width, axis):
    def z(seed):
        rng = np.random.default_rng(seed)
        rival = rng.normal(size=(60, width)) * rng.lognormal(0, 0.7, (60, 1) if axis else width)
        read = zscore(rival, axis=1) if axis else rival / rival.std()
        responses, copy = (
            rng.normal(size=(60, 100)) + calibration.read_out(read, rng, 1),
            read + rng.normal(size=read.shape) / 2,
        )
        return pair_sums(calibration.Study.of_one_run([responses], a=copy, b=rival)).sum(axis=1).mean()

    allowed_for = np.mean(list(map(z, range(8))))
    monkeypatch.setattr(Stimuli, "variants", lambda *_: [])
    assert allowed_for < 0.08 < np.mean(list(map(z, range(8))))


@pytest.mark.parametrize("width", [5, 100])
def test_an_exact_copy_has_nothing_to_test(rng, width):
    rival = rng.normal(size=(60, width))
    assert not pair_sums(calibration.Study.of_one_run([rng.normal(size=(60, 100))], a=3 * rival, b=rival)).any()


def test_a_group_holds_its_rate_where_effects_vary_over_both_people_and_stimuli(rng):
    statistics = rng.normal(size=(12, 2000, 200)) + rng.normal(size=(1, 2000, 200))
    statistics[..., 0] += rng.normal(0, 3.5, (12, 2000))
    found = Pooled.of_draws(statistics.astype(np.float32)).test(200, MAXIMUM, 0)[0]
    assert np.mean(found.leading.p <= 0.05) < 0.07 < np.mean(np.maximum(found.people.p, found.p_stimuli) <= 0.05)


@pytest.mark.parametrize("case", ["Run offsets, runs that overlap", "Run offsets, separate sets"])
def test_features_that_tell_the_run_pass_at_about_five_percent(case):
    rates = calibration.rates(case, 12)
    assert (0.025 < rates["Per voxel"] < 0.075, rates["Withheld"]) == (True, 0)
    assert calibration.rates("Power: run offsets, amplitude 0.5", 2)["Per map"] == 1


def test_a_response_that_people_share_does_not_pass_as_a_models():
    rates = calibration.rates("Group: a shared response", 4)
    assert rates["Per voxel"] < 0.09 < rates["Usual: Per voxel"]


def test_weak_effects_are_found_in_real_responses(real):
    assert calibration.rates("Power: total, amplitude 0.15", 12)["Per voxel"] > 0.18
    group = calibration.rates("Group power: total, amplitude 0.1", 4)
    assert (group["Region"], group["R²"] < 0 < group["r"]) == (1, True)
