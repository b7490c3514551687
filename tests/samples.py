"""Small simulated inputs, and a way to run the workflow on them."""

import re
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml
from bs4 import BeautifulSoup
from PIL import Image
from scipy import ndimage, signal

import real_noise
from voxlens import SNAKEFILE
from voxlens.files.storage import load_table
from voxlens.results.records import tagged, untagged
from voxlens.study.step import Context
from voxlens.study.study import Study

AFFINE = np.array([[2.0, 0, 0, -6], [0, 2, 0, -8], [0, 0, 3, -3], [0, 0, 0, 1]])
SHAPE = (6, 5, 4)
STIMULI = ["007", "NA", "beach 1", "img10", "img2", "img3", "img4", "img5"]


def save_image(path, values, affine=AFFINE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(np.asarray(values), affine), path)
    return str(path)


def texture(seed, shape=(64, 64)):
    rng = np.random.default_rng(seed)
    values = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(1, 4, 2))
    return np.uint8(255 * (values - values.min()) / np.ptp(values))


def write_pictures(folder, names, seed):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names):
        Image.fromarray(texture(seed + number)).save(Path(folder, f"{name}.png"))


def write_subject(folder, subject, runs=3):
    """Betas in which the first four stimuli share one pattern and the others another."""
    rng = np.random.default_rng(int(subject))
    order = np.concatenate([rng.permutation(8) for _ in range(runs)])
    betas = np.random.default_rng(99).normal(size=(*SHAPE, 2))[..., order // 4] + rng.normal(size=(*SHAPE, len(order)))
    trials = pd.DataFrame({"run": np.repeat(np.arange(runs) + 1, 8), "stimulus": np.array(STIMULI)[order]})
    trials["category"] = np.where(order < 4, "face", "house")
    save_image(Path(folder, f"sub-{subject}_betas.nii.gz"), betas.astype(np.float32))
    trials.to_csv(Path(folder, f"sub-{subject}_trials.tsv"), sep="\t", index=False)
    return betas, trials


def write_study(folder, subjects=("01", "02")):
    """Write a study of both branches, and return its config."""
    data = Path(folder, "the data")
    for subject in subjects:
        write_subject(data, subject)
    write_pictures(data / "stimuli", STIMULI, 0)
    write_pictures(data / "photos", "abcd", 100)
    files = {"betas": "the data/sub-{subject}_betas.nii.gz", "trials": "the data/sub-{subject}_trials.tsv"}
    learned = {"dictionary_images": "the data/photos", "size": 64}
    return {
        "datasets": {
            "main": {"format": "nifti", "subjects": list(subjects), "space": "MNI", "simulated": True, **files}
        },
        "decoders": {"lda": {"kind": "lda"}},
        "decoding": {"category": {"dataset": "main", "decoders": ["lda"], "splits": ["runs"], "permutations": 19}},
        "models": {
            "hmax": {"kind": "hmax", "prototypes": 20, "prototype_sizes": [2, 4], **learned},
            "bow": {"kind": "bow", "words": 10, "sizes": [4], "step": 4, **learned},
        },
        "rsa": {"vision": {"dataset": "main", "images": "the data/stimuli", "models": ["hmax", "bow"], "draws": 50}},
    }


def command(*arguments, snakefile=SNAKEFILE, detail=True):
    """With `detail`, Snakemake lists each job."""
    flags = ["--cores", "8", *["-p"] * detail]
    return [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *flags, *arguments]


def snakemake(folder, config, *arguments, check=True, snakefile=SNAKEFILE, detail=True, **options):
    """Run the workflow, and return all that it printed."""
    if config is not None:
        Path(folder, "study.yaml").write_text(config if isinstance(config, str) else yaml.safe_dump(config))
        arguments = ("--configfile", "study.yaml", *arguments)
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 1500}
    done = subprocess.run(command(*arguments, snakefile=snakefile, detail=detail), cwd=folder, **options)
    assert (done.returncode == 0) == check, done.stdout[-6000:]
    return done.stdout


def jobs_run(output):
    """Name the jobs that really ran by their logs, with the hashes in names dropped."""
    return {re.sub(r"-[0-9a-f]{10}$", "", name) for name in re.findall(r"^ +log: .*logs/(.*)\.log$", output, re.M)}


def assert_same_results(first, second, tolerance=1e-4):
    """Compare every table and map that two manifests list."""
    files = list(load_table(Path(first, "manifest.tsv"))["file"])
    assert files == list(load_table(Path(second, "manifest.tsv"))["file"])
    for name in files:
        if name.endswith(".tsv"):
            tables = (load_table(Path(folder, name)) for folder in (first, second))
            pd.testing.assert_frame_equal(*tables, atol=tolerance, obj=name)
        elif name.endswith(".nii.gz"):
            maps = (nib.load(Path(folder, name)).get_fdata() for folder in (first, second))
            np.testing.assert_allclose(*maps, atol=tolerance, err_msg=name)


def drifting_trials(rng, order, runs, voxels=125, memory=0.6):
    """Pure noise that neighbouring trials share, for 24 stimuli in four categories. Returns it with its trials."""
    stimuli = real_noise.orders(order, runs, rng)
    noise = signal.lfilter([1], [1, -memory], rng.normal(size=(*stimuli.shape, voxels)), axis=1)
    return noise.reshape(-1, voxels).astype(np.float32), real_noise.trials(stimuli, onsets=True)


def page_text(path="results/report.html", part="body"):
    """Return the words of a report's first element that a CSS selector finds."""
    page = BeautifulSoup(Path(path).read_text(), "html.parser")
    return " ".join(page.select_one(part).get_text(" ").split())


def run_jobs(config, threads=1):
    """Run a study's steps in this process and folder, without Snakemake. Returns the study."""
    study = Study(config)
    study.check()
    for job in study.jobs:
        untagged(tagged(job.step)).run(Context(threads, Path("checkpoints"), job.name))
    return study
