"""BOLD runs with the faults that real ones have, and planted betas to recover."""

import json
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import compute_regressor
from nilearn.interfaces.fmriprep import load_confounds, load_confounds_strategy
from numpy.testing import assert_allclose

from samples import run_jobs, save_image
from voxlens.datasets.confounds import STRATEGIES, read_confounds
from voxlens.datasets.design_matrix import event_responses
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.study.study import Study

SCANS, NAMES = 100, list("abcdefgh")
TRUTH = np.random.default_rng(1).normal(2, 1, (8, 27))


def stem(run, entities=""):
    return f"prep/sub-01/func/sub-01_task-see{entities}_run-{run}"


def write_run(run, entities="", events=None, change=None, confounds=None, start=0, sidecar=None, seed=None):
    """Eight events of 1 s. `events` edits the table alone, and `change` the (scans, voxels) BOLD."""
    rng, times = np.random.default_rng(run if seed is None else seed), start + 2.0 * np.arange(SCANS)
    table = pd.DataFrame({"onset": 2.0 + 20 * rng.permutation(8), "duration": 1.0, "trial_type": NAMES})
    signals = np.hstack([compute_regressor([[onset], [1], [1]], "glover", times)[0] for onset in table["onset"]])
    bold = 10 * (100 + signals @ TRUTH + rng.normal(0, 0.02, (SCANS, 27)))
    name = stem(run, entities)
    save_image(f"{name}_desc-preproc_bold.nii.gz", (change(bold) if change else bold).T.reshape(3, 3, 3, SCANS))
    Path(f"{name}_desc-preproc_bold.json").write_text(json.dumps({"RepetitionTime": 2} | (sidecar or {})))
    (events(table) if events else table).to_csv(f"{name}_events.tsv", sep="\t", na_rep="n/a", index=False)
    columns = {"trans_x": rng.normal(size=SCANS)} | (confounds or {})
    pd.DataFrame(columns).to_csv(f"{name}_desc-confounds_timeseries.tsv", sep="\t", na_rep="n/a", index=False)


def study(**options):
    dataset = {"format": "bids", "root": "prep", "task": "see", "subjects": ["01"], "confounds": ["trans_x"]}
    return Study({"datasets": {"d": dataset | options}})


def read(**options):
    return study(**options).config.datasets["d"].for_subject("01").read()


def assert_planted(dataset, scale=1):
    truth = TRUTH[[NAMES.index(name) for name in dataset.trials["stimulus"]]]
    assert np.sqrt(np.mean((dataset.responses / scale - truth) ** 2)) < 0.1


@pytest.mark.parametrize("hrf", ["glover", "spm"])
def test_responses_are_nilearns_and_an_impulse_is_worth_a_second(hrf):
    times, durations = np.arange(0, 90, 1.5), np.array([0.5, 4, 40])
    ours = event_responses(times, np.full(3, 7.3), durations, hrf)
    theirs = [compute_regressor([[7.3], [length], [1]], hrf, times, oversampling=600)[0] for length in durations]
    assert_allclose(ours, np.hstack(theirs), atol=0.003)
    impulse, placeholder, second = event_responses(times, np.array([7.3, 7.3, 6.8]), np.array([0, 0.001, 1]), hrf).T
    assert_allclose([impulse, placeholder], [second, second], atol=0.006)


@pytest.mark.parametrize("confounds", [[], ["trans_x"]])
def test_flagged_first_scans_are_always_modelled(here, confounds):
    flags = {f"non_steady_state_outlier0{scan}": np.arange(SCANS) == scan for scan in range(3)}
    brighter = np.append([3, 2, 1.5], np.ones(SCANS - 3))[:, None]
    write_run(1, change=lambda bold: bold * brighter, confounds={name: 1 * own for name, own in flags.items()})
    assert_planted(read(confounds=confounds))


@pytest.mark.parametrize("missing", [[np.nan] + [1] * 7, [np.nan] * 8, [0] * 8, [0, 1] * 4])
def test_impulses_unknown_durations_and_boxcars_share_a_unit(here, missing):
    impulse = (np.array(missing) == 0) | np.isnan(missing).all()
    write_run(1, events=lambda table: table.assign(duration=missing, onset=table["onset"] + 0.5 * impulse))
    assert_planted(read())


