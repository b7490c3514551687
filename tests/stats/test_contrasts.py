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
