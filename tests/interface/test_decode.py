import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nilearn import image, masking, plotting
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import voxlens
from samples import AFFINE, SHAPE, run_jobs, write_study
from voxlens.files.storage import load_table

LABELS, RUNS = np.array([10, 2, 33])[np.arange(48) % 3], np.arange(48) // 12


@pytest.fixture
def responses(rng):
    return (rng.normal(size=(48, 20)) + 0.5 * rng.normal(size=(34, 20))[LABELS]).astype(np.float32)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scaled", [False, True])
def test_linearsvc_on_haxbys_images_equals_cross_val_score(haxby, scaled):
    betas, mask, trials = haxby
    peer = make_pipeline(StandardScaler(), LinearSVC(random_state=0)) if scaled else LinearSVC(random_state=0)
    found = voxlens.decode(
        betas, trials["category"], trials["run"], mask=mask, decoder=peer, split=LeaveOneGroupOut(), permutations=0
    )
    values = masking.apply_mask(betas, mask)
    expected = cross_val_score(peer, values, trials["category"], groups=trials["run"], cv=LeaveOneGroupOut())
    assert list(found.folds["accuracy"]) == list(expected)
    assert found.scores["top1"][0] == pytest.approx(expected.mean())


def test_the_default_on_haxby_has_the_workflows_score_and_maps_that_nilearn_plots(haxby):
    betas, mask, trials = haxby
    found = voxlens.decode(betas, trials["category"], trials["run"], mask=mask, permutations=19)
    assert found.scores.loc[0, ["balanced", "p", "test"]].tolist() == [pytest.approx(64 / 96), 0.05, "refit"]
    assert np.trace(found.confusion) == 64
    house = found.patterns["house"]
    assert (house.shape, np.isfinite(house.get_fdata()).sum()) == (mask.shape, 530)
    assert_allclose(house.affine, betas.affine)
    with pytest.warns(UserWarning, match="Non-finite"):
        assert plotting.plot_stat_map(house, bg_img=mask, display_mode="z", cut_coords=[0], figure=Figure()).axes


