from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.mass_univariate._utils import calculate_tfce
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import permutation_test, rankdata

from null_maps import Scenario, outcomes, rejections, usual_test
from voxlens.errors import InputError
from voxlens.rsa import flips, inference
from voxlens.rsa.design import Design, gower
from voxlens.rsa.draws import null_weights
from voxlens.rsa.inference import as_maps, infer
from voxlens.rsa.partition import partition
from voxlens.rsa.u_centring import UCentring
from voxlens.spaces.loading import as_space
from voxlens.spaces.neighbourhoods import faces, neighbours
from voxlens.stats import correction
from voxlens.stats.clusters import cluster_sizes, tfce
from voxlens.stats.correction import MAXIMUM, TABLE, Correction
from voxlens.stats.options import Criterion


def random_rdms(rng, count, stimuli=16):
    return np.array([pdist(rng.normal(size=(stimuli, 10)), "correlation") for _ in range(count)], np.float32)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(rival=2),
        Scenario(rival=1, rivals=2),
        Scenario(rival=1, runs="split"),
        Scenario(test="total", runs="split"),
    ],
    ids=["strong rival", "three models", "run offsets", "total with run offsets"],
)
def test_false_positives_stay_near_five_percent(scenario):
    per_centre, per_map = rejections(outcomes(scenario, 80))
    assert 0.025 < per_centre < 0.075
    assert per_map < 0.15


def test_the_usual_shuffle_of_the_residual_fails_that_calibration():
    assert rejections(outcomes(Scenario(rival=2), 40, test=usual_test))[0] > 0.1


def test_a_weak_model_is_found_beside_a_strong_one_only_by_the_damped_flips(monkeypatch):
    scenario = Scenario(rival=2, target=0.4)
    damped = rejections(outcomes(scenario, 20))[0]
    monkeypatch.setattr(flips, "DOMINATING", 1)
    assert damped > 0.4 > 0.3 > rejections(outcomes(scenario, 20))[0]


@given(st.integers(0, 1000), st.booleans())
def test_partial_is_the_correlation_with_a_least_squares_residual(seed, rank):
    rng = np.random.default_rng(seed)
    (model, other, brain), stimuli = random_rdms(rng, 3).astype(float), np.eye(16)
    offsets = np.array([stimuli[first] + stimuli[second] for first, second in combinations(range(16), 2)])
    kernel = gower(other) / np.diag(gower(other)).mean()
    rescaled = [kernel / np.sqrt(np.outer(np.diag(kernel) + noise, np.diag(kernel) + noise)) for noise in (0.25, 1)]
    seen = rankdata if rank else np.asarray
    known = np.column_stack([offsets, other, seen(other), other**2, *(squareform(k, checks=False) for k in rescaled)])
    residual = seen(model) - known @ np.linalg.lstsq(known, seen(model))[0]
    found = partition(brain[None], Design({"a": model, "b": other}, rank=rank))["a_partial"]
    assert found[0] == pytest.approx(np.corrcoef(residual, seen(brain))[0, 1], abs=1e-4)


