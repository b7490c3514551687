"""Orders of trials that runs or people have in common, beside a response to the position in the run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import voxlens
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.folds import OnePermutation
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import assess
from voxlens.decoding.searchlight.search import Member, group_search, search
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.tables import Entry, tabulate
from voxlens.decoding.target import Target
from voxlens.spaces.loading import as_space
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings

RIDGE, VOXELS = decoder_settings("ridge"), 12
ORDER = np.array([7, 2, 13, 8, 0, 5, 14, 11, 3, 9, 6, 15, 1, 12, 10, 4])  # No class follows itself but once.


def person(rng, orders, by_position=1.0, by_class=0.0, onsets=True, positions=None):
    """Sixteen stimuli in four classes, each with a rating, shown in (runs, positions) orders."""
    stimulus, (run, position) = np.ravel(orders), np.divmod(np.arange(np.size(orders)), 16)
    positions = rng.normal(size=(16, VOXELS)) if positions is None else positions
    values = by_position * positions[position] + by_class * rng.normal(size=(4, VOXELS))[stimulus // 4]
    columns = {"run": run, "stimulus": stimulus, "category": stimulus // 4, "rating": rng.normal(size=16)[stimulus]}
    trials = pd.DataFrame(columns | ({"onset": 10 * position} if onsets else {})).astype(str)
    return Dataset(np.float32(values + rng.normal(size=values.shape)), trials, as_space(np.ones((3, 2, 2))))


def scored(sample, split, seed=0):
    decoded = cross_validate(sample, split, RIDGE, 19, seed, threads=1)
    return assess(decoded.predictions, decoded.nulls, 19, seed)[0]


@pytest.mark.parametrize("case", ["one order", "two orders", "no onsets", "numbers", "missing trials"])
def test_a_response_to_position_inflates_the_score_and_leaves_the_p_valid(rng, case):
    rows, naive = [], []
    for seed in range(25):
        orders = [rng.permutation(16) for _ in range(2 if case == "two orders" else 1)]
        dataset = person(rng, np.resize(orders, (6, 16)), onsets=case != "no onsets")
        if case == "missing trials":
            dataset.trials.loc[rng.choice(96, 6), "category"] = ""
        sample = Sample.of(
            {"1": dataset}, Target(target="rating", predict="numbers") if case == "numbers" else "category"
        )
        split = make_split("runs", sample.trials)
        rows.append(scored(sample, split, seed))
        naive.append(scored(sample, replace(split, second=None), seed)["p"])
    found = pd.DataFrame(rows)
    assert found["p"].notna().mean() > 0.7
    assert np.mean(found["p"] <= 0.05) <= 0.16 < 0.6 < np.mean(np.array(naive) <= 0.05)
    assert found["inflated"].str.contains("keep their positions").mean() > 0.9


def test_one_order_still_shows_a_true_code_in_decode_and_in_a_map(rng):
    dataset = person(rng, [ORDER] * 4, by_position=0.3, by_class=0.8)
    trials = dataset.trials
    found = voxlens.decode(
        dataset.responses, trials["category"], trials["run"], onsets=trials["onset"], permutations=39
    )
    assert found.scores["p"][0] == 0.025
    assert "keep their positions" in found.scores["inflated"][0]
    for by_class, passes in ((0, False), (2, True)):
        sample = Sample.of({"1": person(rng, [ORDER] * 4, by_class=by_class)}, "category")
        searched = search(sample, make_split("runs", sample.trials), RIDGE, sample.space.searchlights(), 39)
        assert searched.scores[:, 0].mean() > 0.45
        assert (searched.maps(Correcting())["pfwe"] <= 0.05).any() == passes


def test_one_permutation_moves_labels_within_runs_and_alike_in_all_even_if_some_lack_trials(rng):
    run, position = np.divmod(np.delete(np.arange(24), [17, 22]), 8)
    orders = OnePermutation(position, run).orders(300, rng)
    assert_array_equal(np.sort(orders), np.tile(np.arange(22), (300, 1)))
    assert (run[orders] == run).all()
    assert_array_equal(position[orders[:, :8]], position[orders[:, 8:16]])
    same = position[orders[:, 16:]] == position[orders[:, position[16:]]]
    assert same.mean() == pytest.approx(6 / 8, abs=0.03)


@pytest.mark.parametrize("listing", [np.arange(16), np.arange(16)[::-1], np.arange(16).reshape(4, 4).T.ravel()])
def test_a_table_that_was_sorted_is_not_taken_for_one_order(rng, listing):
    sample = Sample.of({"1": person(rng, [listing] * 4, by_position=0, onsets=False)}, "category")
    split = make_split("runs", sample.trials)
    assert (split.second, split.inflated, split.withheld) == (None, None, None)


@pytest.mark.parametrize("recur", [True, False])
def test_held_out_stimuli_are_inflated_only_where_others_of_their_class_had_their_positions(rng, recur):
    dataset = person(rng, [ORDER] * 4)
    dataset.trials["stimulus"] += "" if recur else "-" + dataset.trials["run"]
    split = make_split("stimuli", Sample.of({"1": dataset}, "category").trials)
    assert (not split.inflated, not split.second) == (recur, recur)


@pytest.mark.parametrize("alike", [True, False])
def test_cross_decoding_gets_no_p_where_both_sides_had_one_order(rng, alike):
    dataset = person(rng, [ORDER, ORDER if alike else np.roll(ORDER, 1)] * 2)
    dataset.trials["task"] = np.where(dataset.trials["run"].isin(["0", "2"]), "a", "b")
    sample = Sample.of({"1": dataset}, Target.of({"train": {"task": "a"}, "test": {"task": "b"}}))
    assert bool(make_split("runs", sample.trials, tested_side=1).withheld) == alike


def test_a_new_person_with_everybodys_order_is_tested_only_by_refits(rng):
    orders, positions = [rng.permutation(16) for _ in range(3)], 2 * rng.normal(size=(16, VOXELS))
    sample = Sample.of({name: person(rng, orders, positions=positions) for name in "abcd"}, "category")
    decoded = cross_validate(sample, make_split("subjects", sample.trials), RIDGE, 39)
    tables = tabulate([Entry("ridge", SCHEMES["subjects"], "all", decoded)], 39, 0)
    (group,) = tables["group"].to_dict("records")
    assert group["mean"] > 0.4
    assert group["p"] > 0.05
    assert group["inflated"]
    assert tables["scores"].query("subject != 'all'")["p"].isna().all()


@pytest.mark.parametrize("fixed", [True, False])
def test_people_with_the_same_orders_hold_no_more_evidence_on_their_luck_than_one_does(rng, fixed):
    """They are copies of one person, who had the runs in other sequences."""
    first = person(rng, [ORDER if fixed else rng.permutation(16) for _ in range(4)], by_position=2)
    entries, maps = [], []
    for name in "abcde":
        trials = first.trials.assign(run=rng.permutation(4).repeat(16).astype(str))
        sample = Sample.of({name: replace(first, trials=trials)}, "category")
        split = make_split("runs", sample.trials)
        entries.append(Entry("ridge", SCHEMES["runs"], name, cross_validate(sample, split, RIDGE, 39)))
        maps.append(search(sample, split, RIDGE, sample.space.searchlights(), 39))
    tables = tabulate(entries, 39, 0)
    (group,) = tables["group"].to_dict("records")
    assert_allclose(tables["scores"]["p"], group["p"])
    assert (group["shared"], group["smallest_p"], np.isnan(group["prevalence"])) == ("order", 0.025, True)
    together = group_search([Member(one.space, one.facts, lambda one=one: one) for one in maps], seed=0)
    assert_allclose(together.maps(Correcting())["p"], maps[0].maps(Correcting())["p"])
