import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata, zscore
from sklearn.linear_model import LinearRegression

from voxlens.errors import InputError
from voxlens.rsa.ceiling import across_subjects, split_half
from voxlens.rsa.design import Design
from voxlens.rsa.membership import Membership
from voxlens.rsa.partition import partition, principal_coordinates

RUNS = np.repeat(np.eye(2), 10, axis=0)


def rdms(rng, count):
    common = rng.normal(size=(20, 8))
    return np.array([pdist(common + rng.normal(size=common.shape), "correlation") for _ in range(count)])


def r2(brain, models):
    return LinearRegression().fit(np.transpose(models), brain).score(np.transpose(models), brain) if models else 0


@given(st.integers(0, 1000), st.integers(1, 4), st.booleans(), st.booleans())
def test_effects_equal_separate_regressions(seed, count, rank, split_runs):
    brain, *models = rdms(np.random.default_rng(seed), count + 1).round(2).astype(np.float32)
    design = Design({f"m{n}": rdm for n, rdm in enumerate(models)}, RUNS if split_runs else None, rank)
    effects = {name: values[0] for name, values in partition(brain[None], design).items()}
    brain, *models = (zscore(rankdata(rdm) if rank else rdm.astype(float)) for rdm in (brain, *models))
    runs = [zscore(pdist(RUNS))] * split_runs
    totals = [r2(brain, [model, *runs]) - r2(brain, runs) for model in models]
    combined = r2(brain, models + runs) - r2(brain, runs)
    betas = LinearRegression().fit(np.transpose(models + runs), brain).coef_
    for n in range(count):
        unique = r2(brain, models + runs) - r2(brain, models[:n] + models[n + 1 :] + runs)
        assert_allclose(
            [effects[f"m{n}_{part}"] for part in ("total", "unique", "beta")], [totals[n], unique, betas[n]], atol=1e-5
        )
    assert_allclose([effects["combined"], effects["gain"]], [combined, combined - max(totals)], atol=1e-5)
    if count == 2:
        assert_allclose(effects["shared"], sum(totals) - combined, atol=1e-5)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with vegan")
def test_dbrda_matches_vegan(rng, tmp_path):
    brain, first, second = rdms(rng, 3)
    brain = brain**1.5  # Not Euclidean, so some eigenvalues are negative.
    for name, rdm in (("y", brain), ("a", first), ("b", second)):
        np.savetxt(tmp_path / name, squareform(np.sqrt(rdm)))
    script = """
        read <- function(name) as.dist(read.table(name))
        parts <- vegan::varpart(read("y"), cmdscale(read("a"), 3), cmdscale(read("b"), 3))$part
        cat(parts$fract$Adj.R.squared, sort(parts$indfract$Adj.R.squared[1:3]))
    """
    printed = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    ours = {name: v[0] for name, v in partition(brain[None], Design({"a": first, "b": second}), "dbrda", 3).items()}
    expected = [
        ours["a_total"],
        ours["b_total"],
        ours["combined"],
        *sorted([ours["a_unique"], ours["b_unique"], ours["shared"]]),
    ]
    assert_allclose(np.array(printed.split(), float), expected, atol=1e-5)


def test_default_coordinates_are_capped_but_never_cut_a_tie(rng):
    assert principal_coordinates(pdist(rng.normal(size=(30, 100)), "sqeuclidean")).shape == (30, 6)
    assert principal_coordinates(pdist(np.repeat(np.eye(6), 12, axis=0), "sqeuclidean")).shape == (72, 5)


def test_uncomputable_centres_are_nan_and_spare_the_others(rng):
    model, *brain = rdms(rng, 4)
    brain[0][3], brain[1][:] = np.nan, 0.7
    for values in partition(np.array(brain), Design({"a": model})).values():
        assert list(np.isnan(values)) == [True, True, False]


def test_constant_models_and_models_of_the_runs_are_refused():
    with pytest.raises(InputError, match="same dissimilarity"):
        Design({"flat": np.ones(190)})
    with pytest.raises(InputError, match="runs fully explain model 'halves'"):
        Design({"halves": pdist(RUNS)}, np.repeat(np.eye(4), 5, axis=0))


def test_noise_ceilings_recover_the_planted_share_of_signal(rng):
    measured = list(rng.normal(size=(1, 3, 20_000)) + rng.normal(size=(6, 3, 20_000)))
    assert_allclose(split_half(measured[:2]), 2 / 3, atol=0.02)
    lower, upper = across_subjects(measured, [Membership(np.ones((1, 1)))] * 6)
    assert (lower < 0.5).all()
    assert (upper > 0.5).all()
    own = zscore(np.array(measured)[:, 0], axis=1)
    assert_allclose(lower[0], np.mean([np.corrcoef(one, own.sum(axis=0) - one)[0, 1] ** 2 for one in own]), atol=1e-4)