def test_u_centring_leaves_nothing_that_a_runs_offset_can_reach(rng):
    runs, patterns = np.eye(3)[np.arange(15) // 5], rng.normal(size=(15, 8))
    rdms = np.array([pdist(patterns + runs @ rng.normal(0, size, (3, 8)), "sqeuclidean") for size in (0, 5)])
    plain, shifted = UCentring(Design({"a": rdms[0]}, runs).contrasts)(rdms)
    assert_allclose(plain, shifted, atol=1e-8)
    assert np.corrcoef(plain, rdms[0])[0, 1] > 0.4


def test_a_table_is_corrected_over_its_models_and_parts_too(rng):
    def any_passes(how):
        design = Design(dict(zip("abcd", random_rdms(rng, 4, stimuli=10))))
        return min(test.pfwe.min() for test in infer(random_rdms(rng, 2, 10), design, 40, how).values()) <= 0.05

    assert np.mean([any_passes(TABLE) for _ in range(60)]) < 0.1 < np.mean([any_passes(MAXIMUM) for _ in range(60)])


def test_a_real_unique_part_is_found():
    assert rejections(outcomes(Scenario(rival=1, target=0.5), 10))[0] > 0.8


def test_few_stimuli_enumerate_every_permutation_as_scipy_does(rng):
    brain, model = random_rdms(rng, 2, stimuli=5)

    def statistic(order):
        return brain @ squareform(squareform(model.astype(float))[np.ix_(order, order)])

    exact = permutation_test([np.arange(5)], statistic, permutation_type="pairings", alternative="greater")
    found = infer(brain[None], Design({"a": model}))
    assert_allclose(found["a_total"].p, exact.pvalue)
    assert found["a_unique"] is found["a_total"]
    assert found["a_total"].smallest_p == 1 / 120


def test_a_category_model_has_each_of_its_28_labellings_once(rng):
    model = pdist((np.arange(8) < 2)[:, None].astype(float))
    brain = model + rng.normal(0, [[0.01], [2]], (2, 28))
    labellings = [pdist(np.isin(np.arange(8), pair)[:, None].astype(float)) for pair in combinations(range(8), 2)]
    found = infer(brain, Design({"a": model}))["a_total"]
    assert found.smallest_p == found.p[0] == 1 / 28
    fits = labellings @ brain[1]
    assert found.p[1] == np.mean(fits >= fits[0])


@given(st.integers(0, 1000), st.booleans())
def test_r_and_partial_have_the_sign_and_order_of_their_tests(seed, runs_differ):
    rng = np.random.default_rng(seed)
    offsets = pdist(rng.random((16, 1)), lambda first, second: (first + second)[0])
    first, second = random_rdms(rng, 2)
    design = Design({"a": first + offsets, "b": second}, np.eye(2)[np.arange(16) // 8] if runs_differ else None)
    brain = random_rdms(rng, 60) + rng.normal(0, 0.5, (60, 1)) * first + rng.normal(0, 0.5, (60, 1)) * offsets
    effects, tests = partition(brain, design), infer(brain, design, 200, seed=seed)
    for part, effect in (("total", "r"), ("unique", "partial")):
        assert (effects[f"a_{effect}"][tests[f"a_{part}"].p <= 0.1] > 0).all()
        assert np.corrcoef(effects[f"a_{effect}"], tests[f"a_{part}"].z)[0, 1] > 0.9
    if not runs_differ:
        assert_allclose(effects["a_r"], np.corrcoef(first + offsets, brain)[0, 1:], atol=1e-5)


def test_no_flip_is_shorter_than_the_data(rng):
    design = Design({name: pdist(rng.normal(size=(12, 3))) for name in "ab"})
    lengths = np.linalg.norm(null_weights(design, "a", "unique", 200), axis=1)
    assert lengths.min() == pytest.approx(lengths[0], abs=1e-5)


def test_eight_stimuli_allow_64_flips(rng):
    first, second, brain = random_rdms(rng, 3, stimuli=8)
    assert infer(brain[None], Design({"a": first, "b": second}))["a_unique"].smallest_p == 1 / 64


def test_a_copy_of_a_model_has_no_unique_part(rng):
    model = random_rdms(rng, 1)[0]
    found = infer(model[None], Design({"a": model, "b": 3 * model.round(6)}), 100)
    assert (found["a_total"].p[0], found["a_unique"].p[0], found["a_unique"].pfwe[0]) == (0.01, 1, 1)


def test_the_opposite_of_a_model_is_not_significant(rng):
    first, second = random_rdms(rng, 2)
    found = infer(2 - first[None], Design({"a": first, "b": second}), 100)
    assert found["a_total"].p[0] == found["a_unique"].p[0] == 1


def test_rounding_does_not_turn_a_category_rivals_basis(rng):
    target, categories = random_rdms(rng, 1)[0], pdist(np.repeat(np.eye(4), 4, axis=0))
    designs = [Design({"a": target, "b": categories + rng.normal(0, 1e-13, 120)}) for _ in range(2)]
    assert_allclose(*(null_weights(design, "a", "unique", 20) for design in designs), atol=1e-5)


@pytest.mark.parametrize("method", ["max", "cluster", "tfce"])
def test_threads_blocks_and_memory_do_not_change_the_maps(rng, monkeypatch, method):
    brain, design = random_rdms(rng, 120), Design(dict(zip("ab", random_rdms(rng, 2))))
    brain[:30] += design.models["a"]
    brain[40] = np.nan
    settings = (design, 100, Correction(method, np.ones((6, 5, 4), bool)), 3)
    first = as_maps(infer(brain, *settings, threads=1, block=1000))
    for module in (correction, inference):
        monkeypatch.setattr(module, "MEMORY_BYTES", 1000)
    for name, values in as_maps(infer(brain, *settings, threads=2, block=7)).items():
        assert_allclose(values, first[name], atol=1e-4)
        assert list(np.flatnonzero(np.isnan(values))) == [40]
    assert (first["a_unique_pfwe"][:30] <= 0.05).mean() > 0.9
    assert (first["b_unique_pfwe"][41:] > 0.05).all()


def test_too_many_weights_are_refused_at_once(rng):
    model = rng.random(720 * 719 // 2)
    with pytest.raises(InputError, match="Lower `draws`"):
        infer(model[None], Design({"a": model}), 10_000)


@given(st.integers(0, 1000))
def test_cluster_sizes_and_tfce_equal_a_loop_over_thresholds(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((6, 5, 4)) < 0.8
    volume = rng.normal(size=mask.shape).round(1) * mask

    def sizes(threshold):
        labels = ndimage.label(volume > threshold)[0]
        return np.where(labels, np.bincount(labels.ravel())[labels], 0)[mask]

    levels = np.unique(volume.clip(min=0))
    expected = sum(np.sqrt(sizes(low)) * (high**3 - low**3) / 3 for low, high in pairwise(levels))
    assert_allclose(tfce(volume[mask], neighbours(mask, faces()), np.ones(mask.sum())), expected)
    assert_array_equal(cluster_sizes(volume[mask], neighbours(mask, faces()), np.ones(mask.sum()), 0.5), sizes(0.5))


def test_tfce_agrees_with_nilearn(rng):
    volume, mask = 10 * ndimage.gaussian_filter(rng.normal(size=(9, 9, 9)), 1), np.ones((9, 9, 9), bool)
    theirs = calculate_tfce(volume[..., None], ndimage.generate_binary_structure(3, 1), two_sided_test=False).ravel()
    assert np.corrcoef(tfce(volume.ravel(), neighbours(mask, faces()), np.ones(mask.size)), theirs)[0, 1] > 0.999


def test_the_papers_rule_keeps_large_positive_clusters_and_is_called_uncorrected():
    p, beta = np.ones((3, 40, 1), np.float32), np.ones((3, 40, 1))
    p[0, :25], p[2, :24] = 0.04, 0.001
    rule, space = Criterion(significance="uncorrected", min_cluster=25), as_space(beta)
    assert np.count_nonzero(rule.clusters(space, beta.ravel(), p.ravel())) == 25
    assert not rule.clusters(space, -beta.ravel(), p.ravel()).any()
    assert rule.wording.startswith("uncorrected")
