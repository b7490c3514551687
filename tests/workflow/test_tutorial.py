"""The demo and the tutorial's commands, from a built wheel outside the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

from browser import opened
from voxlens import ROOT
from voxlens.files.storage import load_table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    site, folder = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("tutorial")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site], cwd=ROOT, check=True)
    zipfile.ZipFile(next(site.glob("*.whl"))).extractall(site)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    script = "".join(block for block in blocks if "install" not in block)
    environment = os.environ | {"PYTHONPATH": str(site), "PATH": path}
    # The other test process takes a core, and TensorFlow's threads would spin while they wait for it.
    on_one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    command = [*on_one_core, "bash", "-ec", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]
    assert f"{site}/voxlens/bundle/Snakefile" in done.stdout + done.stderr
    return folder


def test_all_three_demo_decoders_beat_chance(folder):
    scores = load_table(folder / "results/demo/decoding/category/scores.tsv")
    assert set(scores["decoder"]) == {"svm", "cnn2d", "cnn3d"}
    assert (scores["ci_low"] > scores["chance"]).all()
    assert scores["simulated"].all()


@pytest.mark.parametrize("unit", ["sub-01", "sub-02", "sub-03", "average", "group"])
def test_each_unique_map_peaks_in_its_own_planted_region(folder, unit):
    planted = nib.load(folder / "results/demo/simulated/planted.nii.gz").get_fdata()
    for region, model in enumerate(("hmax", "bow"), start=1):
        unique = nib.load(folder / f"results/demo/rsa/dictionaries/{unit}/{model}_unique.nii.gz").get_fdata()
        assert planted.flat[np.nanargmax(unique)] == region


def test_the_demos_report_says_that_it_is_simulated_and_shows_the_truth(folder):
    with opened(folder / "results/demo/report.html") as page:
        assert "Simulated data: nouns, scenes" in page.inner_text(".banner")
        assert page.get_by_alt_text("Planted truth").is_visible()


def test_the_tutorials_saved_decoder_carries_over_to_another_subject(folder):
    predicted = load_table(folder / "predictions.tsv")
    truth = load_table(folder / "results/demo/decoding/category/predictions.tsv").query("subject == 'P2'")
    assert np.mean(predicted["predicted"].to_numpy() == truth.groupby("trial")["true"].first().to_numpy()) > 0.2
