from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import rsatoolbox
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from voxlens.errors import InputError
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.searchlight import Searchlight
from voxlens.spaces.neighbourhoods import cube, sphere


def design(stimuli, runs):
    names = [f"s{number:02}" for number in range(stimuli)]
    return pd.DataFrame({"stimulus": names * runs, "run": np.repeat(np.arange(runs), stimuli)})


@given(st.integers(0, 1000), st.sampled_from([0, 10_000]))
def test_searchlight_equals_a_naive_loop_at_ragged_edges(seed, baseline):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(1, 6, 3)) < 0.6
    mask[0, 0, 0] = True
    volumes = (baseline * rng.uniform(0.9, 1.1, mask.shape) + rng.normal(size=(7, *mask.shape))).astype(np.float32)
    found = Searchlight.over(Patterns.of(volumes[:, mask], design(7, 1)), mask)[:]
    for rdm, centre in zip(found, np.argwhere(mask), strict=True):
        box = tuple(slice(max(place - 1, 0), place + 2) for place in centre)
        local = volumes[:, *box][:, mask[box]].astype(float)
        expected = pdist(local, "correlation") if local.shape[1] >= 3 else np.full(21, np.nan)
        assert_allclose(rdm, expected, atol=1e-5 * np.nan_to_num(expected).max())


@pytest.mark.parametrize("voxels", [5, 27, 90])
@pytest.mark.parametrize("distance", ["correlation", "euclidean", "crossnobis"])
def test_distances_match_rsatoolbox(rng, distance, voxels):
    trials = design(10, 4).sample(frac=1, random_state=0)
    mixing = np.eye(100) + 0.2 * rng.normal(size=(100, 100))
    responses = (rng.normal(size=(40, 100)) @ mixing + rng.normal(size=(10, 100))[trials.index % 10]).astype(np.float32)
    members = np.array([[*range(voxels), -1, -1]])
    ours = Searchlight(Patterns.of(responses + 50, trials), members, distance)[:][0]

    local = pd.DataFrame(responses[:, :voxels].astype(float) + 50)
    residuals = (local - local.groupby(trials["stimulus"].to_numpy()).transform("mean")).to_numpy()
    noise = {"noise": rsatoolbox.data.prec_from_residuals(residuals, dof=30), "cv_descriptor": "run"}
    dataset = rsatoolbox.data.Dataset(local.to_numpy(), obs_descriptors=trials.to_dict("list"))
    theirs = rsatoolbox.rdm.calc_rdm(dataset, distance, "stimulus", **(noise if distance == "crossnobis" else {}))
    theirs.sort_by(stimulus="alpha")
    assert_allclose(ours, theirs.dissimilarities[0], atol=1e-4)


def test_crossnobis_uses_only_products_between_runs_when_trials_are_missing(rng):
    trials = design(5, 4).drop([0, 7, 8])
    responses = rng.normal(size=(len(trials), 1)).astype(np.float32)
    ours = Searchlight(Patterns.of(responses, trials), np.array([[0]]), "crossnobis", 1)[:][0]
    values = (
        trials.assign(x=responses[:, 0] - responses.mean())
        .pivot(index="stimulus", columns="run", values="x")
        .to_numpy()
    )
    variance = np.nansum((values - np.nanmean(values, axis=1, keepdims=True)) ** 2) / (len(trials) - 5)

    def product(i, j):
        return np.nanmean([values[i, r] * values[j, s] for r, s in permutations(range(4), 2)])

    expected = [product(i, i) + product(j, j) - 2 * product(i, j) for i, j in combinations(range(5), 2)]
    assert_allclose(ours, np.array(expected) / variance, atol=1e-5)


@given(st.integers(0, 1000), st.sampled_from([[], [0, 7, 8]]), st.sampled_from([0, 10_000]))
def test_crossrun_equals_a_loop_over_pairs_of_runs(seed, lost, baseline):
    rng, trials = np.random.default_rng(seed), design(5, 4).drop(lost)
    responses = (baseline * rng.random(9) + rng.normal(size=(len(trials), 9))).astype(np.float32)
    ours = Searchlight(Patterns.of(responses, trials), np.array([[0, 1, -1, 2, 3, 4, 5]]))[:][0]
    centred = (
        pd.DataFrame(responses[:, :6].astype(float)).groupby(trials["run"].to_numpy()).transform(lambda x: x - x.mean())
    )
    patterns = dict(zip(zip(trials.index % 5, trials["run"]), centred.to_numpy()))

    def product(i, j):
        both = [(patterns.get((i, r)), patterns.get((j, s))) for r, s in permutations(range(4), 2)]
        return np.mean([np.corrcoef(x, y)[0, 1] for x, y in both if x is not None and y is not None])

    expected = [product(i, i) + product(j, j) - 2 * product(i, j) for i, j in combinations(range(5), 2)]
    assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("distance", ["crossrun", "crossnobis"])
def test_a_stimulus_in_one_run_is_refused_unless_the_distance_is_auto(rng, distance):
    patterns, members = Patterns.of(rng.normal(size=(7, 3)), design(4, 2)[1:]), np.array([[0, 1, 2]])
    with pytest.raises(InputError, match="s00"):
        Searchlight(patterns, members, distance)
    assert Searchlight(patterns, members).distance == "correlation"


def test_a_flat_pattern_marks_only_its_own_centres(rng):
    responses = rng.normal(size=(5, 9)).astype(np.float32)
    responses[2, :3] = 1
    rdms = Searchlight.over(Patterns.of(responses, design(5, 1)), np.ones((9, 1, 1), bool))[:]
    assert list(np.flatnonzero(np.isnan(rdms).any(axis=1))) == [0, 1, 8]


def test_a_sphere_is_measured_in_millimetres():
    offsets = sphere(6, np.diag([3, 3, 6, 1]))
    assert len(offsets) == 13 + 2
    assert list(offsets.max(axis=0)) == [2, 2, 1]
    assert len(cube()) == 27


@pytest.mark.parametrize("shape", [(3, 3, 2), (3, 3, 4), (27,)])
def test_a_mask_that_does_not_match_the_betas_is_refused(rng, shape):
    trials = pd.DataFrame({"run": "1", "stimulus": list("abcde")})
    with pytest.raises(InputError, match="27 columns"):
        Searchlight.over(Patterns.of(rng.normal(size=(5, 27)), trials), np.ones(shape))