def test_an_unknown_duration_is_that_of_its_condition(here):
    def events(table):
        pairs = pd.DataFrame({"onset": [12, 52], "duration": [8, np.nan], "trial_type": "long"})
        return pd.concat([table, pairs])

    extra = compute_regressor([[12, 52], [8, 8], [1, 1]], "glover", 2.0 * np.arange(SCANS))[0]
    write_run(1, events=events, change=lambda bold: bold + 10 * extra)
    dataset = read()
    assert_allclose(dataset.responses[dataset.trials["stimulus"] == "long"], 1, atol=0.03)


@pytest.mark.parametrize("onset", [197, 198, 199.5])
def test_an_event_at_the_runs_end_is_left_out_by_name(here, onset):
    late = pd.DataFrame({"onset": [onset], "duration": 1, "trial_type": "late"})
    write_run(1, events=lambda table: pd.concat([table, late]))
    write_run(2)
    dataset = read()
    assert dataset.left_out == (f"late in run 1, at {onset:g} s",)
    assert_planted(dataset)
    assert "late in run 1" in study().check()[0]


def test_a_rapid_design_keeps_all_its_trials(here):
    rapid = pd.DataFrame({"onset": 4 + 3.0 * np.arange(55), "duration": 0.5, "trial_type": np.resize(NAMES, 55)})
    write_run(1, events=lambda _: rapid)
    assert len(read(betas="trial").trials) == 55


@pytest.mark.parametrize(
    ("change", "scale", "unit"),
    [
        (lambda bold: bold - bold.mean(axis=0), 10, "the data's own units"),
        (lambda bold: bold / 1e5, 1, "percent signal change"),
    ],
)
def test_only_data_with_a_baseline_become_percent_change(here, change, scale, unit):
    write_run(1, change=change)
    dataset = read()
    assert dataset.unit == unit
    assert_planted(dataset, scale)


def test_runs_with_and_without_a_baseline_are_refused(here):
    write_run(1)
    write_run(2, change=lambda bold: bold - bold.mean(axis=0))
    with pytest.raises(InputError, match="differ in unit"):
        read()


@pytest.fixture
def fmriprep(here, rng):
    """A confounds table with the columns and sidecar that fMRIPrep writes."""
    names = [*STRATEGIES["scrubbing"][1:-1], "global_signal", "cosine00", "cosine01"]
    components = {f"a_comp_cor_{n:02}": {"Mask": "combined" if n < 7 else "CSF", "Retained": True} for n in range(12)}
    columns = {name: rng.normal(size=SCANS) for name in (*names, *components)}
    moved = np.isin(np.arange(SCANS), [3, 40, 44, 60, 66, 97])
    columns |= {"framewise_displacement": np.append(np.nan, 0.1 + moved[1:]), "std_dvars": 1 + (np.arange(SCANS) == 80)}
    write_run(1, confounds=columns)
    Path(f"{stem(1)}_desc-confounds_timeseries.json").write_text(json.dumps(components))
    return Path(f"{stem(1)}_desc-confounds_timeseries.tsv")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["motion", "wm_csf", "global_signal", "high_pass", "compcor", "simple", "scrubbing"])
def test_strategies_choose_what_nilearn_does(fmriprep, name):
    image = f"{stem(1)}_desc-preproc_bold.nii.gz"
    if name in ("simple", "scrubbing"):
        theirs, kept = load_confounds_strategy(image, name, demean=False)
    else:
        theirs, kept = load_confounds(image, [name, *["high_pass"] * (name == "compcor")], demean=False)
    chosen = read_confounds(fmriprep, SCANS, [name.upper()])
    ours, count = np.hstack([chosen.cosines, chosen.values]), theirs.shape[1]
    assert_allclose(np.sort(ours[:, :count]), np.sort(theirs))
    assert list(np.flatnonzero(~ours[:, count:].any(axis=1))) == list(range(SCANS) if kept is None else kept)


