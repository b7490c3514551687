"""The second level of any analysis that gives an effect and its null."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import ttest_1samp

from voxlens.measures.inference import Drawn, Group
from voxlens.spaces.unplaced import Unplaced
from voxlens.stats.pooled import Pooled


def test_one_person_at_a_time_gives_what_all_at_once_do(rng):
    statistics = rng.normal(size=(5, 4, 30)).astype(np.float32)
    streamed, whole = Pooled.of_people(iter(statistics)), Pooled.of_draws(statistics)
    for name in ("effects", "variance", "own", "excess"):
        assert_allclose(getattr(streamed, name), getattr(whole, name), atol=1e-5)


def rejections(rng, effect, of_stimuli, of_people):
    """Simulate 2,000 regions of 12 people. Returns the shares that pass our test and the t-test across people."""
    values = rng.normal(size=(12, 2000, 200)) + of_stimuli * rng.normal(size=(2000, 200))
    values[..., 0] += effect + of_people * rng.normal(size=(12, 2000))
    regions = dict.fromkeys(map(str, range(2000)), 1)
    rows = Group([Drawn(theirs, Unplaced.of(1), regions, None, True) for theirs in values], 200, 0, 1).rows()
    return np.mean(rows["p"] <= 0.05), np.mean(ttest_1samp(values[..., 0], 0, alternative="greater").pvalue <= 0.05)


def test_it_holds_its_level_where_stimuli_or_people_vary_and_finds_an_effect(rng):
    ours, usual = rejections(rng, 0, of_stimuli=1, of_people=0)
    assert ours <= 0.07 < 0.2 < usual
    assert rejections(rng, 0, of_stimuli=0, of_people=2)[0] <= 0.07
    ours, usual = rejections(rng, 1, of_stimuli=0, of_people=0.5)
    assert ours > usual - 0.1 > 0.7


def test_a_confounded_minority_is_left_out_and_a_majority_withholds_the_test(rng):
    def rows(confounded):
        reasons = ["their order is fixed"] * confounded + [None] * (8 - confounded)
        people = [Drawn(rng.normal(size=(1, 50)), Unplaced.of(1), {"V1": 1}, reason, True) for reason in reasons]
        return Group(people, 50, 0, 1).rows().iloc[0]

    assert (rows(3)["n"], np.isnan(rows(3)["p"])) == (5, False)
    assert (rows(4)["n"], np.isnan(rows(4)["p"]), rows(4)["withheld"]) == (8, True, "their order is fixed")
