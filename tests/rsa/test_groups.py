import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import permutation_test, t, zscore

import group_regions
import groups
from null_maps import textbook_semipartial
from voxlens.datasets.dataset import Dataset, StoredDatasets
from voxlens.files.matrices import RDM
from voxlens.rsa.brain import Brain
from voxlens.rsa.design import Design
from voxlens.rsa.group import as_group_maps, infer_group
from voxlens.rsa.group_maps import group_inference
from voxlens.rsa.options import Measuring
from voxlens.rsa.partition import partition
from voxlens.rsa.person import Person
from voxlens.rsa.semipartial import Semipartial
from voxlens.rsa.shared_draws import SharedDesign
from voxlens.rsa.standardise import standardise
from voxlens.spaces.loading import as_space
from voxlens.spaces.options import Neighbourhood
from voxlens.stats import options
from voxlens.stats.correction import TABLE, Correction
from voxlens.stats.people import BOTH, PEOPLE, across_people


def names(stimuli):
    return [f"{number:02}" for number in stimuli]


def persons(rdms, models):
    design = Design(models)
    return [Person.of(own, names(range(design.stimuli)), design) for own in rdms]


def test_the_test_across_people_is_scipys_exact_sign_flip(rng):
    effects = rng.normal(0.5, 1, (7, 200))
    exact = permutation_test([effects], np.mean, permutation_type="samples", alternative="greater")
    found = across_people(effects, 1000, Correction(), 0)
    assert_allclose(found.p, exact.pvalue, atol=1e-9)
    assert (found.pfwe >= found.p).all()
    assert across_people(effects[:4], 1000, Correction(), 0).smallest_p == 1 / 16


def test_the_test_across_stimuli_is_a_loop_over_shuffles_that_all_share(rng):
    rdms, model = rng.random((6, 3, 10)), rng.random(10)

    def mean_r(order):
        shuffled = squareform(squareform(model)[np.ix_(order, order)])
        return np.mean([np.corrcoef(shuffled, own[0])[0, 1] for own in rdms])

    exact = permutation_test([np.arange(5)], mean_r, permutation_type="pairings", alternative="greater")
    assert infer_group(persons(rdms, {"a": model}))["a_total"].p_stimuli[0] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("method", ["max", "cluster", "tfce"])
def test_five_people_can_give_a_corrected_map(rng, method):
    model, mask = pdist(rng.normal(size=(20, 5))), np.ones((10, 10, 10), bool)
    planted = (np.indices(mask.shape) < 5).all(axis=0).ravel()
    rdms = rng.normal(size=(5, 1000, 190)) + planted[:, None] * model
    found = infer_group(persons(rdms, {"a": model}), 200, Correction(method, mask))["a_total"]
    assert (found.claim, found.leading.smallest_p) == (BOTH, 1 / 32)
    assert (found.leading.pfwe[planted] <= 0.05).all()
    assert (found.leading.pfwe[~planted] <= 0.05).mean() < 0.02


def test_centres_with_a_tiny_spread_do_not_take_a_small_groups_power(rng):
    effects = rng.normal(size=(6, 5000)) + 2.5 * (np.arange(5000) < 200)
    assert np.mean(across_people(effects, 1000, Correction(), 0).pfwe[:200] <= 0.05) > 0.6


def test_a_strong_region_does_not_hide_a_weak_one(rng):
    effects = rng.normal([0.25, 0.02], [0.1, 0.01], (15, 2))
    assert across_people(effects, 1000, Correction(), 0).pfwe.max() < 0.01


@pytest.mark.parametrize(
    "group", [groups.Group(), groups.Group("unique", missing=0.2), groups.Group(own_runs=True)], ids=str
)
def test_a_geometry_that_people_share_does_not_pass_as_an_effect(rng, group):
    rates = groups.rates([groups.simulated_study(group, 12, rng, ["max"]) for _ in range(30)])
    assert rates["Per centre"] < 0.09
    assert rates["Usual"] > 0.11