def test_patterns_keep_their_ranges_and_must_match_somewhere(fmriprep):
    for pattern in ("a_comp_cor_0[0-5]*", "A-Comp-Cor-0[0-5]"):
        assert read_confounds(fmriprep, SCANS, [pattern]).values.shape == (SCANS, 6)
    write_run(2)
    study(confounds=["a_comp_cor_0?", "motion_outlier*", "non_steady_state*"]).check()
    with pytest.raises(InputError, match=r"'acompcor\*' matches no column in any run"):
        study(confounds=["acompcor*"]).check()
    with pytest.raises(InputError, match="no column 'motion_outliers'"):
        study(confounds=["motion_outliers"]).check()
    with pytest.raises(InputError, match="no subject has run-22"):
        study(entities={"run": [1, 22]}).check()


def test_too_many_confounds_are_blamed_on_the_confounds(here, rng):
    write_run(1, confounds={f"c{number}": rng.normal(size=SCANS) for number in range(95)})
    with pytest.raises(InputError, match="95 confounds for 100 scans"):
        study(confounds=["c*"]).check()


def test_events_at_one_moment_are_blamed_on_the_events(here):
    write_run(1, events=lambda table: pd.concat([table, table[:1].assign(trial_type="twin")]))
    with pytest.raises(InputError, match=r"events\.tsv has events that the 100 scans cannot tell apart"):
        study().check()


@pytest.mark.parametrize("key", ["rec", "echo", "cohort", "part"])
def test_two_versions_of_a_scan_need_a_choice(here, key):
    for run in (1, 2, 3):
        write_run(run, f"_{key}-1")
    assert set(read().trials["run"]) == {"1", "2", "3"}
    write_run(1, f"_{key}-2")
    with pytest.raises(InputError, match=f"{key} 1, 2. Choose one with `entities"):
        read()
    assert set(read(entities={key: 1, "run": ["01", 3]}).trials["run"]) == {"1", "3"}


def test_combined_echoes_are_preferred_and_acquisitions_are_runs(here):
    write_run(1, "_acq-fast")
    write_run(1, "_acq-fast_echo-1")
    write_run(1, "_acq-slow", seed=5)
    assert set(read().trials["run"]) == {"acq-fast", "acq-slow"}
    assert set(read(entities={"acq": "slow"}).trials["run"]) == {"1"}


@pytest.mark.parametrize("version", ["copy", "other events", "normalised"])
def test_a_copied_scan_is_refused(here, rng, version):
    write_run(1)
    write_run(2)
    write_run(3, seed=1 if version != "other events" else 3)
    if version == "other events":
        shutil.copy(f"{stem(1)}_desc-preproc_bold.nii.gz", f"{stem(3)}_desc-preproc_bold.nii.gz")
    elif version == "normalised":
        values = nib.load(path := f"{stem(3)}_desc-preproc_bold.nii.gz").get_fdata()
        save_image(path, (values + rng.normal(0, 0.1, values.shape)) * rng.uniform(0.5, 2, (3, 3, 3, 1)))
    with pytest.raises(InputError, match=r"run-1_desc.* and .*run-3_desc.* share their noise"):
        read()


def test_the_slice_timing_reference_can_be_stated_or_follows_an_old_fmriprep(here):
    write_run(1, start=1, sidecar={"SliceTiming": [0, 0.7, 1.4]})
    assert_planted(read(slice_time_ref=0.5))
    with pytest.raises(AssertionError):
        assert_planted(read())
    pipeline = {"PipelineDescription": {"Name": "fMRIPrep", "Version": "20.1.1"}}
    Path("prep/dataset_description.json").write_text(json.dumps(pipeline))
    assert_planted(read())


def test_unused_columns_and_conditions_stop_nothing(here):
    extra = pd.DataFrame({"onset": [12, 32], "duration": 1, "trial_type": ["feedback", "Feedback"]})
    write_run(1, events=lambda table: pd.concat([table, extra]).assign(feedback="x", Feedback=["y", "Y"] * 5))
    assert list(read(ignore=["feedback"]).trials["stimulus"].sort_values()) == NAMES
    config = {"models": {"m": {"kind": "category", "groups": {"x": NAMES[:4], "y": NAMES[4:]}}}}
    config |= {"rsa": {"a": {"dataset": "d", "models": ["m"], "exclude": ["feedback"]}}}
    dataset = {"format": "bids", "root": "prep", "task": "see", "subjects": ["01"], "confounds": []}
    Study(config | {"datasets": {"d": dataset}}).check()


