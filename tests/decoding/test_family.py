"""What the corrected p covers, and intervals that agree with their tests."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.family import Evidence, corrected
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.tables import Entry, tabulate
from voxlens.study.config import decoder_settings

RIDGE = decoder_settings("ridge")


def entry(sample, split="runs", name="ridge", region="whole", subject="0", decoder=RIDGE, refits=99):
    decoded = cross_validate(sample, make_split(split, sample.trials), decoder, refits, threads=1)
    return Entry(name, SCHEMES[split], subject, decoded, region)


def test_the_best_of_several_decoders_and_splits_is_seldom_significant_in_noise(simulate):
    """Each decoder sees other voxels, so that their luck is their own."""
    found = []
    for seed in range(30):
        sample = simulate(runs=2, shape=(40, 1, 1), seed=seed)
        parts = {str(start): sample.at(np.arange(start, start + 10)) for start in range(0, 40, 10)}
        entries = [entry(part, split, name) for name, part in parts.items() for split in ("runs", "stimuli")]
        found.append(tabulate(entries, 99, seed)["group"][["p", "pfwe"]].min() <= 0.05)
    uncorrected, family_wise = np.mean(found, axis=0)
    assert family_wise <= 0.1 < 0.2 < uncorrected


@pytest.mark.parametrize("people", [1, 3])
def test_a_decoder_that_repeats_another_costs_nothing(simulate, people):
    samples = {str(seed): simulate(by_class=0.08, seed=seed) for seed in range(people)}
    entries = [entry(sample, name=name, subject=who) for name in "abc" for who, sample in samples.items()]
    group = tabulate(entries, 99, 0)["group"]
    assert_allclose(group["pfwe"], group["p"])
    assert group["p"].between(0.002, 0.9).all()


def test_a_perfect_score_in_eleven_regions_is_significant_after_ten_refits(simulate):
    sample = simulate(by_class=6, subjects=3, runs=22, shape=(11, 4, 1))
    lda = decoder_settings("lda", select="none")
    regions = {str(region): sample.at(np.arange(4 * region, 4 * region + 4)) for region in range(11)}
    entries = [entry(part, "subjects", "lda", name, "all", lda, 200) for name, part in regions.items()]
    tables = tabulate(entries, 200, 0)
    assert set(tables["scores"].query("subject == 'all'")["test"]) == {"refit-t"}
    assert_allclose(tables["group"]["pfwe"], 1 / 201)


def test_t_tests_are_corrected_as_independent_ones():
    p = np.array([0.004, 0.02, 0.3])
    step_down_sidak = 1 - (1 - p) ** [3, 2, 1]
    assert_allclose(corrected([Evidence([one], floor=0.005) for one in p]), step_down_sidak, atol=0.001)


def test_a_result_that_could_never_pass_costs_the_others_nothing(rng):
    coarse = np.arange(1000) % 16 == 0  # Its best score, with a z of 3.9, comes up in 6% of the draws.
    fine = np.append(2.6, rng.normal(size=999))
    results = [Evidence([coarse], floor=0.063), Evidence([fine], floor=0.001), None]
    assert_allclose(corrected(results), [0.063, np.mean(fine >= 2.6), np.nan], atol=0.002)


@pytest.mark.parametrize("numeric", [False, True])
def test_an_interval_excludes_chance_exactly_where_its_test_passes(simulate, numeric):
    tables = []
    for study in range(12):
        samples = {str(who): simulate(by_class=0.1, runs=3, seed=10 * study + who) for who in range(3)}
        for sample in samples.values() if numeric else ():
            sample.trials["label"] = sample.trials["label"].astype(float)
        tables.append(tabulate([entry(sample, subject=who) for who, sample in samples.items()], 99, study))
    for name in ("scores", "group"):
        rows = pd.concat([each[name] for each in tables])
        assert 0 < np.mean(rows["p"] <= 0.05) < 1
        assert list(rows["ci_low"] > rows["chance"]) == list(rows["p"] <= 0.05)
