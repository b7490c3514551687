"""Noise that neighbouring trials share must not pass as a model that follows their order."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import real_noise
import trial_order
from real_noise import CATEGORY
from samples import drifting_trials
from voxlens.datasets.order import trial_positions
from voxlens.rsa.design import Design
from voxlens.rsa.group import infer_group
from voxlens.rsa.inference import infer
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.person import Person
from voxlens.rsa.searchlight import Searchlight
from voxlens.rsa.studentise import Studentiser

MASK = np.ones((5, 5, 5), bool)
MODELS = {"category": pdist(np.eye(4)[CATEGORY]), "other": pdist(np.random.default_rng(1).normal(size=(24, 8)))}


def brain(rng, order, runs, rows="with onsets", distance="auto", gain=0):
    betas, trials = drifting_trials(rng, order, runs)
    betas += gain * rng.normal(size=(4, 125))[trials["category"].astype(int)]
    trials = trials if rows == "with onsets" else trials.drop(columns="onset")
    trials = trials if rows == "in time" else trials.sort_values(["run", "stimulus"])
    return Searchlight.over(Patterns.of(betas[trials.index], trials), MASK, distance=distance)


def outcomes(*arguments, **options):
    return infer(brain(*arguments, **options), Design(MODELS), 100, threads=1)


def rates(rng, runs, rows, count=40):
    found = [outcomes(rng, "mini-blocks", runs, rows)["category_total"] for _ in range(count)]
    given = [one for one in found if not one.withheld]
    assert len(given) > 0.8 * count
    return np.mean([one.p <= 0.05 for one in given]), np.mean([one.pfwe.min() <= 0.05 for one in given])


@pytest.mark.parametrize(("runs", "rows"), [(2, "sorted"), (4, "with onsets")])
def test_mini_blocks_hold_the_level(rng, runs, rows):
    per_centre, per_map = rates(rng, runs, rows)
    assert 0.02 < per_centre < 0.075
    assert per_map <= 0.15


def test_products_between_runs_alone_would_not(rng, monkeypatch):
    monkeypatch.setattr(Studentiser, "scales", lambda *_: 1)
    assert rates(rng, 4, "sorted", 20)[0] > 0.12


def test_mini_blocks_keep_their_power(rng):
    found = [outcomes(rng, "mini-blocks", 4, "sorted", gain=0.6)["category_unique"] for _ in range(5)]
    assert np.mean([one.pfwe <= 0.05 for one in found]) > 0.8


@pytest.mark.parametrize(
    ("order", "runs", "rows", "distance", "cause"),
    [
        ("fixed", 4, "with onsets", "auto", "response to position"),
        ("fixed", 4, "in time", "auto", "response to position"),
        ("mini-blocks", 1, "with onsets", "auto", "follows the order within runs"),
        ("mini-blocks", 1, "in time", "auto", "follows the order within runs"),
        ("mini-blocks", 4, "with onsets", "correlation", "follows the order within runs"),
        ("mini-blocks", 4, "in time", "crossnobis", "follows the order within runs"),
        ("mini-blocks", 4, "sorted", "correlation", "noise within runs follows"),
        ("mini-blocks", 4, "sorted", "euclidean", "noise within runs follows"),
    ],
)
def test_only_the_model_that_follows_a_confound_loses_its_p(rng, order, runs, rows, distance, cause):
    found = outcomes(rng, order, runs, rows, distance)
    for name in ("category_total", "category_unique"):
        assert cause in found[name].withheld
        assert np.isnan([found[name].z, found[name].p, found[name].pfwe]).all()
    assert np.isfinite(found["other_total"].p).all()


@pytest.mark.parametrize(
    ("order", "runs", "rows", "distance"),
    [
        ("random", 4, "sorted", "auto"),
        ("random", 4, "with onsets", "correlation"),
        ("fixed random", 4, "with onsets", "auto"),
        ("random", 1, "with onsets", "auto"),
    ],
)
def test_other_designs_keep_their_p(rng, order, runs, rows, distance):
    assert not any(test.withheld for test in outcomes(rng, order, runs, rows, distance).values())


@pytest.mark.parametrize("second", [[2, 0, 3, 1], [3, 2, 1, 0]], ids=["another", "reversed"])
def test_two_orders_in_turn_vary_the_positions_too_little(rng, second):
    blocks = np.arange(24).reshape(4, 6)
    order = np.array([rng.permuted(blocks[own], axis=1).ravel() for own in [[0, 1, 2, 3], second] * 4])
    light = Searchlight.over(Patterns.of(rng.normal(size=(192, 125)), real_noise.trials(order, onsets=True)), MASK)
    assert "position" in infer(light, Design(MODELS), 100)["category_total"].withheld


def test_some_people_with_one_order_void_the_group(rng):
    lights = [brain(rng, order, 4) for order in ["fixed"] * 3 + ["random"] * 4 + ["mini-blocks"] * 2]
    found = infer_group([Person.of(light, light.patterns.stimuli, Design(MODELS)) for light in lights], 100)
    assert "position" in found["category_total"].leading.withheld


def test_few_stimuli_in_a_random_order_keep_their_p(rng):
    design, withheld = Design({"a": pdist(np.eye(2)[[0, 0, 1, 1]])}), []
    for _ in range(20):
        stimulus = np.concatenate([rng.permutation(4) for _ in range(6)]).astype(str)
        trials = pd.DataFrame({"run": np.arange(24) // 4, "stimulus": stimulus, "onset": np.arange(24)})
        light = Searchlight.over(Patterns.of(rng.normal(size=(24, 125)), trials), MASK, distance="correlation")
        withheld.append(bool(infer(light, design)["a_total"].withheld))
    assert sum(withheld) <= 1


def test_rows_that_were_shuffled_are_not_trusted(rng):
    betas, trials = drifting_trials(rng, "mini-blocks", 4)
    trials = trials.drop(columns="onset").sample(frac=1, random_state=0)
    light = Searchlight.over(Patterns.of(betas[trials.index], trials), MASK, distance="correlation")
    assert "noise within runs follows" in infer(light, Design(MODELS), 100)["category_total"].withheld


def test_one_stimulus_without_a_repeat_does_not_switch_the_guard_off(rng):
    betas, trials = drifting_trials(rng, "mini-blocks", 4)
    trials = trials.drop(columns="onset").sort_values(["run", "stimulus"]).query("stimulus != '00' or run == '0'")
    light = Searchlight.over(Patterns.of(betas[trials.index], trials), MASK)
    assert light.distance == "correlation"
    assert infer(light, Design(MODELS), 100)["category_total"].withheld


def test_onsets_are_read_as_numbers_with_either_decimal_mark(rng):
    betas, trials = drifting_trials(rng, "random", 1)
    trials["onset"] = [f"{seconds},5" for seconds in range(24, 0, -1)]
    assert list(trial_positions(betas, trials)[0]) == list(range(23, -1, -1))


@pytest.mark.parametrize(
    ("order", "distance", "withheld"),
    [("mini-blocks", "auto", False), ("mini-blocks", "correlation", True), ("fixed", "auto", True)],
)
def test_a_group_is_judged_on_its_summed_confounds(rng, order, distance, withheld):
    lights = [brain(rng, order, 2, distance=distance) for _ in range(12)]
    found = infer_group([Person.of(light, light.patterns.stimuli, Design(MODELS)) for light in lights], 100)
    assert bool(found["category_total"].leading.withheld) == withheld
    assert np.isnan(found["category_total"].people.p).all() == withheld
    assert found["other_total"].claim


def test_a_groups_p_across_stimuli_holds_in_mini_blocks_too(rng):
    rejected = []
    for _ in range(20):
        lights = [brain(rng, "mini-blocks", 3) for _ in range(5)]
        people = [Person.of(light, light.patterns.stimuli, Design(MODELS)) for light in lights]
        rejected.append(infer_group(people, 100, only=["category_total"])["category_total"].p_stimuli <= 0.05)
    assert 0.01 < np.mean(rejected) < 0.085


def test_real_noise_in_two_runs_of_mini_blocks_needs_each_centres_own_noise(real, monkeypatch):
    experiment = trial_order.Experiment("mini-blocks", 2, slices=6)
    given, per_centre, per_map = trial_order.null_rates(experiment, 40)
    assert (given > 0.8, per_centre < 0.075, per_map <= 0.1) == (True, True, True)
    monkeypatch.setattr("voxlens.rsa.studentise.tail", lambda _: 1)
    assert trial_order.null_rates(experiment, 40)[2] > per_map
