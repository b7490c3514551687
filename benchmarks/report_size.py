"""The size of the report of 30 simulated subjects, each with their own anatomy and with searchlights of both kinds."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy import ndimage

from harness import show
from voxlens import cli
from voxlens.demo.scenes import brain, planted, write_image
from voxlens.spaces.anatomy import resampled
from voxlens.spaces.nifti import read_volume
from voxlens.spaces.templates import mni_template

SUBJECTS, STIMULI, RUNS = 30, 12, 2


def write_study() -> None:
    rng, space, finer = np.random.default_rng(0), brain(3), brain(2).grid
    depth = ndimage.distance_transform_edt(space.mask)
    mask = np.argsort(np.argsort(-depth, axis=None)).reshape(depth.shape) < 60_000
    names, features = [f"s{number}" for number in range(STIMULI)], rng.normal(size=(2, STIMULI, 3))
    responding, template = planted(space) > 0, resampled(*read_volume(mni_template()), finer)
    for name, values in zip("ab", features):
        pd.DataFrame(values, names).to_csv(f"{name}.csv")
    for subject in range(SUBJECTS):
        order = np.concatenate([rng.permutation(STIMULI) for _ in range(RUNS)])
        betas = rng.standard_normal((*mask.shape, len(order)), np.float32) * mask[..., None]
        betas[responding & mask] += rng.normal(size=((responding & mask).sum(), 6)) @ np.hstack(features)[order].T
        write_image(f"{subject}.nii", betas, space.grid)
        write_image(f"{subject}_T1w.nii", np.float32(template * rng.normal(1, 0.05, template.shape)), finer)
        pd.DataFrame({"run": np.arange(len(order)) // STIMULI, "stimulus": np.take(names, order)}).to_csv(
            f"{subject}.csv", index=False
        )
    files = {"betas": "{subject}.nii", "trials": "{subject}.csv", "anatomy": "{subject}_T1w.nii"}
    config = {
        "datasets": {"d": {"format": "nifti", "subjects": list(map(str, range(SUBJECTS))), "space": "MNI", **files}},
        "decoding": {"maps": {"dataset": "d", "target": "stimulus", "searchlight": True, "permutations": 39}},
        "models": {name: {"kind": "features", "path": f"{name}.csv"} for name in "ab"},
        "rsa": {"models": {"dataset": "d", "models": ["a", "b"], "draws": 100, "noise_ceiling": False}},
    }
    Path(cli.DEFAULT_CONFIG).write_text(yaml.safe_dump(config))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study()
        subprocess.run(cli.snakemake_command([]), stdout=sys.stderr, check=True)
        show("Simulated", [{"Subjects": SUBJECTS, "Report, MB": Path("results/report.html").stat().st_size / 1e6}])
