from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nilearn import plotting
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import voxlens
from samples import SHAPE, STIMULI, run_jobs, save_image, write_study
from voxlens.files.storage import load_table


def test_images_give_the_workflows_maps_and_tables(here, rng):
    config, left = write_study(here, ["01"]), np.indices(SHAPE)[0] < 3
    (features := pd.DataFrame(rng.normal(size=(8, 5)), STIMULI)).to_csv("features.csv")
    save_image("atlas.nii", np.int16(left))
    Path("atlas.txt").write_text("1 left\n")
    config["models"] = {"kind": {"kind": "category"}, "other": {"kind": "features", "path": "features.csv"}}
    options = {"radius": 3, "correction": "tfce", "exclude": ["img2"], "draws": 200}
    analysis = {"dataset": "main", "models": ["kind", "other"], "atlas": "atlas.nii", "atlas_labels": "atlas.txt"}
    run_jobs(config | {"decoding": {}, "rsa": {"a": analysis | options}})

    trials = load_table("the data/sub-01_trials.tsv")
    models = {"kind": trials.groupby("stimulus")["category"].first(), "other": features[::-1]}
    betas = {"01": nib.load("the data/sub-01_betas.nii.gz")}
    found = voxlens.compare_models(
        betas, models, trials["stimulus"], trials["run"], regions={"left": left}, name="a", **options
    )
    assert {f"{name}.nii.gz" for name in found.maps} == {
        path.name for path in Path("results/rsa/a/sub-01").glob("*.gz")
    }
    for name in ("kind_partial", "kind_total_pfwe", "other_unique_p", "combined"):
        written = nib.load(f"results/rsa/a/sub-01/{name}.nii.gz")
        assert_allclose(found.maps[name].get_fdata(), written.get_fdata(), atol=1e-5)
        assert_allclose(found.maps[name].affine, written.affine)
    for name, columns in {"partition": ["r", "unique_p"], "regions": ["size", "voxels"]}.items():
        assert_allclose(getattr(found, name)[columns], load_table(f"results/rsa/a/{name}.tsv")[columns], atol=1e-5)
    assert plotting.plot_glass_brain(found.maps["kind_r"], figure=Figure()).axes


def test_every_form_of_a_model_gives_the_r_of_scipy(rng):
    features = rng.normal(size=(12, 6))
    responses, pairs = features @ rng.normal(size=(6, 30)) + rng.normal(size=(12, 30)), pdist(features, "correlation")
    expected, order = np.corrcoef(pdist(responses, "correlation"), pairs)[0, 1], rng.permutation(12)
    square = pd.DataFrame(squareform(pairs)).rename(index=str, columns=str)
    for model in (features, pairs, squareform(pairs), pd.DataFrame(features).iloc[order], square.iloc[order]):
        found = voxlens.compare_models(responses, {"model": model}, draws=100)
        assert found.partition.loc[0, ["r", "total_p"]].tolist() == pytest.approx([expected, 0.01], abs=1e-5)
        assert not found.maps


def test_haxbys_whole_slice_has_its_row_beside_the_maps(haxby):
    betas, mask, trials = haxby
    animacy = {name: name in ("face", "cat") for name in set(trials["stimulus"])}
    found = voxlens.compare_models(betas, {"animacy": animacy}, trials["stimulus"], trials["run"], mask=mask)
    assert list(found.partition["region"]) == ["whole"]
    assert np.nanmin(found.maps["animacy_total_p"].get_fdata()) == pytest.approx(1 / 28)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"draw": 5}, "Did you mean 'draws'"),
        ({"models": {"m": np.eye(5, 7)}}, "Model 'm' has no row for stimulus 5"),
        ({"models": {"m": np.corrcoef(np.random.default_rng(0).normal(size=(6, 9)))}}, "may hold similarities"),
        ({"stimuli": list("abcdef")}, "Model 'm' has no row for stimulus a"),
        ({"searchlight": True}, "needs voxels with positions"),
        ({"regions": {"V1": [1, 0]}}, "Region 'V1' has shape"),
        ({"exclude": ["0", "1", "2"]}, "needs four or more"),
        ({"exclude": ["7"]}, "no subject has '7'"),
    ],
)
def test_bad_arguments_name_the_cause(rng, changes, cause):
    with pytest.raises(voxlens.InputError, match=cause):
        voxlens.compare_models(**{"responses": rng.normal(size=(6, 9)), "models": {"m": rng.random((6, 4))}} | changes)
