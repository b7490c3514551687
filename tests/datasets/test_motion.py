"""Head motion, in simulated runs whose classes have no code of their own."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from samples import page_text, run_jobs, save_image
from voxlens.datasets.bids import BIDSReader
from voxlens.datasets.confounds import read_confounds
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.motion import PARAMETERS
from voxlens.decoding.confounds import decode_confounds
from voxlens.decoding.target import Target
from voxlens.files.storage import load_table, save_arrays
from voxlens.spaces.unplaced import Unplaced

DATASET = {"format": "bids", "root": "prep", "task": "see", "subjects": ["01"], "betas": "trial", "simulated": True}
TABLE = "prep/sub-01/func/sub-01_task-see_run-{}_desc-confounds_timeseries.tsv"


def write_subject(subject="01", nod=0.0, scans=100, spacing=8, runs=4, named_once=False):
    """The head nods up or down by `nod` mm after each face, and the signal follows the square of its speed."""
    rng = np.random.default_rng(int(subject))
    gains, onsets, faces = rng.normal(size=27), np.arange(4, 2 * scans - 12, spacing), []
    for run in range(1, runs + 1):
        is_face = rng.permutation(len(onsets)) % 2 == 0
        motion = rng.normal(0, 0.01, (scans, 6)).cumsum(axis=0) * [1, 1, 1, 0.02, 0.02, 0.02]
        motion[onsets[is_face] // 2 + 2, 2] += nod * rng.choice([-1, 1], is_face.sum())
        change = np.outer(np.diff(motion[:, 2], prepend=motion[0, 2]) ** 2, 10 * gains) + rng.normal(size=(scans, 27))
        stem = f"prep/sub-{subject}/func/sub-{subject}_task-see_run-{run}"
        save_image(f"{stem}_desc-preproc_bold.nii.gz", (1000 + 10 * change).T.reshape(3, 3, 3, scans))
        names = np.where(is_face, "face", "house")
        faces += [(f"{run}-{onset}", name) for onset, name in zip(onsets, names)]
        shown = [name for name, _ in faces[-len(onsets) :]] if named_once else names
        events = pd.DataFrame({"onset": onsets, "duration": 1, "trial_type": shown})
        events.to_csv(f"{stem}_events.tsv", sep="\t", index=False)
        pd.DataFrame(motion, columns=PARAMETERS).to_csv(f"{stem}_desc-confounds_timeseries.tsv", sep="\t", index=False)
    Path("prep/task-see_bold.json").write_text(json.dumps({"RepetitionTime": 2}))
    pd.DataFrame(faces, columns=["stimulus", "category"]).to_csv("labels.csv", index=False)


def read(**options):
    return BIDSReader.of(DATASET | options).read()


def test_a_nod_decodes_under_six_parameters_and_not_by_default_and_the_report_tells(here):
    write_subject(nod=0.6)
    datasets = {"auto": DATASET, "six": DATASET | {"confounds": PARAMETERS}}
    decoding = {name: {"dataset": name, "decoders": ["ridge"], "permutations": 0} for name in datasets}
    run_jobs({"datasets": datasets, "decoding": decoding})
    auto, six = (load_table(f"results/decoding/{name}/scores.tsv")["balanced"].item() for name in datasets)
    assert six > 0.85
    assert auto < 0.62
    first_screen = page_text(part="header")
    assert first_screen.count("Head motion and the other confounds alone decode category") == 2
    assert "In auto, head motion differed between conditions in subject 01" in first_screen
    assert "In six, head motion differed" not in first_screen
    for words in ("of the one before (for “auto”)", "Power JD", "As a control"):
        assert words in page_text()


def test_a_still_subject_keeps_six_parameters_and_raises_no_warning(here):
    write_subject()
    assert_allclose(read().responses, read(confounds=PARAMETERS).responses)
    run_jobs({"datasets": {"d": DATASET}, "decoding": {"a": {"dataset": "d", "decoders": ["ridge"]}}})
    assert "motion" not in page_text(part="header")
    assert "The confounds alone did not significantly decode category" in page_text()
    assert "Head motion in each run" in page_text()


@pytest.mark.parametrize("betas", ["condition", "trial", "lss"])
def test_a_nodding_subject_gets_the_betas_of_26_regressors(here, betas):
    write_subject(nod=0.6)
    assert_allclose(
        read(betas=betas).responses, read(betas=betas, confounds=["motion", "spin_history"]).responses, atol=1e-4
    )


def test_motion_may_follow_a_label_of_stimuli_that_are_shown_once(here):
    write_subject(nod=0.6, named_once=True)
    assert all(run.has_expansion for run in read(labels="labels.csv").motion)


def test_runs_too_short_for_26_regressors_keep_six_and_are_named(here):
    write_subject(nod=0.6, scans=36, spacing=4, runs=8)
    assert_allclose(read().responses, read(confounds=PARAMETERS).responses)
    run_jobs({"datasets": {"d": DATASET}})
    assert "8 runs had too few scans" in page_text(part="header")


def test_displacement_is_worked_out_and_a_run_that_moved_much_is_on_the_first_screen(here):
    write_subject()
    motion = np.zeros((100, 6))
    motion[50:] = [3, 0, -0.5, 0.01, 0, 0]  # One step, of 3.5 mm and a turn worth 0.5 mm.
    pd.DataFrame(motion, columns=PARAMETERS).to_csv(TABLE.format(2), sep="\t", index=False)
    run = read(confounds=[]).motion[1]
    assert_allclose([run.mean, run.largest, run.moved], [4 / 99, 4, 1 / 99])
    run_jobs({"datasets": {"d": DATASET}})
    assert "1 of 4 runs, which stayed in: run 2 of subject 01 (mean 0.04 mm, largest 4.0 mm, 1% of" in page_text(
        part="header"
    )


def test_terms_worked_out_from_six_parameters_are_fmripreps(real, tmp_path):
    path = next((real / "fmriprep/23.2.0").rglob("*run-1_desc-confounds_timeseries.tsv"))
    six = pd.read_table(path)[PARAMETERS]
    six.to_csv(tmp_path / "six.tsv", sep="\t", index=False)
    ours, theirs = (read_confounds(each, len(six), ["motion"]) for each in (tmp_path / "six.tsv", path))
    assert_allclose(ours.values, theirs.values, atol=1e-6)
    assert_allclose(ours.displacement, theirs.displacement, atol=1e-4)


def test_confounds_follow_their_trials_and_an_older_dataset_loads_without_them(here):
    write_subject()
    (dataset := read()).save("new.npz")
    faces = Dataset.load("new.npz").only({"stimulus": ["face"]})
    assert_allclose(faces.confounds, dataset.confounds[dataset.trials["stimulus"] == "face"], rtol=1e-5)
    assert faces.motion == dataset.motion
    facts = {"trials": dataset.trials.to_dict("list"), "simulated": True, "dropped": 0}
    save_arrays("old.npz", facts, responses=dataset.responses, **dataset.space.arrays())
    (row,) = decode_confounds({"01": Dataset.load("old.npz")}, Target(predict="classes"), 0).itertuples()
    assert row.withheld == "no confound was measured in all runs"


@pytest.mark.parametrize("predict", ["classes", "numbers"])
def test_confounds_that_follow_the_labels_in_one_subject_are_found_there(rng, predict):
    labels = np.concatenate([rng.permutation(12) % 3 for _ in range(5)])
    trials = pd.DataFrame({"run": np.repeat(range(5), 12), "stimulus": labels, "category": labels}).astype(str)

    def subject(gain, runs=5):
        confounds, kept = pd.DataFrame(rng.normal(size=(60, 4)) + gain * labels[:, None]), slice(12 * runs)
        return Dataset(np.ones((60, 1))[kept], trials[kept], Unplaced.of(1), confounds=confounds[kept])

    datasets = {"nods": subject(2), "still": subject(0), "one run": subject(2, runs=1)}
    p = decode_confounds(datasets, Target(predict=predict), 0).set_index("subject")["p"]
    assert max(p["group"], p["nods"]) <= 0.05 < p["still"]
    assert np.isnan(p["one run"])
