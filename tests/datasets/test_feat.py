"""FEAT folders: FSL's own, and simulated ones whose runs lie apart."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import apply_affine, from_matvec
from numpy.testing import assert_allclose

from samples import run_jobs, save_image
from voxlens.datasets.feat import FeatReader
from voxlens.datasets.feat_design import FeatDesign
from voxlens.decoding.applying import write_classes
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.spaces.fsl import read_matrix, read_warp, to_millimetres
from voxlens.spaces.grid import Grid

SHAPE, AFFINE = (14, 12, 10), np.diag([3.0, 3, 3, 1])  # Its x runs to the right, so FSL counts it backwards.
STANDARD = from_matvec(np.diag([-2.0, 2, 2]), [20, -18, -14])
NAMES, SHIFTS = ["face", "house", "press"], {"1": (0, 0, 0), "2": (2, 0, -1), "3": (-1, 1, 0)}
PATTERNS = np.random.default_rng(0).normal(size=(3, *SHAPE))
BRAIN = np.pad(np.ones((8, 6, 6)), [(3, 3), (3, 3), (2, 2)])


def read(path="sub-01/run-{run}.feat", **options):
    return FeatReader(subjects=["01"], path=str(path), **options).for_subject("01").read()


def write_run(run, settings="", subject="01"):
    """Three EVs with derivatives, in a run whose head has moved by whole voxels."""
    folder, rng = Path(f"sub-{subject}/run-{run}.feat"), np.random.default_rng(int(run + subject))
    images = {f"stats/pe{2 * ev + 1}": PATTERNS[ev] + rng.normal(0, 0.01, SHAPE) for ev in range(3)}
    for name, values in (images | {"mask": 1, "example_func": 9 + PATTERNS[0]}).items():
        save_image(folder / f"{name}.nii.gz", np.float32(np.roll(values * BRAIN, SHIFTS[run], (0, 1, 2))), AFFINE)
    lines = ["level) 1", "tr) 2", "mc) 1", "evs_orig) 3", "evs_real) 6"]
    for ev, name in enumerate(NAMES, start=1):
        lines += [f'evtitle{ev}) "{name}"', f"shape{ev}) 3", f"convolve{ev}) 3", f"deriv_yn{ev}) 1"]
    (folder / "design.fsf").write_text("".join(f"# A comment\nset fmri({line}\n" for line in lines) + settings)
    np.savetxt(folder / "design.mat", rng.normal(size=(40, 12)), header="/NumWaves 12\n/Matrix", comments="")
    (folder / "reg").mkdir(exist_ok=True)
    for reference, affine in (("highres", np.diag([-1.0, 1, 1, 1])), ("standard", STANDARD)):
        save_image(
            folder / f"reg/{reference}.nii.gz", np.ones((42, 36, 30) if affine[1, 1] == 1 else (21, 18, 15)), affine
        )
        np.savetxt(
            folder / f"reg/example_func2{reference}.mat", from_matvec(np.eye(3), np.multiply(SHIFTS[run], [3, -3, -3]))
        )
    return folder


@pytest.fixture
def folders(here):
    return [write_run(run) for run in SHIFTS]


def test_runs_are_brought_to_the_first_and_conditions_come_from_the_design(folders):
    dataset = read(ignore=["Press"])
    assert dataset.trials[["run", "stimulus"]].to_numpy().tolist() == [[r, n] for r in SHIFTS for n in NAMES[:2]]
    assert_allclose(dataset.responses, np.tile(PATTERNS[:2, BRAIN > 0], (3, 1)), atol=0.05)


@pytest.mark.parametrize(("space", "size"), [("MNI152", 2), ("highres", 3)])
def test_in_another_space_the_runs_agree_and_the_brain_keeps_its_size(folders, space, size):
    dataset = read(space=space)
    assert_allclose(dataset.responses[3:], np.tile(dataset.responses[:3], (2, 1)), atol=0.1)
    assert dataset.space.resolution == [size] * 3
    assert dataset.space.size * size**3 == pytest.approx(27 * BRAIN.sum(), rel=0.25)


@pytest.mark.parametrize("holds_places", [False, True])
def test_a_warp_field_goes_before_the_affine(folders, holds_places):
    expected = read(space="MNI152")
    own = 2.0 * np.moveaxis(np.indices((21, 18, 15)), 0, -1)
    for folder in folders:
        places = apply_affine(np.linalg.inv(np.loadtxt(matrix := folder / "reg/example_func2standard.mat")), own)
        save_image(folder / "reg/example_func2standard_warp.nii.gz", places - own * (not holds_places), STANDARD)
        np.savetxt(matrix, np.eye(4))
    assert_allclose(read(space="MNI152").responses, expected.responses, atol=1e-4)


def test_runs_without_registration_are_pooled_only_if_they_were_aligned_before(here):
    for run in SHIFTS:
        shutil.rmtree(write_run(run) / "reg")
    with pytest.raises(InputError, match="aligned within its own run only"):
        read()
    for run in SHIFTS:
        shutil.rmtree(write_run(run, "set fmri(mc) 0\n") / "reg")
    with pytest.raises(InputError, match="The head lies elsewhere"):
        read()
    for run in "23":
        shutil.rmtree(f"sub-01/run-{run}.feat")
    assert read(space="MNI152").space.size == BRAIN.sum()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("set fmri(level) 2", "higher-level"),
        ("set fmri(evs_real) 5", "do not fit the design.mat"),
        ("set fmri(ortho2.1) 1", "orthogonalises 'house' to 'face'"),
        ("set fmri(convolve1) 7\nset fmri(basisfnum1) 2\nset fmri(deriv_yn1) 0", "custom basis functions"),
    ],
)
def test_designs_whose_estimates_are_no_responses_are_refused(here, settings, cause):
    write_run("1", settings)
    with pytest.raises(InputError, match=cause):
        read()


def test_modulators_confounds_and_empty_conditions_give_no_trials(folders):
    write_run("1", "set fmri(convolve3) 0")
    (folders[1] / "custom_timing_files").mkdir()
    (folders[1] / "custom_timing_files/ev3.txt").write_text("10 1 -0.5\n30 1 0.5\n")
    np.savetxt(matrix := folders[2] / "design.mat", np.loadtxt(matrix, comments="/") * (np.arange(12) != 4))
    dataset = read()
    assert (set(dataset.trials["stimulus"]), dataset.left_out) == ({"face", "house"}, ("press in run 3",))
    shutil.copytree(folders[0], "sub-01/run-1+.feat")
    with pytest.raises(InputError, match="a second analysis of run 1"):
        read()


def test_a_study_finds_its_subjects_decodes_across_them_and_applies_to_a_new_folder(folders):
    for run in SHIFTS:
        write_run(run, subject="02")
    dataset = {"format": "feat", "subjects": "all", "path": "sub-{subject}/run-{run}.feat", "space": "MNI152"}
    analysis = {"dataset": "d", "decoders": ["ridge"], "splits": ["subjects", "runs"], "permutations": 0, "save": True}
    run_jobs({"datasets": {"d": dataset | {"simulated": True}}, "decoding": {"a": analysis}})
    assert load_table("results/decoding/a/scores.tsv")["top1"].min() == 1
    assert "brought into the standard space by FEAT" in Path("results/report.html").read_text()
    saved, new = Path("results/decoding/a/sub-01/ridge.npz"), Path("sub-02/run-2.feat")
    write_classes(saved, new, Path("new.tsv"), None, None, None)
    assert load_table("new.tsv")["predicted"].tolist() == NAMES


@pytest.mark.parametrize("name", ["flanker", "tiny"])
def test_fsls_contrasts_of_our_betas_are_its_copes(real, name):
    folder = real / f"feat/{name}.feat"
    dataset, weights = read(folder), np.loadtxt(folder / "design.con", comments="/")
    weights = weights[:, weights.any(axis=0)]  # No contrast takes a derivative.
    copes = [
        nib.load(folder / f"stats/cope{n + 1}.nii.gz").get_fdata()[dataset.space.mask] for n in range(len(weights))
    ]
    assert_allclose(weights @ dataset.responses, copes, atol=1e-4, rtol=1e-5)
    assert dataset.space.size == np.count_nonzero(nib.load(folder / "stats/pe1.nii.gz").get_fdata())


def test_the_standard_space_is_fsls_own_resampling(real):
    dataset = read(real / "feat/flanker.feat", space="MNI152")
    theirs = nib.load(real / "feat/flanker.feat/reg_standard/stats/cope1.nii.gz").get_fdata()[dataset.space.mask]
    differs = np.abs(dataset.responses[0] - theirs) > 0.01 * theirs.std()
    assert differs.mean() < 0.11  # At the brain's edge, FSL mixes the zeros outside in.
    assert np.corrcoef(dataset.responses[0], theirs)[0, 1] > 0.995


def test_fnirts_field_with_and_without_its_affine_differ_by_just_that(real):
    grid = Grid.of(nib.load(real / "feat/fnirt/ref.nii.gz"))
    whole, bare = (read_warp(real / f"feat/fnirt/displacementfield{end}.nii.gz", grid) for end in ("", "_no_premat"))
    own = apply_affine(to_millimetres(grid), np.moveaxis(np.indices(grid.shape), 0, -1))
    back = np.linalg.inv(read_matrix(real / "feat/fnirt/src2ref.mat"))
    assert_allclose(whole - apply_affine(back, own), bare - own, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("default", {"tone_counting": 1, "tone_counting_probe": 2}),
        ("full_examples001", {"Gen": 1, "Shad": 3}),
        ("motion_reg_der", {"tone_counting": 1, "tone_counting_probe": 2}),
        ("gamma_basis", "gamma basis functions"),
        ("hrf_fir", "FIR basis functions"),
    ],
)
def test_real_designs_are_read_or_refused(real, name, expected):
    design = FeatDesign(real / f"feat/designs/fsl_{name}")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            design.conditions()
    else:
        conditions = design.conditions()
        assert dict(zip(conditions["stimulus"], conditions["estimate"])) == expected
        assert conditions["estimable"].all()