def test_an_effect_that_varies_around_zero_over_people_and_stimuli_needs_both_variances(rng):
    """Each centre is a study of its own, in which the two variances of the mean effect are equal."""
    model = rng.normal(size=190)
    model = (model - model.mean()) / model.std()
    shared, slopes = rng.normal(size=(3000, 190)), rng.normal(0, np.sqrt(30 / 190), (30, 3000, 1))
    found = infer_group(persons(shared + slopes * model + 0.5 * rng.normal(size=(30, 3000, 190)), {"a": model}), 400)
    assert np.mean(np.maximum(found["a_total"].people.p, found["a_total"].p_stimuli) <= 0.05) > 0.09
    assert 0.03 < np.mean(found["a_total"].leading.p <= 0.05) < 0.07


def test_missing_stimuli_and_own_runs_keep_most_of_the_power(rng):
    group = groups.Group("unique", effect=0.6, missing=0.2, own_runs=True)
    studies = [groups.simulated_study(group, 8, rng, ["tfce"]) for _ in range(3)]
    assert groups.rates(studies)["tfce"] == 1
    assert studies[0].by_correction["tfce"].claim == BOTH


def test_six_animals_in_three_classes_lead_with_the_test_across_people(rng):
    model = pdist(np.eye(3)[[0, 0, 1, 1, 2, 2]])
    found = infer_group(persons(model + rng.normal(0, 0.3, (8, 1, 15)), {"a": model}))["a_total"]
    assert (found.claim, found.leading.p[0], found.p_stimuli[0]) == (PEOPLE, 1 / 256, 1 / 15)


@pytest.mark.parametrize("cause", ["own stimuli", "own labels"])
def test_people_with_no_draws_in_common_are_tested_alone(rng, cause):
    people = []
    for number in range(6):
        model = pdist(rng.normal(size=(10, 3)))
        stimuli = names(np.arange(10) + 10 * number * (cause == "own stimuli"))
        people.append(Person.of(model + rng.normal(0, 0.3, (1, 45)), stimuli, Design({"a": model})))
    found = infer_group(people)["a_total"]
    assert (found.claim, found.leading.p[0], np.isnan(found.p_stimuli[0])) == (PEOPLE, 1 / 64, True)


def test_the_groups_models_are_put_together_from_what_each_person_saw(rng):
    features, people = rng.normal(size=(9, 3)), []
    for lacking in range(3):
        seen = rng.permutation(np.delete(np.arange(9), lacking))
        people.append(Person.of(np.zeros((1, 28)), names(seen), Design({"a": pdist(features[seen])})))
    assert_allclose(SharedDesign.of(people, 100).design.models["a"], pdist(features))


def test_a_centre_that_one_person_lacks_is_nan_and_storage_changes_nothing(rng, tmp_path):
    rdms = rng.random((6, 4, 45)).astype(np.float32)
    rdms[2, 1] = np.nan
    people = persons(rdms, {"a": rng.random(45), "b": rng.random(45)})
    for number, person in enumerate(people):
        person.save(tmp_path / f"{number}.npz")
    stored = as_group_maps(infer_group([Person.load(tmp_path / f"{number}.npz") for number in range(6)], threads=1))
    for name, values in as_group_maps(infer_group(people, threads=2)).items():
        assert_allclose(values, stored[name], atol=1e-5)
        assert list(np.flatnonzero(np.isnan(values))) == [1]


def test_a_unique_part_along_the_other_models_leading_axis_is_found(rng):
    group = groups.Group("unique", effect=1, leading_axis=True)
    rates = groups.rates([groups.simulated_study(group, 8, rng, ["max"]) for _ in range(8)])
    assert min(rates["Per centre"], rates["max"]) > 0.6


