"""The correction over a table's tests, and intervals that agree with a test."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

from voxlens.stats.family import family_wise
from voxlens.stats.intervals import agreeing


@given(st.integers(0, 1000))
def test_the_correction_equals_a_loop_that_drops_the_strongest_result_in_turn(seed):
    z = np.random.default_rng(seed).normal(size=(6, 50)).round(2)
    z[:, 0] += 2
    expected, left, so_far = np.empty(6), list(np.argsort(-z[:, 0])), 0
    while left:
        so_far = max(so_far, np.mean(z[left].max(axis=0) >= z[left[0], 0] - 1e-6))
        expected[left.pop(0)] = so_far
    assert_allclose(np.concatenate(family_wise([z[:2], z[2:]])), expected)


def test_a_family_holds_its_rate_whatever_its_tests_numbers_of_draws(rng):
    def passes():
        return np.concatenate(family_wise([rng.normal(size=(2, count)) for count in (200, 200, 60, 30)])).min() <= 0.05

    assert 0.02 < np.mean([passes() for _ in range(1000)]) < 0.065


def test_a_copy_of_a_test_costs_nothing_and_a_missing_one_is_left_out(rng):
    z = rng.normal(size=(1, 100))
    copy, _, missing = family_wise([z, z, np.full((1, 100), np.nan)])
    assert (copy[0], np.isnan(missing[0])) == (np.mean(z >= z[0, 0]), True)


@given(st.floats(0.01, 1), st.floats(0.001, 2), st.sampled_from([0.001, 0.03, 0.05, 0.051, 0.3, 0.9]))
def test_an_interval_leaves_out_zero_exactly_where_the_test_passes(effect, half, p):
    low = agreeing(effect - half, effect, p)
    assert (low > 0) == (p <= 0.05)
    assert low < effect


def test_only_an_end_that_disagrees_moves_and_then_to_the_one_sided_bound():
    assert_allclose(agreeing([-0.16, 1.04], [1.8, 3], norm.sf([1.8, 3])), [1.8 - 1.645, 1.04], atol=1e-3)
    assert_allclose(agreeing([0.1, 0.1], 0.3, [0.0625, np.nan], smallest_p=0.0625), 0.1)
