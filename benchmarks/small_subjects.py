"""The whole workflow on 25 small simulated subjects with 10 regions, where starting jobs could outweigh the work."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml

from harness import show, timed
from voxlens import SNAKEFILE

SUBJECTS, REGIONS, RUNS, STIMULI = 25, 10, 6, 8
SHAPE = (3 * REGIONS, 3, 3)


def write_study(folder: Path) -> dict:
    rng, stimulus = np.random.default_rng(0), np.tile(np.arange(STIMULI), RUNS)
    for subject in range(SUBJECTS):
        betas = rng.normal(size=(*SHAPE, len(stimulus))) + 0.3 * rng.normal(size=(*SHAPE, 4))[..., stimulus // 2]
        nib.save(nib.Nifti1Image(betas.astype(np.float32), np.eye(4)), folder / f"sub-{subject:02}.nii.gz")
    trials = {"run": np.repeat(np.arange(RUNS), STIMULI), "stimulus": stimulus, "category": stimulus // 2}
    pd.DataFrame(trials).to_csv(folder / "trials.csv", index=False)
    nib.save(nib.Nifti1Image(np.int16(np.indices(SHAPE)[0] // 3 + 1), np.eye(4)), folder / "atlas.nii.gz")
    (folder / "atlas.csv").write_text("index,name\n" + "".join(f"{n + 1},area{n + 1}\n" for n in range(REGIONS)))
    files = {"betas": "sub-{subject}.nii.gz", "trials": "trials.csv"}
    return {"datasets": {"small": {"format": "nifti", "subjects": "all", "space": "MNI", "simulated": True, **files}}}


if __name__ == "__main__":
    places, rows = {"dataset": "small", "atlas": "atlas.nii.gz", "atlas_labels": "atlas.csv"}, []
    studies = {
        "Decoding, `runs` split": {"decoding": {"a": places | {"splits": ["runs"]}}},
        "Decoding, `runs` and `stimuli`": {"decoding": {"a": places}},
        "Model comparison": {
            "models": {"kind": {"kind": "category"}},
            "rsa": {"a": places | {"models": ["kind"], "searchlight": False}},
        },
    }
    for name, analyses in studies.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "study.yaml").write_text(yaml.safe_dump(write_study(Path(folder)) | analyses))
            command = [
                sys.executable,
                "-m",
                "snakemake",
                "-s",
                SNAKEFILE,
                "--configfile",
                "study.yaml",
                "--cores",
                "all",
            ]
            seconds = timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))[0]  # noqa: B023
            rows.append(
                {"Study": name, "Jobs": len(list(Path(folder).glob("results/logs/**/*.log"))), "Seconds": seconds}
            )
    show(f"{SUBJECTS} subjects, {REGIONS} regions of 27 voxels, default options", rows)