def test_the_bend_that_correlation_distance_gives_one_model_is_not_anothers_unique_part(rng):
    def study():
        features = rng.normal(0, 0.5, (24, 4)) * rng.lognormal(0, 0.5, (24, 1))
        rdms = [
            pdist(features @ rng.normal(size=(4, 100)) + rng.normal(size=(24, 100)), "correlation") for _ in range(12)
        ]
        bent = pdist(features / np.linalg.norm(features, axis=1, keepdims=True) + rng.normal(0, 0.5, (24, 4)))
        people = persons(np.array(rdms)[:, None], {"model": bent, "rival": pdist(features, "sqeuclidean")})
        return groups.usual_p(people, "unique"), infer_group(people, 50, only=["model_unique"])[
            "model_unique"
        ].leading.p

    usual, ours = np.mean(np.array([study() for _ in range(30)]) <= 0.05, axis=0)
    assert ours < 0.2 < 0.8 < usual


def test_the_groups_t_test_of_partial_equals_a_naive_loop_and_its_interval_agrees(rng):
    model, other, hidden = (pdist(rng.normal(size=(12, 4))) for _ in range(3))
    rdms = hidden + np.linspace(0, 1, 30)[:, None] * model + rng.normal(0, 0.3, (6, 1, 66))
    people = persons(rdms, {"a": model, "b": other})
    found, semipartial = infer_group(people, 200)["a_unique"], Semipartial.of(people[0].design, "a")
    marks, weights = np.array([np.isin(range(12), pair) for pair in combinations(range(12), 2)]), semipartial.weights
    known = np.column_stack([marks, semipartial.span, weights])
    for centre in range(30):
        mean = zscore(rdms[:, centre], axis=1).mean(axis=0) / np.sqrt(66)
        scores = weights * (mean - known @ np.linalg.lstsq(known, mean)[0])
        by_stimulus = scores @ marks / (1 - weights**2 @ marks)
        variance = max(by_stimulus @ by_stimulus - scores @ scores, scores @ scores)
        assert found.p_stimuli[centre] == pytest.approx(t.sf(mean @ weights / np.sqrt(variance), 11), rel=1e-3)
    assert list(found.interval[0] > 0) == list(found.leading.p <= 0.05)
    assert 0 < np.mean(found.leading.p <= 0.05) < 1


def test_real_brains_pass_few_random_models(real):
    rates = group_regions.rates("Total: random, actions, 90 stimuli", 40)
    assert rates["Default"] <= 0.1 < 0.15 < rates["Usual"]


@pytest.mark.parametrize("rank", [False, True])
def test_the_actions_study_gives_its_papers_unique_parts(real, rank):
    rdms, models = group_regions.actions()
    design = Design(models, rank=rank)
    found = infer_group([Person.of(own, names(range(90)), design) for own in rdms], correction=TABLE)
    assert list(found["transitivity_unique"].leading.pfwe <= 0.05) == [False, True, True]  # EV, LO and VT.
    assert list(found["sociality_unique"].leading.pfwe <= 0.05) == [False, True, False]
    brains = rdms.reshape(69, -1)
    effects = partition(brains, design)
    for model in models:
        textbook = standardise(brains, rank)[0] @ textbook_semipartial(design, model)
        assert (np.sign(effects[f"{model}_partial"]) == np.sign(textbook))[np.abs(textbook) > 0.05].all()


MODEL = {"m": RDM(list(map(str, range(20))), squareform(np.random.default_rng(0).random(190)))}


@pytest.mark.parametrize(
    "work",
    [
        lambda datasets: Brain.of(datasets, Measuring()),
        lambda datasets: group_inference(
            datasets, MODEL, Measuring(), Neighbourhood(), options.Testing(draws=20), 0, 1
        ),
    ],
    ids=["average", "group tests"],
)
def test_forty_subjects_take_little_more_memory_than_four(tmp_path, rng, work):
    trials = pd.DataFrame({"run": np.repeat(list("1234"), 20), "stimulus": list(map(str, range(20))) * 4})
    Dataset(rng.standard_normal((80, 8000), np.float32), trials, as_space(np.ones((20, 20, 20)))).save(
        tmp_path / "one.npz"
    )
    peaks = []
    work(StoredDatasets([tmp_path / "one.npz"] * 2, {}))  # Compiles.
    for count in (4, 40):
        tracemalloc.start()
        work(StoredDatasets([tmp_path / "one.npz"] * count, {}))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