@pytest.mark.parametrize(
    ("peer", "splitter"),
    [
        (RidgeClassifier(class_weight={10: 5, 2: 1, 33: 1}), KFold(3, shuffle=True, random_state=0)),
        (SVC(decision_function_shape="ovo"), StratifiedKFold(4)),
        (KNeighborsClassifier(2), GroupKFold(2)),
        (NearestCentroid(), 3),
        (voxlens.LDA(voxels=5), [(np.arange(30), np.arange(36, 48))]),
    ],
    ids=["weights by label", "votes", "ties", "a count", "ours with listed folds"],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_any_classifier_and_splitter_score_as_in_scikit_learn(responses, peer, splitter):
    found = voxlens.decode(responses, LABELS, RUNS, decoder=peer, split=splitter, permutations=4)
    assert_allclose(found.folds["accuracy"], cross_val_score(peer, responses, LABELS, groups=RUNS, cv=splitter))
    assert len(found.null) == 4
    assert list(found.predictions["true"]) == list(LABELS[found.predictions["trial"] - 1].astype(str))


@pytest.mark.parametrize("case", ["stratified", "held-out stimuli"])
def test_the_null_of_a_foreign_splitter_is_that_of_its_accuracies(rng, case):
    """Permuted freely within runs, the first null would lie below chance, and the second would be too narrow."""
    stimuli, accuracies, nulls = np.arange(24) % 8, [], []
    for seed in range(40):
        if case == "stratified":
            noise, split = rng.normal(size=(24, 30)), {"split": StratifiedKFold(2)}
        else:
            noise = 5 * rng.normal(size=(8, 30))[stimuli] + rng.normal(size=(24, 30))
            split = {"split": GroupKFold(2), "groups": stimuli // 4, "stimuli": stimuli}
        runs = np.arange(24) // (24 if case == "stratified" else 8)
        found = voxlens.decode(noise, stimuli % 2, runs, decoder=voxlens.LDA(), permutations=8, seed=seed, **split)
        accuracies.append(found.scores["balanced"][0])
        nulls += list(found.null)
    assert np.mean(nulls) == pytest.approx(0.5, abs=0.03)
    assert np.std(nulls) == pytest.approx(np.std(accuracies), rel=0.3)


def test_leaving_out_single_trials_still_has_permutations(responses):
    found = voxlens.decode(responses, LABELS, RUNS, decoder=NearestCentroid(), split=LeaveOneOut(), permutations=9)
    assert found.scores["p"][0] == 0.1


def test_every_form_of_the_responses_gives_the_workflows_predictions(here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}}
    mask = np.indices(SHAPE)[0] < 4
    nib.save(nib.Nifti1Image(np.uint8(mask), AFFINE), "mask.nii")
    config["datasets"]["main"]["mask"] = "mask.nii"
    config["decoding"]["category"] |= {"target": "stimulus", "permutations": 0}
    run_jobs(config)
    expected = load_table("results/decoding/category/predictions.tsv")[["trial", "predicted", "rank"]]
    trials, betas = load_table("the data/sub-01_trials.tsv"), nib.load(path := "the data/sub-01_betas.nii.gz")
    volumes = np.moveaxis(betas.get_fdata(), 3, 0)
    forms = [(path, "mask.nii"), (betas, mask), (list(image.iter_img(betas)), nib.load("mask.nii"))]
    for given, where in [*forms, (volumes, mask), (volumes[:, mask], "mask.nii"), (volumes[:, mask], None)]:
        found = voxlens.decode(given, trials["stimulus"], trials["run"], mask=where, decoder="lda", permutations=0)
        pd.testing.assert_frame_equal(found.predictions[expected.columns], expected, check_dtype=False)


def test_interleaved_subjects_and_missing_labels_keep_their_rows(responses):
    labels, subjects = np.where(np.arange(48) % 7 == 0, np.nan, LABELS), np.arange(48) // 3 % 2
    found = voxlens.decode(responses, labels, RUNS, subjects=subjects, split="subjects", permutations=0)
    rows = found.predictions["trial"] - 1
    assert sorted(rows) == list(np.flatnonzero(np.isfinite(labels)))
    assert list(found.predictions["true"].astype(int)) == list(labels[rows])
    assert list(found.predictions["subject"].astype(int)) == list(subjects[rows])
    assert list(found.scores["subject"]) == ["0", "1", "all"]


@pytest.mark.parametrize("decoder", ["logistic", LinearSVC()], ids=["ours", "foreign"])
def test_patterns_peak_at_each_classs_own_column(rng, decoder):
    values = rng.normal(size=(48, 12))
    values[:, 0], values[np.arange(48), 1 + np.arange(48) % 3] = 7, 5
    patterns = voxlens.decode(values, LABELS, RUNS, decoder=decoder, permutations=0).patterns
    assert {label: np.nanargmax(pattern) for label, pattern in patterns.items()} == {10: 1, 2: 2, 33: 3}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": LABELS[:-1]}, "48 trials, but there are 47 values for label"),
        ({"mask": np.ones((3, 3, 3))}, "20 columns"),
        ({"decoder": "svn"}, "Did you mean 'svm'"),
        ({"decoder": StandardScaler()}, "instance of a scikit-learn classifier"),
        ({"split": "run"}, "Did you mean 'runs'"),
        ({"split": [(np.arange(40), np.arange(36, 48))]}, "a test trial in training"),
        ({"split": "subjects"}, "needs two subjects or more"),
        ({"runs": np.zeros(48)}, "only one"),
    ],
)
def test_bad_arguments_name_the_cause(responses, changes, cause):
    with pytest.raises(voxlens.InputError, match=cause):
        voxlens.decode(**{"responses": responses, "labels": LABELS, "runs": RUNS} | changes)
