import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxlens.decoding.splits import make_split
from voxlens.decoding.target import Target
from voxlens.errors import InputError
from voxlens.stats.draws import permutations


@pytest.mark.parametrize(
    ("name", "held"), [("runs", "run"), ("pooled", "run"), ("stimuli", "stimulus"), ("subjects", "subject")]
)
def test_each_trial_is_tested_once_and_its_unit_is_held_out_whole(simulate, name, held):
    trials = simulate(subjects=3 if name in ("pooled", "subjects") else 1).trials
    folds = make_split(name, trials).folds
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(trials)))
    for fold in folds:
        assert not set(trials[held][fold.train]) & set(trials[held][fold.test])
        assert trials["label"][fold.test].nunique() == 4
        for inner in fold.inner():
            assert not set(trials[held][fold.train[inner]]) & set(trials[held][fold.train[~inner]])


def test_the_papers_splits_have_its_sizes(simulate):
    trials = simulate(runs=40).trials
    assert [len(fold.test) for fold in make_split("paper", trials, repeats=3).folds] == [10] * 3
    assert [len(fold.test) for fold in make_split("paper-pooled", trials, repeats=2).folds] == [100] * 2


def test_calibration_runs_are_neither_trained_on_nor_scored(simulate):
    trials = simulate(subjects=2).trials
    for fold in make_split("subjects", trials, calibration=None).folds:
        assert (set(trials["run"][fold.calibration]), set(trials["run"][fold.test])) == ({"1", "2"}, {"3", "4"})
        assert not set(fold.calibration) & set(fold.train)


def test_labels_move_within_runs_or_as_whole_stimuli(simulate, rng):
    trials = simulate().trials
    by_run, by_stimulus = (make_split(name, trials) for name in ("runs", "stimuli"))
    order = permutations(by_run.items, by_run.blocks, 1, rng)[0]
    assert sorted(order) == list(trials.index) != list(order)
    assert list(trials["run"][order]) == list(trials["run"])
    moved = trials.assign(
        new=trials["label"].to_numpy()[permutations(by_stimulus.items, by_stimulus.blocks, 1, rng)[0]]
    )
    assert (moved["new"] != moved["label"]).any()
    assert moved.groupby("stimulus")["new"].nunique().max() == 1


def test_classes_that_follow_the_runs_cannot_be_permuted_between_them(simulate, rng):
    trials = simulate().trials
    trials = trials.assign(run=trials["run"] + trials["label"])
    split = make_split("stimuli", trials)
    assert (
        trials["label"].to_numpy()[permutations(split.items, split.blocks, 20, rng)] == trials["label"].to_numpy()
    ).all()


def test_runs_with_their_own_stimuli_still_leave_many_permutations(rng):
    trials = pd.DataFrame(
        {"subject": "1", "run": np.arange(40) // 4, "stimulus": range(40), "label": np.arange(40) % 2}
    )
    split = make_split("stimuli", trials.astype(str))
    orders = permutations(split.items, split.blocks, 200, rng)
    assert len(np.unique(orders % 2, axis=0)) == 200
    assert (orders // 4 == np.arange(40) // 4).all()


def test_impossible_designs_name_the_cause(simulate):
    trials = simulate().trials
    with pytest.raises(InputError, match="only one"):
        make_split("runs", trials.assign(run="1"))
    with pytest.raises(InputError, match="class 3 has no training trial when run 2"):
        make_split("runs", trials.query("label != '3' or run == '2'").reset_index(drop=True))
    with pytest.raises(InputError, match="several stimuli in every class"):
        make_split("stimuli", trials.assign(stimulus=trials["label"]))
    with pytest.raises(InputError, match="Did you mean 'label'"):
        Target(target="lable").trials({"1": trials})
    with pytest.raises(InputError, match="differ only in letter case"):
        Target(target="label").trials({"1": trials.assign(label=["Face", "face"] * 32)})


@given(st.integers(2, 70))
def test_many_runs_share_twenty_folds_that_keep_each_whole(count):
    runs = np.repeat(np.arange(count), 2)
    trials = pd.DataFrame(
        {"subject": "1", "run": runs.astype(str), "stimulus": ["a", "b"] * count, "label": ["a", "b"] * count}
    )
    split = make_split("runs", trials)
    assert len(split.folds) == min(count, 20)
    assert sorted(split.tested) == list(range(2 * count))
    assert all(set(runs[fold.train]).isdisjoint(runs[fold.test]) for fold in split.folds)
