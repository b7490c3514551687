from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from samples import AFFINE, SHAPE, save_image, write_subject
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.nifti import NiftiReader
from voxlens.datasets.quality import summarise
from voxlens.datasets.scans import read_scans
from voxlens.datasets.trials import tidy_trials, with_labels
from voxlens.decoding.sample import Sample
from voxlens.errors import InputError
from voxlens.files.afni import coefficients
from voxlens.spaces.nifti import image_files, read_volume
from voxlens.spaces.overlap import coverage
from voxlens.spaces.unplaced import Unplaced

FILES = {"subjects": ["01"], "betas": "sub-01_betas.nii.gz", "trials": "sub-01_trials.tsv"}
MASK = np.zeros(SHAPE, bool)
MASK[:4, 1:, 2:] = True
FLIP = np.array([[-1, 0, 0, SHAPE[0] - 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
FINER = nib.affines.from_matvec(np.eye(3) / 3, [-1 / 3] * 3)


def read(files, unused=()):
    return NiftiReader.of(files).read(unused)


def outline(files):
    return NiftiReader.of(files).outline()


@pytest.fixture
def subject(here):
    return write_subject(here, "01")


def test_a_dataset_keeps_its_values_and_names_through_storage(subject):
    read(FILES).save("stored.npz")
    dataset = Dataset.load("stored.npz")
    assert_allclose(dataset.responses, subject[0].reshape(-1, 24).T, rtol=1e-6)
    assert dataset.trials.to_dict("list") == subject[1].astype(str).to_dict("list")
    assert_allclose(dataset.space.grid.affine, AFFINE)


@pytest.mark.parametrize(
    ("values", "affine"),
    [
        (MASK * np.uint8(255), AFFINE),
        (np.where(MASK, 1, np.nan), AFFINE),
        (np.where(MASK, 0.9, 0.1), AFFINE),
        (MASK[..., None] * 1.0, AFFINE),
        (MASK[::-1] * 1.0, AFFINE @ FLIP),
        (MASK.transpose(2, 1, 0) * 1.0, AFFINE[:, [2, 1, 0, 3]]),
        (np.kron(MASK, np.ones((3, 3, 3))), AFFINE @ FINER),
    ],
    ids=["255", "nan outside", "probabilities", "4d", "flipped", "transposed", "finer"],
)
def test_masks_on_any_grid_select_the_same_voxels(subject, values, affine):
    dataset = read(FILES | {"mask": save_image("mask.nii", values, affine)})
    assert_array_equal(dataset.space.mask, MASK)
    assert_allclose(dataset.responses, subject[0][MASK].T, rtol=1e-6)


def test_a_mask_that_misses_the_data_is_refused(subject):
    far = save_image("mask.nii", MASK * 1.0, AFFINE + np.eye(4, k=3) * 500)
    with pytest.raises(InputError, match=r"mask\.nii misses the data"):
        outline(FILES | {"mask": far})


def test_nan_and_constant_voxels_are_dropped_and_counted(subject):
    betas = subject[0]
    betas[0, 1, 2, 5], betas[1, 1, 2] = np.nan, 7
    dataset = read(FILES | {"betas": save_image("b.nii", betas), "mask": save_image("m.nii", MASK * 1.0)})
    assert (dataset.dropped, dataset.space.mask.sum()) == (2, MASK.sum() - 2)
    assert_allclose(dataset.responses, betas[dataset.space.mask].T, rtol=1e-6)


def test_a_voxel_that_is_zero_throughout_one_run_is_dropped(subject):
    subject[0][2, 2, 2, 8:16] = 0
    assert np.argwhere(~read(FILES | {"betas": save_image("b.nii", subject[0])}).space.mask).tolist() == [[2, 2, 2]]


def test_images_of_one_name_in_two_folders_are_not_merged(subject):
    subject[1].assign(stimulus=subject[1]["category"] + "/01.jpg").to_csv("folders.csv", index=False)
    with pytest.raises(InputError, match="share a name"):
        outline(FILES | {"trials": "folders.csv"})


def test_runs_have_one_spelling_and_no_missing_marks(subject):
    subject[1].assign(run=["1", "01", "1.0", "1.000e+00"] * 6).to_csv("runs.csv", index=False)
    assert set(outline(FILES | {"trials": "runs.csv"}).trials["run"]) == {"1"}
    subject[1].assign(run=["1", "#N/A"] * 12).to_csv("runs.csv", index=False)
    with pytest.raises(InputError, match="'#N/A' as a run"):
        outline(FILES | {"trials": "runs.csv"})


def test_an_empty_volume_is_named(subject):
    subject[0][..., 4] = np.nan
    with pytest.raises(InputError, match="trial 5"):
        read(FILES | {"betas": save_image("b.nii", subject[0])})


def test_scaled_integers_read_as_their_values(subject):
    nib.save(nib.Nifti1Image(subject[0], AFFINE, dtype=np.int16), "scaled.nii")
    assert_allclose(read(FILES | {"betas": "scaled.nii"}).responses, read(FILES).responses, atol=1e-3)


def test_a_row_count_that_differs_names_both_files(subject):
    subject[1][:-1].to_csv("short.csv", index=False)
    with pytest.raises(InputError, match=r"short\.csv has 23 rows, but sub-01_betas\.nii\.gz has 24 volumes"):
        outline(FILES | {"trials": "short.csv"})


def test_an_oversized_image_is_refused_from_its_header(subject):
    header = nib.Nifti1Header()
    header.set_data_shape((300, 300, 300, 1000))
    Path("huge.nii").write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(InputError, match="the limit is"):
        outline(FILES | {"betas": "huge.nii"})


def test_one_file_per_trial_reads_as_the_4d_image(subject):
    for trial in range(24):
        save_image(f"glm/pe {trial}.nii.gz", subject[0][..., trial])
    messy = subject[1].assign(File=[f"pe {n}.nii.gz" for n in range(24)], run=[f"0{run}" for run in subject[1]["run"]])
    messy.assign(stimulus=messy["stimulus"] + ".JPG").to_csv("glm/trials.csv", sep=";", index=False)
    listed, whole = read(FILES | {"betas": None, "trials": "glm/trials.csv"}), read(FILES)
    assert_allclose(listed.responses, whole.responses)
    assert listed.trials.equals(whole.trials)


@pytest.mark.parametrize("form", ["5D", "BRIK", "prefix", "bucket", "BRIK bucket"])
def test_afnis_files_read_as_the_4d_image(subject, form):
    betas, labels = subject[0].astype(np.float32), [f"event#{number}_Coef" for number in range(24)]
    if "bucket" in form:
        labels = ["Full_Fstat", "Run#1Pol#0_Coef", *(n for label in labels for n in (label, label[:-4] + "Tstat"))]
        betas = np.stack([betas, 9 * betas[::-1]], -1).reshape(*betas.shape[:3], -1)
        betas = np.concatenate([betas[..., 1:4:2] ** 2, betas], -1)
    if form in ("5D", "bucket"):
        image, path = nib.Nifti1Image(betas[:, :, :, None], AFFINE), "bucket.nii.gz"
        halves = "~".join(labels)[:40], "~".join(labels)[40:]  # AFNI wraps long texts.
        text = '<AFNI_atr ni_type="String" ni_dimen="1"\n atr_name="BRICK_LABS" >\n "{}"\n "{}"\n</AFNI_atr>'
        image.header.extensions.append(nib.nifti1.Nifti1Extension("afni", text.format(*halves).encode()))
        nib.save(image, path)
    else:
        write_brik("stats+orig", betas, labels)
        path = "stats+orig" if form == "prefix" else "stats+orig.BRIK"
        assert set(image_files(path)) == {"stats+orig.HEAD", "stats+orig.BRIK"}
    found, plain = read(FILES | {"betas": path}), read(FILES)
    assert_allclose(found.responses, plain.responses)
    assert found.space.grid.matches(plain.space.grid)
    assert_allclose(read_scans(Path(path), plain.space).responses, plain.responses)


def write_brik(stem, values, labels):
    count, to_dicom = values.shape[3], np.diag([-1, -1, 1]) @ AFFINE[:3]
    attributes = {
        ("integer", "DATASET_RANK"): [3, count],
        ("integer", "DATASET_DIMENSIONS"): values.shape[:3],
        ("integer", "BRICK_TYPES"): [3] * count,
        ("float", "BRICK_FLOAT_FACS"): [0.0] * count,
        ("float", "DELTA"): np.diag(to_dicom),
        ("float", "IJK_TO_DICOM_REAL"): to_dicom.ravel(),
        ("string", "BYTEORDER_STRING"): "LSB_FIRST~",
        ("string", "BRICK_LABS"): "~".join(labels) + "~",
    }
    Path(f"{stem}.HEAD").write_text(
        "".join(
            f"\ntype = {kind}-attribute\nname = {name}\ncount = {len(own)}\n"
            + (f"'{own}\n" if kind == "string" else " ".join(map(str, own)) + "\n")
            for (kind, name), own in attributes.items()
        )
    )
    Path(f"{stem}.BRIK").write_bytes(values.astype("<f4").tobytes(order="F"))


@pytest.mark.parametrize("copy", ["exact", "relabelled", "one trial", "rescaled", "another version"])
def test_a_copied_run_is_refused(subject, rng, copy):
    betas, trials = rng.normal(size=subject[0].shape), subject[1].copy()
    changed = {"rescaled": 5 + 0.37 * betas, "another version": betas + rng.normal(0, 0.2, betas.shape)}
    copied = slice(16, 17 if copy == "one trial" else 24)
    betas[..., copied] = changed.get(copy, betas)[..., : copied.stop - 16].astype(np.float32)
    if copy != "relabelled":
        trials.loc[16:, "stimulus"] = trials["stimulus"][:8].to_numpy()
    trials.to_csv("trials.csv", index=False)
    files = FILES | {"betas": save_image("copied.nii", betas.astype(np.float32)), "trials": "trials.csv"}
    with pytest.raises(InputError, match=r"runs 1 and 3|in run 1, and as trial 17, in run 3"):
        read(files)


@pytest.mark.parametrize(("runs", "stimuli", "voxels"), [(2, 8, 100), (6, 8, 100), (12, 2, 10), (12, 2, 600)])
def test_runs_with_a_very_strong_signal_are_no_copies(rng, runs, stimuli, voxels):
    stimulus, run = np.tile(np.arange(stimuli), runs), np.repeat(np.arange(runs), stimuli)
    betas = rng.normal(size=(stimuli, voxels))[stimulus] + rng.normal(0, 0.02, (len(run), voxels))
    assert Sample.from_arrays(betas, stimulus, run).responses.shape == betas.shape


def test_an_unused_stimulus_may_be_empty_or_spelt_twice(subject):
    betas, trials = subject[0].copy(), subject[1].copy()
    rows = np.flatnonzero(trials["stimulus"] == "img2")
    betas[..., rows[0]], betas[0, 0, 0, rows[1]], trials.loc[rows[2], "stimulus"] = np.nan, np.nan, "IMG2"
    trials.assign(note="a", Note="b").to_csv("trials.csv", index=False)
    files = FILES | {"betas": save_image("holes.nii", betas), "trials": "trials.csv"}
    assert_allclose(read(files, ["img2"]).responses, np.delete(read(FILES).responses, rows[:2], 0))
    with pytest.raises(InputError, match="letter case"):
        read(files)


@pytest.mark.parametrize("content", [None, "/annex/objects/MD5E-s1--0.nii.gz\n"])
def test_content_that_datalad_has_not_fetched_is_named_so(subject, content):
    Path("annexed.nii.gz").write_text(content) if content else Path("annexed.nii.gz").symlink_to(".git/annex/objects/x")
    with pytest.raises(InputError, match="datalad get"):
        outline(FILES | {"betas": "annexed.nii.gz"})


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.AnalyzeImage])
def test_data_without_an_orientation_give_maps_without_one(subject, kind):
    nib.save(kind(subject[0].astype(np.float32), None), path := "bare" + kind.files_types[0][1])
    dataset = read(FILES | {"betas": path, "mask": save_image("mask.nii", MASK.astype(np.uint8))})
    assert (dataset.space.mask == MASK).all()
    dataset.space.write_map("map.nii.gz", dataset.responses[0])
    written = read_volume("map.nii.gz")[1]
    assert (written.code, written.matches(dataset.space.grid)) == (0, True)


def test_subjects_stored_in_other_orientations_meet_at_the_same_places(subject):
    first = read(FILES)
    flipped = read(FILES | {"betas": save_image("flipped.nii", subject[0][::-1], AFFINE @ FLIP)})
    assert list(coverage([first.space, flipped.space])[1]) == [2] * 120
    assert_allclose(flipped.on(first.space).responses, first.responses)


def test_labels_join_by_name(subject):
    Path("labels.csv").write_text(
        "Stimulus,Odd\n" + "".join(f"{s.upper()},{s[-1]}\n" for s in set(subject[1]["stimulus"]))
    )
    trials = with_labels(outline(FILES).trials, "labels.csv")
    assert list(trials["odd"]) == [name[-1] for name in trials["stimulus"]]


@pytest.mark.parametrize(("stimuli", "gain", "expected"), [(3, 0, 0), (40, 0, 0), (40, 1, 2 / 3)])
def test_reliability_is_the_share_of_signal_in_half_the_runs(rng, stimuli, gain, expected):
    stimulus, run = np.tile(np.arange(stimuli), 4), np.repeat(np.arange(4), stimuli)
    responses = gain * rng.normal(size=(stimuli, 5000))[stimulus] + rng.normal(size=(len(run), 5000))
    trials = pd.DataFrame({"run": run, "stimulus": stimulus}).astype(str)
    dataset = Dataset(responses, trials, Unplaced.of(5000))
    assert summarise(dataset)["reliability"] == pytest.approx(expected, abs=0.03)


def test_a_reader_may_give_numbers_as_runs_but_must_give_stimuli():
    trials = pd.DataFrame({"run": [1, 2], "stimulus": [7, 8], "rating": [0.5, np.nan]})
    assert tidy_trials(trials, "a.npz").to_numpy().tolist() == [["1", "7", "0.5"], ["2", "8", ""]]
    with pytest.raises(InputError, match=r"a\.npz gives its trials no stimulus"):
        tidy_trials(trials[["run"]], "a.npz")


def test_contrasts_in_a_real_bucket_are_no_betas(real, here):
    head = (real / "afni/stats.sub-002+tlrc.HEAD").read_text()
    Path("reml+tlrc.HEAD").write_text(head.replace("_GLT", ""))  # So 3dREMLfit labels them.
    for path in (real / "afni/stats.sub-002+tlrc.HEAD", "reml+tlrc.HEAD"):
        assert coefficients(nib.load(path)) == [1, 4]
