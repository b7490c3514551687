import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import FirstLevelModel, compute_regressor
from nilearn.masking import apply_mask
from numpy.testing import assert_allclose

from samples import save_image
from voxlens.errors import InputError
from voxlens.study.study import Study

EVENTS = "onset\tduration\ttrial_type\trt\n10\t4\tface\tn/a\n50\t4\t007\t0.5\n90\t4\tface\t0.7\n120\tn/a\tn/a\tn/a\n"
AMPLITUDES = np.array([[1.0, 2.0, 3.0, 0.5], [4.0, 0.0, -1.0, 2.0]])  # Of face and 007, in four voxels.


def study(**options):
    dataset = {"format": "bids", "root": "prep", "task": "see", "subjects": ["01"], "raw": "raw", "high_pass": 0}
    return Study({"datasets": {"d": dataset | options}})


def reader(**options):
    return study(**options).config.datasets["d"].for_subject("01")


@pytest.fixture
def folder(here, rng):
    """Two sessions in two spaces, slice-time corrected, with the events in the raw folder."""
    times = 0.9 + 2 * np.arange(80)
    signals = [compute_regressor([on, [4] * len(on), [1] * len(on)], "glover", times)[0] for on in ([10, 90], [50])]
    for session in "ab":
        stem, motion = f"sub-01/ses-{session}/func/sub-01_ses-{session}_task-see", rng.normal(size=80)
        bold = 10 * (
            100 + np.hstack(signals) @ AMPLITUDES + (motion - motion.mean())[:, None] + rng.normal(0, 1e-3, (80, 4))
        )
        for space in ("T1w", "MNI"):
            save_image(f"prep/{stem}_run-1_space-{space}_desc-preproc_bold.nii.gz", bold.T.reshape(2, 2, 1, 80))
            Path(f"prep/{stem}_run-1_space-{space}_desc-preproc_bold.json").write_text(json.dumps({"StartTime": 0.9}))
        confounds = pd.DataFrame({"trans_x": motion, "trans_x_derivative1": [np.nan, *rng.normal(size=79)]})
        confounds.to_csv(f"prep/{stem}_run-1_desc-confounds_timeseries.tsv", sep="\t", na_rep="n/a", index=False)
        Path(f"raw/{stem}").parent.mkdir(parents=True)
        Path(f"raw/{stem}_run-01_events.tsv").write_text(EVENTS)
    Path("raw/task-see_bold.json").write_text(json.dumps({"RepetitionTime": 2}))


def test_planted_amplitudes_come_back_across_sessions(folder):
    dataset = reader(space="MNI", confounds=["trans_*"]).read()
    rows = dataset.trials[["run", "stimulus"]].to_numpy().tolist()
    assert rows == [["ses-a", "face"], ["ses-a", "007"], ["ses-b", "face"], ["ses-b", "007"]]
    assert list(dataset.trials["onset"]) == ["50"] * 4  # The mean of 10 and 90, and 50.
    assert_allclose(dataset.responses, np.tile(AMPLITUDES, (2, 1)), atol=0.02)


def test_one_beta_per_trial_keeps_the_events_labels(folder):
    dataset = reader(space="MNI", confounds=["trans_x"], betas="trial", sessions=["b"], ignore=["007"]).read()
    assert list(dataset.trials["rt"]) == ["n/a", "0.7"]
    assert_allclose(dataset.responses, AMPLITUDES[[0, 0]], atol=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "space MNI, T1w. Choose one"),
        ({"space": "MNI", "raw": None}, "name it as `raw`"),
        ({"space": "MNI", "task": "sea"}, "no task-sea, only see"),
        ({"space": "MNI", "confounds": ["transx"]}, "Did you mean 'trans_x'"),
    ],
)
def test_ambiguous_folders_name_the_cause(folder, options, cause):
    with pytest.raises(InputError, match=cause):
        reader(**options).outline()


def test_ignored_conditions_match_in_any_case_and_must_exist(folder):
    assert set(reader(space="MNI", confounds=[], ignore=["FACE"]).outline().trials["stimulus"]) == {"007"}
    with pytest.raises(InputError, match="Did you mean 'face'"):
        study(space="MNI", confounds=[], ignore=["faces"]).check()


def test_onsets_in_milliseconds_are_refused(folder):
    next(Path("raw").glob("**/*events.tsv")).write_text(EVENTS.replace("\n90", "\n90000"))
    with pytest.raises(InputError, match="onsets in seconds"):
        reader(space="MNI", confounds=[]).outline()


@pytest.mark.filterwarnings("ignore")
def test_haxby_betas_match_a_direct_nilearn_fit(real):
    root = real / "haxby2001/bids"
    dataset = reader(root=str(root), raw=None, task="objects", high_pass=1 / 128).read()
    for run in ("01", "12"):
        stem = f"{root}/sub-01/func/sub-01_task-objects_run-{run}"
        mask = f"{stem}_space-T1w_desc-brain_mask.nii.gz"
        model = FirstLevelModel(t_r=2.5, high_pass=1 / 128, mask_img=mask)
        model.fit(
            f"{stem}_space-T1w_desc-preproc_bold.nii.gz", f"{stem}_events.tsv", f"{stem}_desc-confounds_timeseries.tsv"
        )
        own = dataset.trials[dataset.trials["run"] == str(int(run))]
        direct = [apply_mask(model.compute_contrast(name, output_type="effect_size"), mask) for name in own["stimulus"]]
        assert np.corrcoef(np.ravel(direct), dataset.responses[own.index].ravel())[0, 1] > 0.9999
