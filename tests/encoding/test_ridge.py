"""The fit, against scikit-learn and naive loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal, pearsonr
from sklearn.kernel_ridge import KernelRidge

import voxlens
from voxlens.datasets.dataset import Dataset
from voxlens.encoding import features, ridge
from voxlens.encoding.candidates import PENALTIES, Lineup
from voxlens.encoding.crossvalidation import Problem, cross_validate
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.matching import accuracies
from voxlens.encoding.options import Method
from voxlens.encoding.results import region_means
from voxlens.models.table import FeatureTable
from voxlens.spaces.unplaced import Unplaced


def simulated(rng, widths=(5, 8), stimuli=50, voxels=6):
    models = {name: rng.normal(3, rng.uniform(0.1, 9, width), (stimuli, width)) for name, width in zip("abc", widths)}
    signal = sum(scaled(values) @ rng.normal(size=(values.shape[1], voxels)) for values in models.values())
    return models, (signal + rng.normal(size=signal.shape)).astype(np.float32)


def scaled(values, train=slice(None)):
    return (values - values[train].mean(axis=0)) / values[train].std(axis=0) / np.sqrt(values.shape[1])


def problem_of(models, responses, **options):
    names = [f"{number:03}" for number in range(len(responses))]
    trials, method = pd.DataFrame({"run": "1", "stimulus": names}), Method(**options)
    tables = {name: FeatureTable(names, values, name) for name, values in models.items()}
    dataset = Dataset(responses, trials, Unplaced.of(responses.shape[1]))
    return Problem(dataset, StimulusSplit.of(trials, method), tables, Lineup({name: name for name in models}), method)


def first_fold(problem):
    held = problem.design.held[0]
    fit = problem.ridge(held, problem.lineup.candidates(problem.fitting), 1)
    return held, fit.predict(fit.centring.responses(problem.dataset.responses)[0][~held])


def kernel_ridge(models, penalties, responses, held):
    kernel = sum(
        scaled(models[name], ~held) @ scaled(models[name], ~held)[~held].T / penalties[name] for name in penalties
    )
    known = responses[~held] - responses[~held].mean(axis=0)
    return KernelRidge(alpha=1, kernel="precomputed").fit(kernel[~held], known).predict(kernel[held])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([1, 4, 30, 200]), min_size=1, max_size=3), st.integers(0, 10**6))
def test_with_fixed_penalties_the_predictions_are_kernel_ridges_in_either_form(widths, seed):
    rng = np.random.default_rng(seed)
    models, responses = simulated(rng, widths)
    penalties = dict(zip(models, (10 ** rng.uniform(-1, 2, 3)).tolist()))
    held, predicted = first_fold(problem_of(models, responses, penalties=penalties))
    for subset, values in predicted.items():
        assert_allclose(
            values, kernel_ridge(models, {name: penalties[name] for name in subset}, responses, held), atol=1e-4
        )


@pytest.mark.parametrize("widths", [(5, 8), (60, 300)])
def test_single_precision_and_bands_of_features_change_nothing(rng, monkeypatch, widths):
    models, responses = simulated(rng, widths)
    monkeypatch.setattr(ridge, "EXACT_SIZE", 0)
    monkeypatch.setattr(features, "BAND_VALUES", 200)
    held, predicted = first_fold(problem_of(models, responses, penalties={"a": 0.5, "b": 2}))
    assert_allclose(predicted["a", "b"], kernel_ridge(models, {"a": 0.5, "b": 2}, responses, held), atol=1e-4)


@pytest.mark.parametrize("widths", [(3, 4), (3, 80)])
def test_each_voxel_takes_the_penalties_under_which_its_responses_are_likeliest(rng, widths):
    models, responses = simulated(rng, widths, stimuli=30, voxels=4)
    problem = problem_of(models, responses, mixtures=2)
    held, predicted = first_fold(problem)
    contrasts = np.linalg.svd(np.ones((1, 27)))[2][1:]  # Of the training stimuli, free of their mean.
    kernels = {name: (values := contrasts @ scaled(each, ~held)[~held]) @ values.T for name, each in models.items()}
    for voxel, contrasted in enumerate((contrasts @ responses[~held]).T):
        likelihoods = {}
        for mixture in problem.lineup.candidates(problem.fitting)["a", "b"]:
            for penalty in PENALTIES[1:]:
                own = {name: penalty / weight for name, weight in mixture.weights.items()}
                shape = np.eye(26) + sum(kernels[name] / own[name] for name in own)
                noise = contrasted @ np.linalg.solve(shape, contrasted) / 26
                likelihoods[multivariate_normal.logpdf(contrasted, cov=noise * shape)] = own
        expected = kernel_ridge(models, likelihoods[max(likelihoods)], responses[:, voxel], held)
        assert_allclose(predicted["a", "b"][:, voxel], expected, atol=2e-3)


def test_nothing_that_is_fitted_sees_a_test_stimulus(rng):
    models, responses = simulated(rng)
    held, before = first_fold(problem_of(models, responses))
    first, *others = np.flatnonzero(held)
    responses[held], models["a"][others] = 99, 1e4
    after = first_fold(problem_of(models, responses))[1]
    assert first == np.flatnonzero(held)[0]
    for subset in before:
        assert_array_equal(before[subset][0], after[subset][0])


def test_the_partition_and_the_matching_equal_a_naive_loop(rng):
    models, responses = simulated(rng, stimuli=43, voxels=20)
    responses += 3 * rng.normal(size=responses.shape).astype(np.float32)
    penalties = {"a": 1.0, "b": 3.0}
    problem = problem_of(models, responses, penalties=penalties, folds=4)
    gains = cross_validate(problem, {"some": np.arange(5, 15)})
    errors, hits = dict.fromkeys(["", "a", "b", "ab"], 0), []
    for held in problem.design.held:
        observed, spread = responses[held] - responses[~held].mean(axis=0), responses[~held].std(axis=0)
        for names in errors:
            own = {name: penalties[name] for name in names}
            predicted = kernel_ridge(models, own, responses, held) if own else 0
            errors[names] += np.square(observed - predicted).sum(axis=0)
            if names == "a":
                one, other = ((each / spread)[:, 5:15] for each in (predicted, observed))
                cosines = one @ other.T / np.outer(*np.linalg.norm([one, other], axis=2))
                pairs = zip(*np.triu_indices(len(one), 1))
                hits += [cosines[i, i] + cosines[j, j] > cosines[i, j] + cosines[j, i] for i, j in pairs]
    for effect, (lesser, fuller) in {"a_total": ("", "a"), "a_unique": ("b", "ab"), "combined": ("", "ab")}.items():
        expected = (errors[lesser] - errors[fuller]) / errors[""]
        assert_allclose(gains.measures(effect)[""], expected, atol=1e-4)
        assert region_means(gains, gains.measures(effect)[""])[0] == pytest.approx(expected[5:15].mean(), abs=1e-4)
    assert 0.55 < np.mean(hits) < 0.95
    assert accuracies(gains.arrays["products"], gains.arrays["groups"], 0, 0, 4)[0, 0, 0] == pytest.approx(
        np.mean(hits)
    )


@pytest.mark.parametrize("widths", [(5, 8), (30, 40), (5, 200)], ids=["primal", "dual", "wide"])
def test_the_final_model_predicts_new_stimuli_as_kernel_ridge_does(rng, widths):
    (models, responses), new = simulated(rng, widths, stimuli=55), np.arange(55) >= 50
    penalties = {"a": 0.5, "b": 2}
    found = voxlens.encode(responses[~new] + 100, {n: v[~new] for n, v in models.items()}, penalties=penalties, draws=0)
    expected = kernel_ridge(models, penalties, responses, new) + responses[~new].mean(axis=0) + 100
    assert_allclose(found.predict({name: values[new] for name, values in models.items()}), expected, atol=1e-4)


def test_held_out_r_is_pearsons_for_a_test_set_and_has_no_bias_over_folds(rng):
    (models, responses), held = simulated(rng, (5,), stimuli=60), np.arange(60) < 20
    found = voxlens.encode(responses, models, test=held, penalties={"a": 2}, draws=0).maps["a_total_r"]
    assert_allclose(found, pearsonr(kernel_ridge(models, {"a": 2}, responses, held), responses[held])[0], atol=1e-4)
    noise = voxlens.encode(rng.normal(size=(60, 3000)), models, draws=0).scores.iloc[0]
    assert noise["total"] < -0.005 < noise["total_r"] < 0.005


def test_the_points_of_a_sweep_are_not_each_others_rivals():
    effects = Lineup({"net_1": "net", "net_2": "net", "other": "other"}).effects
    assert effects["net_2_unique"] == (("net_2", "other"), ("other",))
    assert effects["other_unique"] == (("net_1", "net_2", "other"), ("net_1", "net_2"))