@pytest.mark.parametrize(("high_pass", "cosines"), [(1 / 128, 3), (0, 3), (1 / 50, 8)])
def test_data_are_high_passed_once(here, high_pass, cosines):
    """fMRIPrep's cosines start after the flagged scans. A higher cut-off than theirs takes ours in their place."""
    theirs = np.cos(np.pi * np.outer(np.arange(SCANS - 2) + 0.5, [1, 2, 3]) / (SCANS - 2))
    columns = {f"cosine0{number}": np.append([0, 0], each) for number, each in enumerate(theirs.T)}
    columns |= {f"non_steady_state_outlier0{scan}": 1 * (np.arange(SCANS) == scan) for scan in range(2)}
    write_run(1, confounds=columns)
    reader = study(confounds=["high_pass"], high_pass=high_pass).config.datasets["d"].for_subject("01")
    model, _ = reader._model(reader._runs()[0], 2.0 * np.arange(SCANS))
    assert model.nuisance.shape[1] == 1 + 2 + cosines


def test_runs_need_no_table_of_confounds_if_none_is_asked_for(here):
    write_run(1)
    Path(f"{stem(1)}_desc-confounds_timeseries.tsv").unlink()
    assert_planted(read(confounds=[]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prep/dataset_description.json", '{"GeneratedBy": [{"Name": "fMRIPrep", "Version": "24.1.1"}]}'),
        (f"{stem(1)}_from-boldref_to-T1w_mode-image_desc-coreg_xfm.txt", ""),
    ],
)
def test_fmripreps_runs_without_a_space_are_not_pooled(here, name, content):
    for run in (1, 2):
        write_run(run)
        write_run(run, "_space-T1w")
    Path(name).write_text(content)
    with pytest.raises(InputError, match=r"aligned within its own run only.*`space: T1w`"):
        read(space="none")
    assert_planted(read(space="none", entities={"run": [1]}))
    assert_planted(read(space="T1w"))


def test_another_pipelines_runs_are_refused_where_the_head_lies_elsewhere(real, here):
    """Haxby's runs were aligned, and pass without their `space-`."""
    shutil.copytree(real / "haxby2001/bids", "prep", copy_function=shutil.copyfile)
    for path in Path("prep").rglob("*_space-T1w_*"):
        path.rename(path.with_name(path.name.replace("_space-T1w", "")))
    study(task="objects").check()
    image = nib.load(path := next(Path("prep").rglob("*run-07*bold.nii.gz")))
    save_image(path, np.roll(image.get_fdata(), 1, axis=1), image.affine)
    with pytest.raises(InputError, match=r"The head lies elsewhere in .*run-07"):
        study(task="objects").check()


def test_several_tasks_are_runs_of_one_dataset_and_decode_each_other(here):
    for task, seed in (("imagine", 10), ("see", 20)):
        for run in (1, 2):
            write_run(run, seed=seed + run)
        for path in Path("prep/sub-01/func").glob("*task-see*"):
            path.rename(path.with_name(path.name.replace("task-see", f"task-{task}")))
    assert set(read(task=["see", "imagine"]).trials["run"]) == {
        f"task-{t}_run-{r}" for t in ("see", "imagine") for r in "12"
    }
    dataset = {"format": "bids", "root": "prep", "task": ["see", "imagine"], "subjects": "all", "confounds": []}
    crossed = {"dataset": "d", "train": {"task": "see"}, "test": {"task": "imagine"}, "permutations": 19}
    run_jobs({"datasets": {"d": dataset}, "decoding": {"a": crossed}})
    assert load_table("results/decoding/a/scores.tsv")[["top1", "p"]].to_numpy().tolist() == [[1, 0.05]] * 2
