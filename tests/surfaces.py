"""Small simulated surfaces and their files, written with nibabel alone."""

import shutil
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.cifti2 import BrainModelAxis, ScalarAxis, SeriesAxis
from nibabel.gifti import GiftiDataArray, GiftiLabel, GiftiLabelTable, GiftiMetaData
from scipy.spatial import ConvexHull

STRUCTURES = {"L": "CortexLeft", "R": "CortexRight"}
VERTICES = 300  # Of each hemisphere. The first ten are its medial wall.
WALL = np.arange(VERTICES) < 10
AFFINE = np.array([[-3.0, 0, 0, 9], [0, 3, 0, -6], [0, 0, 3, -6], [0, 0, 0, 1]])
# Two structures that touch, of 27 voxels each.
THALAMI = {"ThalamusRight": np.indices((6, 3, 3))[0] < 3, "ThalamusLeft": np.indices((6, 3, 3))[0] >= 3}
STIMULI = [f"s{number:02}" for number in range(16)]
FEATURES = np.random.default_rng(7).normal(size=(2, 16, 3))  # Of the models `seen` and `other`.


def ball(letter, vertices=VERTICES):
    """Return the points and triangles of a hemisphere, with its vertices in order from its medial pole."""
    x, turn = 1 - (2 * np.arange(vertices) + 1) / vertices, np.pi * (1 + 5**0.5) * np.arange(vertices)
    unit = np.column_stack([x, np.sqrt(1 - x**2) * np.cos(turn), np.sqrt(1 - x**2) * np.sin(turn)])
    triangles = ConvexHull(unit).simplices
    inwards = np.linalg.det(unit[triangles]) * (1 if letter == "L" else -1) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    points = (unit * [14, 26, 18] - [20, 0, 0]) * [1 if letter == "L" else -1, 1, 1]
    return points.astype(np.float32), triangles.astype(np.int32)


def save(image, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nib.save(image, path)


def write_mesh(path="mesh/{hemi}.surf.gii", vertices=(VERTICES, VERTICES), structures=STRUCTURES, kind="Anatomical"):
    for letter, count in zip("LR", vertices):
        points, triangles = ball(letter, count)
        about = GiftiMetaData(AnatomicalStructurePrimary=structures[letter], GeometricType=kind)
        arrays = [GiftiDataArray(points, "pointset", meta=about), GiftiDataArray(triangles, "triangle")]
        save(nib.GiftiImage(darrays=arrays), path.replace("{hemi}", letter))
    return path


def write_gifti(path, values, structures=STRUCTURES, names=None, left=None):
    """Take (maps, vertices of both hemispheres) values. With `names` by number, they are labels."""
    values = np.atleast_2d(values)
    for letter, half in zip("LR", np.hsplit(values, [left or values.shape[1] // 2])):
        table = GiftiLabelTable()
        for key, name in (names or {}).items():
            table.labels.append(GiftiLabel(key, 0, 0, 0, 1))
            table.labels[-1].label = name
        kind, intent = (np.int32, "label") if names else (np.float32, "none")
        about = GiftiMetaData({"AnatomicalStructurePrimary": structures[letter]} if structures else {})
        arrays = [GiftiDataArray(row.astype(kind), intent) for row in half]
        save(nib.GiftiImage(meta=about, labeltable=table, darrays=arrays), path.replace("{hemi}", letter))
    return path


def write_mgh(path, values):
    for word, half in zip(("lh", "rh"), np.hsplit(values, 2)):
        save(nib.MGHImage(np.float32(half.T[:, None, None]), np.eye(4)), path.replace("{hemi}", word))
    return path


def brain_models():
    cortex = [BrainModelAxis.from_mask(~WALL, name) for name in STRUCTURES.values()]
    deep = [BrainModelAxis.from_mask(mask, name, AFFINE) for name, mask in THALAMI.items()]
    return cortex[0] + cortex[1] + deep[0] + deep[1]


def write_cifti(path, values, models=None):
    """Take (maps, rows) values."""
    maps = SeriesAxis(0, 2, len(values)) if "dtseries" in path else ScalarAxis(list(map(str, range(len(values)))))
    image = nib.Cifti2Image(np.float32(values), (maps, brain_models() if models is None else models))
    image.nifti_header.set_intent("ConnDenseSeries" if "dtseries" in path else "ConnDenseScalar")
    save(image, path)
    return path


def planted():
    """Mark a patch at the back of the left hemisphere, among the vertices of both."""
    return np.append(ball("L")[0][:, 1] < -18, np.zeros(VERTICES, bool))


def write_subject(kind, subject, rng):
    """The patch and, in a CIFTI file, the right thalamus read the model `seen`. Returns the path of the betas."""
    order, cortex = np.concatenate([rng.permutation(16) for _ in range(3)]), np.tile(~WALL, 2)
    reading = np.append(planted()[cortex], np.arange(54) < 27) if kind == "cifti" else planted()
    values = FEATURES[0, order] @ rng.normal(size=(3, len(reading))) * reading + rng.normal(size=(48, len(reading)))
    trials = {"run": np.arange(48) // 16, "stimulus": np.take(STIMULI, order), "category": FEATURES[0, order, 0] > 0}
    pd.DataFrame(trials).to_csv(f"{kind}{subject}.csv", index=False)
    if kind == "cifti":
        return write_cifti(f"sub-{subject}.dscalar.nii", values)
    write = {"gifti": (write_gifti, "_hemi-{hemi}.func.gii"), "mgh": (write_mgh, ".{hemi}.mgz")}[kind]
    return write[0](f"sub-{subject}{write[1]}", values * cortex)


def write_dataset(kind, subjects=("01",)):
    """Return the config's entry for files in the working directory."""
    rng = np.random.default_rng(0)
    for subject in subjects:
        betas = write_subject(kind, subject, rng).replace(subject, "{subject}")
    files = {"betas": betas, "trials": f"{kind}{{subject}}.csv", "mesh": write_mesh()}
    return {"format": kind.replace("mgh", "gifti"), "subjects": "all", "space": "balls", "simulated": True, **files}


def write_models():
    for name, values in zip(("seen", "other"), FEATURES):
        pd.DataFrame(values, STIMULI).to_csv(f"{name}.csv")
    return {name: {"kind": "features", "path": f"{name}.csv", "distance": "euclidean"} for name in ("seen", "other")}


def read_map(stem, kind):
    """Return a map's values at the vertices of both hemispheres, and then at any voxels."""
    if kind == "cifti":
        values = np.full(2 * VERTICES + 54, np.nan)
        values[np.append(np.tile(~WALL, 2), np.ones(54, bool))] = nib.load(f"{stem}.dscalar.nii").get_fdata()[0]
        return values
    if kind == "mgh":
        return np.concatenate([nib.load(f"{stem}_hemi-{letter}.mgz").get_fdata().ravel() for letter in "LR"])
    return np.concatenate([nib.load(f"{stem}_hemi-{letter}.func.gii").agg_data() for letter in "LR"])


def workbench(*arguments):
    """Run wb_command, which must neither fail nor warn."""
    if not shutil.which("wb_command"):
        pytest.skip("needs wb_command on PATH")
    done = subprocess.run(["wb_command", *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return " ".join(done.stdout.split())
