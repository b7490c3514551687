"""Time and memory of refusing input past the limits, beyond those of refusing a mistyped option."""

import gzip
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import yaml

from harness import show

BASELINE = "a mistyped option"


def study(dataset, **decoding):
    entry = {"format": "array", "subjects": ["1"], "trials": "trials.csv"} | dataset
    return yaml.safe_dump({"datasets": {"d": entry}, "decoding": {"a": {"dataset": "d", **decoding}}})


def write_inputs():
    """Return a config for each refusal, with words that its message must hold."""
    for name, count in (("trials.csv", 300), ("many.csv", 20_002)):
        rows = np.arange(count)
        pd.DataFrame({"run": rows % 5, "stimulus": rows % 2, "category": rows % 2}).to_csv(name, index=False)
    np.save("many.npy", np.ones((20_002, 1000), np.float32))
    header = nib.Nifti1Header()
    header.set_data_shape((300, 300, 300, 300))
    Path("claims.nii").write_bytes(header.binaryblock + bytes(1000))
    Path("claims.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(1000)))
    with h5py.File("claims.h5", "w") as file:
        file.create_dataset("betas", (300, 30_000_000), "f4", chunks=True)
    aliases = "".join(f"a{n}: &a{n} {{x: *a{n - 1}, y: *a{n - 1}, z: *a{n - 1}}}\n" for n in range(1, 25))
    claims = "holds less than its header claims"
    return {
        BASELINE: (study({"betas": "many.npy"}, permutation=1), "permutations"),
        "20,002 trials under `auto`": (study({"betas": "many.npy", "trials": "many.csv"}), "the limit is 20,000"),
        "100,001 permutations": (study({"betas": "many.npy"}, permutations=100_001), "100"),
        "a NIfTI header that claims 32 GB": (study({"format": "nifti", "betas": "claims.nii"}), claims),
        "the same, zipped": (study({"format": "nifti", "betas": "claims.nii.gz"}), claims),
        "an HDF5 header that claims 36 GB": (study({"betas": "claims.h5"}), claims),
        "YAML aliases of 10¹¹ values": ("a0: &a0 1\n" + aliases, "aliases"),
        "YAML 100,000 levels deep": ("a: " + "[" * 100_000 + "]" * 100_000, "line 1"),
        "a YAML error": ("seed: 1\n\tdatasets: 2\n", "line 2"),
    }


def refuse(config, words):
    """Return the seconds and megabytes of `voxlens run`."""
    Path("study.yaml").write_text(config)
    command, start = [sys.executable, "-c", "from voxlens.cli import main; main()", "run"], time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    if "voxlens cannot start" not in message or words not in message:
        sys.exit(f"Expected a refusal with '{words}', and got: {message}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        costs = {name: refuse(*case) for name, case in write_inputs().items()}
    seconds, megabytes = costs.pop(BASELINE)
    rows = [
        {"Refusal": name, "More seconds": own - seconds, "More megabytes": round(peak - megabytes)}
        for name, (own, peak) in costs.items()
    ]
    show(f"Beyond {BASELINE}, which takes {seconds:.1f} s and {megabytes:.0f} MB", rows)
