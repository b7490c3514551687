"""Cross-decoding, numeric targets and groups: found where planted, and not where luck could pose as them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.sample import Sample
from voxlens.decoding.scores import score
from voxlens.decoding.searchlight.search import Member, group_search, search
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.tables import Entry, tabulate
from voxlens.decoding.target import Target
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings

RIDGE = decoder_settings("ridge")


def two_tasks(rng, overlap):
    """Six classes in two tasks, each with a strong code. `overlap` is the share of it that the tasks have in common."""
    labels, sides = np.tile(np.arange(6), 16), np.arange(96) // 6 % 2
    codes = np.sqrt(overlap) * rng.normal(size=(6, 20)) + np.sqrt(1 - overlap) * rng.normal(size=(2, 6, 20))
    sample = Sample.from_arrays(2 * codes[sides, labels] + rng.normal(size=(96, 20)), labels, np.arange(96) // 48)
    return replace(sample, trials=sample.trials.assign(side=sides))


def test_unrelated_codes_do_not_cross_decode_though_trials_permuted_singly_would_say_so(rng):
    def p_values(sample):
        split = make_split("runs", sample.trials, tested_side=1)
        for fold in split.folds:
            assert set(sample.trials["side"][fold.train]) == {0} != set(sample.trials["side"][fold.test])
            assert set(sample.runs[fold.train]).isdisjoint(sample.runs[fold.test])
        predictions = cross_validate(sample, split, RIDGE).predictions
        return [score(table, count=99)["p"] for table in (predictions, predictions.drop(columns="second_item"))]

    ours, naive = np.mean(np.array([p_values(two_tasks(rng, 0)) for _ in range(150)]) <= 0.05, axis=0)
    assert ours <= 0.075
    assert naive > 0.12
    assert p_values(two_tasks(rng, 0.9))[0] <= 0.05


def test_two_unrelated_codes_are_no_more_significant_for_being_the_same_in_all_people(rng):
    found = []
    for seed in range(20):
        sample, entries, members = two_tasks(rng, 0), [], []
        split = make_split("runs", sample.trials, tested_side=1)
        for person in "abcde":
            theirs = sample.with_responses(sample.responses + rng.standard_normal((96, 20), np.float32))
            entries.append(Entry("ridge", SCHEMES["runs"], person, cross_validate(theirs, split, RIDGE), "x", "a-to-b"))
            one = search(theirs, split, RIDGE, np.arange(20)[None].repeat(20, axis=0), 99, seed)
            members.append(Member(one.space, one.facts, lambda one=one: one))
        group = tabulate(entries, 99, seed)["group"]
        found.append([group["p"][0], group_search(members, seed).maps(Correcting())["p"][0], group["p_people"][0]])
    in_regions, in_maps, of_people = np.mean(np.array(found) <= 0.05, axis=0)
    assert max(in_regions, in_maps) <= 0.1 < of_people


@pytest.mark.parametrize("seed", range(5))
def test_four_classes_can_always_pass_and_both_directions_draw_the_same_renamings(rng, seed):
    trials = two_tasks(rng, 1).trials.query("label < '4'").reset_index(drop=True)
    labels, names = trials["label"].to_numpy(int), []
    for side in (0, 1):
        orders = make_split("runs", trials, tested_side=side).orders(200, seed)[1]
        names.append(labels[orders[:, 4 * side : 4 * side + 4]])
    assert (1 + (names[0] == np.arange(4)).all(axis=1).sum()) / 201 <= 0.05
    assert len(np.unique(names[0], axis=0)) == 24
    assert (np.take_along_axis(names[0], names[1], axis=1) == np.arange(4)).all()


def test_ratings_that_drift_like_the_noise_must_beat_their_own_rotations(rng):
    def p_values(gain):
        noise, ratings = (signal.lfilter([1], [1, -0.9], rng.normal(size=(3, 30, count)), axis=1) for count in (10, 1))
        values = (noise + gain * ratings).reshape(90, 10)
        sample = Sample.from_arrays(values, np.arange(90) % 2, np.arange(90) // 30)
        sample = replace(sample, trials=sample.trials.assign(label=ratings.ravel(), position=np.arange(90) % 30))
        split = make_split("runs", sample.trials)
        tests = (cross_validate(sample, each, RIDGE, 39) for each in (split, replace(split, second=None)))
        return [score(decoded.predictions, decoded.null)["p"] for decoded in tests]

    ours, naive = np.mean(np.array([p_values(0) for _ in range(60)]) <= 0.05, axis=0)
    assert ours <= 0.075
    assert naive > 0.12
    assert p_values(1)[0] <= 0.05


@pytest.mark.parametrize(
    ("column", "cells", "kind"),
    [
        ("Mean Rating", ["1", "2", "3", "n/a"], "numbers"),
        ("rt", ["0,5", "1,25", "2", "NA"], "numbers"),
        ("finger", ["1", "2", "3"], None),
        ("category", ["1", "2", "3"], "classes"),
        ("rating", ["0", "1", "0"], "classes"),
        ("rating", ["low", "mid", "high"], "classes"),
    ],
)
def test_a_target_holds_numbers_only_where_that_is_plain(column, cells, kind):
    target = Target(target=column)
    assert (target.stated_kind or target.kind_in(pd.DataFrame({column.lower().replace(" ", "_"): cells}))) == kind


def test_trials_are_chosen_however_a_config_spells_their_values():
    columns = {"stimulus": list("abab"), "session": ["01", "1", "2", "2"], "seen": ["Yes", "yes", "no", "YES"]}
    tables = {"1": pd.DataFrame(columns).assign(run="1")}
    assert list(Target.of({"target": "stimulus", "only": {"Session": 1, "seen": True}}).trials(tables)["trial"]) == [
        1,
        2,
    ]
    crossed = Target.of({"target": "stimulus", "train": {"session": 1}, "test": {"seen": True}}).trials(tables)
    assert crossed.groupby("side")["trial"].agg(list).to_list() == [[1, 2], [1, 2, 4]]


def group_tables(samples, scheme, regions=(slice(0, 60), slice(60, 120))):
    entries = []
    for subject, sample in enumerate(samples):
        seed, sample = (
            0 if scheme == "stimuli" else subject,
            replace(sample, trials=sample.trials.assign(subject=str(subject))),
        )
        split = make_split(scheme, sample.trials, seed)
        for name, features in zip("ab", regions):
            decoded = cross_validate(sample.at(np.arange(120)[features]), split, RIDGE, 39, null_seed=seed)
            entries.append(Entry("ridge", SCHEMES[scheme], str(subject), decoded, name))
    return tabulate(entries, 39, 0)


def test_a_group_gets_its_mean_interval_corrected_p_and_prevalence(simulate):
    samples = [simulate(seed=seed) for seed in range(8)]
    for seed, sample in enumerate(samples[:6]):
        sample.responses[:, :60] = simulate(by_class=0.6, seed=seed).responses[:, :60]
    tables = group_tables(samples, "runs")
    planted, empty = tables["group"].to_dict("records")
    people = tables["scores"].query("region == 'a'")
    expected = stats.ttest_1samp(people["balanced"], 0.25).confidence_interval()
    assert_allclose([planted["ci_low"], planted["ci_high"]], [expected.low, min(expected.high, 1)])
    assert planted["pfwe"] < 0.001
    assert empty["pfwe"] >= empty["p"] > 0.05
    rate = stats.binomtest(int((people["p"] <= 0.05).sum()), 8, alternative="greater").proportion_ci().low
    assert planted["prevalence"] == pytest.approx((rate - 0.05) / 0.95)
    assert empty["prevalence"] == 0 < planted["prevalence"] < 6 / 8


@pytest.mark.parametrize("lacking", [False, True])
def test_people_who_share_their_stimuli_do_not_make_a_lucky_labelling_significant(simulate, rng, lacking):
    """Six near copies of one person hold no more evidence on the stimuli than that person does."""
    sample = simulate(by_class=0.5, by_word=2, runs=1)
    people = [replace(sample, responses=sample.responses + rng.normal(0, 0.01, (16, 120))) for _ in range(6)]
    if lacking:
        people[0] = replace(sample, responses=sample.responses[1:], trials=sample.trials[1:].reset_index(drop=True))
    tables = group_tables(people, "stimuli")
    group, alone = tables["group"], tables["scores"].query("subject == '5'")["p"]
    assert_allclose(group["p"], alone, atol=0.1 if lacking else 0.03)
    assert list(group["p_people"]) == [1 / 2**6] * 2
    assert group["p"].min() > 0.05
    assert group["prevalence"].isna().all()
    assert (group["shared_sd"] > 0.05).all()


@pytest.mark.parametrize("runs", [2, 6])
@pytest.mark.parametrize("fixed", [True, False])
def test_ratings_that_drift_alike_in_all_runs_get_no_p(rng, runs, fixed):
    walks = rng.normal(size=(runs, 24)).cumsum(axis=1)
    labels = np.resize(walks[0], walks.size) if fixed else walks.ravel()
    run, position = np.divmod(np.arange(len(labels)), 24)
    trials = pd.DataFrame({"subject": "1", "run": run, "stimulus": "a", "label": labels, "position": position})
    assert bool(make_split("runs", trials).withheld) == fixed
