import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from voxlens.stats.contrasts import contrast
from voxlens.stats.pvalues import holm


@pytest.fixture
def effects(rng):
    cells = pd.MultiIndex.from_product(
        [list("abcdefghij"), ["V1", "IT"], ["svm", "lda"]], names=["subject", "region", "decoder"]
    )
    rows = cells.to_frame(index=False).assign(shared=0.0)
    return rows.assign(effect=rng.normal(size=40) + (rows["region"] == "IT") * 1.0)


def of(effects, region, decoder):
    return effects.query("region == @region and decoder == @decoder")["effect"].to_numpy()


def test_a_difference_within_people_matches_scipy_and_a_lacking_person_is_left_out(effects):
    rows = contrast(effects.drop(index=0), "region", ["IT", "V1"], None, 0).set_index("decoder")
    for decoder, start in (("lda", 0), ("svm", 1)):
        differences = (of(effects, "IT", decoder) - of(effects, "V1", decoder))[start:]
        exact = stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
        interval = stats.ttest_1samp(differences, 0).confidence_interval()
        expected = [10 - start, differences.mean(), *interval, exact]
        assert_allclose(rows.loc[decoder, ["n", "difference", "ci_low", "ci_high", "p"]].astype(float), expected)
    assert (rows["pfwe"] > rows["p"]).all()
    assert (contrast(effects.assign(shared=0.5), "region", ["IT", "V1"], None, 0)["p"] > 0.1).all()


def test_groups_of_people_match_scipy_alone_and_in_a_difference(effects):
    groups, svm = {name: name < "e" for name in "abcdefghij"}, effects.query("decoder == 'svm'")
    first, second = of(effects, "IT", "svm"), of(effects, "V1", "svm")
    alone = contrast(svm, None, [], groups, 0).set_index("region").loc["IT"]
    for row, values in ((alone, first), (contrast(svm, "region", ["IT", "V1"], groups, 0).iloc[0], first - second)):
        welch = stats.ttest_ind(values[:4], values[4:], equal_var=False)
        assert_allclose([row["ci_low"], row["ci_high"]], welch.confidence_interval())
        exact = stats.permutation_test(
            [values[:4], values[4:]],
            lambda a, b, axis: abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic),
            alternative="greater",
        )
        assert row["p"] == pytest.approx(exact.pvalue, abs=0.015)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(0.001, 0.9))
def test_holm_rejects_what_stepping_down_does(p, level):
    failed = [place for place, value in enumerate(sorted(p)) if value * (len(p) - place) > level]
    corrected = holm(np.array([np.nan, *p]))
    assert np.isnan(corrected[0])
    assert np.sum(corrected <= level) == min(failed, default=len(p))


def test_a_region_that_two_people_have_costs_the_others_no_power(effects):
    strong = effects.assign(effect=effects["effect"] / 4 + (effects["decoder"] == "svm"))
    rare = pd.DataFrame(
        {"subject": list("aabb"), "region": "rare", "decoder": ["svm", "lda"] * 2, "effect": [1, 0, 1.1, 0]}
    )
    rows = contrast(pd.concat([strong, rare]), "decoder", ["svm", "lda"], None, 0).set_index("region")
    assert rows["pfwe"]["IT"] < 0.01


def test_scores_without_a_p_get_none_as_a_difference(effects):
    def rows(subjects):
        void = effects["subject"].isin(list(subjects)) & (effects["region"] == "IT")
        return contrast(effects.assign(withheld=np.where(void, "one order", None)), "region", ["V1", "IT"], None, 0)

    assert list(rows("ab")["n"]) == [8, 8]
    assert rows("ab")["p"].notna().all()
    assert rows("abcdefgh")[["p", "pfwe"]].isna().all(axis=None)
    assert set(rows("abcdefgh")["withheld"]) == {"one order"}


@pytest.mark.parametrize("groups", [None, {person: person < 4 for person in range(9)}], ids=["within", "between"])
def test_an_interval_excludes_zero_exactly_where_p_passes(rng, groups):
    cells = pd.MultiIndex.from_product([range(9), map(str, range(600))], names=["subject", "region"])
    rows = cells.to_frame(index=False).assign(shared=0.0)
    rows["effect"] = (rng.exponential(size=len(rows)) ** 2 - 1.5 * (rows["subject"] > 6)) * np.tile([1, -1], 2700)
    rows = contrast(rows, None, [], groups, 0)
    excludes, passes = (rows["ci_low"] > 0) | (rows["ci_high"] < 0), rows["p"] <= 0.05
    assert passes.sum() > 10
    assert (excludes == passes).all()
    assert rows["difference"].between(rows["ci_low"], rows["ci_high"]).all()


@pytest.mark.parametrize("sizes", [(5,), (6,), (3, 3), (2, 5), (4, 4)])
def test_the_smallest_p_is_that_of_perfectly_separated_people(sizes):
    values = 0.01 * np.arange(sum(sizes)) + (np.arange(sum(sizes)) < sizes[0])
    rows = pd.DataFrame({"subject": range(len(values)), "effect": values, "shared": 0.0})
    groups = {person: person < sizes[0] for person in rows["subject"]} if sizes[1:] else None
    (row,) = contrast(rows, None, [], groups, 0).itertuples()
    ways = (
        stats.binom.pmf(0, sizes[0], 0.5)
        if groups is None
        else stats.hypergeom.pmf(sizes[0], len(values), *sizes[:1] * 2)
    )
    assert row.p == row.smallest_p == pytest.approx(ways * (2 if len(set(sizes)) == 1 else 1))
    assert np.isnan(row.ci_low) == (row.p > 0.05)
