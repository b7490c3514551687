"""What the Python calls take beyond one subject's classes."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nilearn import datasets
from nilearn.maskers import NiftiLabelsMasker, NiftiMasker, SurfaceMasker
from nilearn.surface import SurfaceImage
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import voxlens
from samples import AFFINE, SHAPE, run_jobs
from voxlens.files.storage import load_table
from workflow.test_regions import FRONT, write_group

pytestmark = pytest.mark.filterwarnings("ignore")
LABELS, RUNS = np.arange(48) % 4, np.arange(48) // 12


@pytest.mark.parametrize(
    ("target", "options"), [("category", {"train": {"task": "seen"}, "test": {"task": "imagined"}}), ("rating", {})]
)
def test_cross_decoding_and_numbers_equal_the_workflows(here, target, options):
    config = write_group(1) | {"rsa": {}, "contrasts": {}}
    config["decoding"] = {"a": {"dataset": "d", "target": target, "splits": ["runs"], "permutations": 19} | options}
    run_jobs(config)
    trials = pd.read_table("sub-01_trials.tsv", dtype={"stimulus": str}, keep_default_na=False)
    arguments = {"stimuli": trials["stimulus"], "trials": trials[["task"]], "permutations": 19, "name": "a"} | options
    found = voxlens.decode({"01": "sub-01_betas.nii.gz"}, trials[target], trials["run"], **arguments)
    expected = load_table("results/decoding/a/scores.tsv")
    pd.testing.assert_frame_equal(*(table.drop(columns="simulated") for table in (found.scores, expected)))
    assert found.group["measure"][0] == ("r" if target == "rating" else "balanced")


def test_whole_numbers_are_classes_unless_they_are_said_to_be_amounts(rng):
    values = rng.normal(size=(48, 5)) + LABELS[:, None]
    measures = [
        voxlens.decode(values, labels, RUNS, permutations=0, **options).group["measure"][0]
        for labels, options in [(LABELS, {}), (LABELS, {"predict": "numbers"}), (pd.Series(LABELS, name="rating"), {})]
    ]
    assert measures == ["balanced", "r", "r"]


def test_rdms_as_brain_data_give_scipys_correlations(rng):
    model = pdist(rng.normal(size=(10, 4)))
    rdms = {who: {"V1": rng.random(45), "IT": squareform(model + rng.random(45))} for who in ("a", "b", "c")}
    found = voxlens.compare_models(rdms=rdms, models={"m": model}, draws=50)
    expected = np.mean([np.corrcoef(squareform(theirs["IT"]), model)[0, 1] for theirs in rdms.values()])
    assert found.similarity_group.set_index("region").loc["IT", ["n", "mean"]].tolist() == pytest.approx(
        [3, expected], abs=1e-5
    )
    with pytest.raises(voxlens.InputError, match="neither a symmetric square"):
        voxlens.compare_models(rdms={"V1": rng.random((10, 10))}, models={"m": model})


def test_nilearns_maskers_give_the_mask_and_the_regions(rng):
    image = nib.Nifti1Image(
        rng.normal(size=(*SHAPE, 48)) + FRONT[..., None] * rng.normal(size=(*SHAPE, 4))[..., LABELS], AFFINE
    )
    masker = NiftiMasker(nib.Nifti1Image(np.uint8(FRONT), AFFINE)).fit()
    plain = voxlens.decode(image, LABELS, RUNS, mask=FRONT, permutations=0)
    for responses in (image, masker.transform(image)):
        assert voxlens.decode(responses, LABELS, RUNS, mask=masker, permutations=0).scores.equals(plain.scores)
    with pytest.raises(voxlens.InputError, match="smoothing_fwhm"):
        voxlens.decode(image, LABELS, RUNS, mask=NiftiMasker(masker.mask_img_, smoothing_fwhm=4))
    atlas = NiftiLabelsMasker(nib.Nifti1Image(np.where(FRONT, 7, 3).astype(np.int16), AFFINE), labels=["back", "front"])
    scores = voxlens.decode(image, LABELS, RUNS, regions=atlas, permutations=0).scores.set_index("region")["balanced"]
    assert scores["front"] == plain.scores["balanced"][0] > 0.9 > scores["back"]


def test_a_surface_image_comes_back_as_one(rng):
    mesh = datasets.load_fsaverage()["pial"]
    near = np.linalg.norm(mesh.parts["left"].coordinates - [-42, -20, 50], axis=1)
    parts = {side: rng.normal(size=(10242, 48)) for side in ("left", "right")}
    parts["left"][near < 10] += 2 * rng.normal(size=((near < 10).sum(), 4))[:, LABELS]
    masker = SurfaceMasker(SurfaceImage(mesh, {"left": near < 30, "right": np.zeros(10242, bool)})).fit()
    found = voxlens.decode(SurfaceImage(mesh, parts), LABELS, RUNS, mask=masker, searchlight=True, permutations=0)
    accuracy = found.maps["auto_runs_accuracy"].data.parts["left"]
    assert_allclose(np.isfinite(accuracy), near < 30)
    assert accuracy[near < 8].mean() > 0.9
    assert accuracy[(near > 22) & (near < 30)].mean() < 0.35
    assert found.plot(Figure().subplots()).images


def test_arrays_of_several_subjects_share_a_space_only_if_it_is_named(rng):
    people = {who: rng.normal(size=(48, 6)) for who in ("a", "b")}
    with pytest.raises(voxlens.InputError, match="Declare the dataset's `space`"):
        voxlens.decode(people, LABELS, RUNS, split="subjects")
    found = voxlens.decode(people, LABELS, RUNS, split="subjects", space="parcels", permutations=0)
    assert list(found.scores["subject"]) == ["a", "b", "all"]
    with pytest.raises(voxlens.InputError, match="The dictionary of run lacks a subject"):
        voxlens.decode(people, LABELS, {"a": RUNS})
    with pytest.raises(voxlens.InputError, match=r"Subject b: .* 47 values for label"):
        voxlens.decode(people, {"a": LABELS, "b": LABELS[1:]}, RUNS)
