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
    environment = os.environ | {"PYTHONPATH": str(site), "PATH": path}
    # The other test process takes a core, and TensorFlow's threads would spin while they wait for it.
    on_one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))] if sys.platform == "linux" else []
    for number, block in enumerate(block for block in blocks if "install" not in block):
        with (printed := folder / f"{number}.txt").open("w") as file:
            done = subprocess.run(
                [*on_one_core, "bash", "-ec", block], cwd=folder, env=environment, stdout=file, stderr=file
            )
        assert done.returncode == 0, printed.read_text()[-5000:]
    assert f"{site}/voxlens/bundle/Snakefile" in min(folder.glob(".snakemake/log/*")).read_text()
    return folder


def test_the_demo_prints_under_sixty_lines_and_ends_with_its_findings(folder):
    printed = (folder / "0.txt").read_text()
    assert len(printed.splitlines()) < 60
    words = " ".join(printed.split())
    assert "In 5 subjects, category was decoded in a new run" in words
    for model, region in (("hmax", "HMAX alone"), ("bow", "Bag of words alone")):
        assert re.search(rf"{model} fitted [^;]*with a part of its own in “{region}” \S+ and “Both” \S+[;.] ", words)
    assert words.endswith(f"The report: {folder}/results/demo/report.html")


def test_all_three_demo_decoders_beat_chance(folder):
    scores = load_table(folder / "results/demo/decoding/networks/scores.tsv")
    assert set(scores["decoder"]) == {"svm", "cnn2d", "cnn3d"}
    assert (scores["ci_low"] > scores["chance"]).all()
    assert scores["simulated"].all()


@pytest.mark.parametrize("unit", ["sub-01", "sub-02", "sub-03", "average", "group"])
def test_each_unique_map_peaks_in_its_own_planted_region(folder, unit):
    planted = nib.load(folder / "results/demo/simulated/planted.nii.gz").get_fdata()
    for region, model in enumerate(("hmax", "bow"), start=1):
        unique = nib.load(folder / f"results/demo/rsa/dictionaries/{unit}/{model}_unique.nii.gz").get_fdata()
        assert planted.flat[np.nanargmax(unique)] == region


def test_the_demos_encoding_models_find_the_planted_regions_too(folder):
    results = folder / "results/demo/encoding/prediction"
    own = load_table(results / "group.tsv").query("effect == 'unique' and pfwe <= 0.05")
    planted = nib.load(folder / "results/demo/simulated/planted.nii.gz").get_fdata()
    for number, (model, region) in enumerate({"hmax": "HMAX alone", "bow": "Bag of words alone"}.items(), start=1):
        assert set(own["region"][own["model"] == model]) == {region, "Both"}
        passed = nib.load(results / f"group/{model}_unique_pfwe.nii.gz").get_fdata() <= 0.05
        assert passed.sum() > 10
        assert set(planted[passed]) <= {0, number, 3}
        assert np.mean(planted[passed] == 0) < 0.05  # A cluster can reach past its region's edge.


def test_the_demos_report_says_that_it_is_simulated_and_shows_the_truth(folder):
    with opened(folder / "results/demo/report.html") as page:
        assert "Simulated data: nouns, scenes" in page.locator(".banner").first.inner_text()
        assert page.get_by_alt_text("Planted truth").is_visible()


def test_the_tutorial_finds_categories_only_where_they_were_planted_and_quotes_its_findings(folder):
    group = load_table(folder / "results/objects/decoding/category/group.tsv").set_index(["split", "region"])["pfwe"]
    assert group["runs"].max() < 0.05
    assert group["stimuli", "ventral"] < 0.05 < group["stimuli", "early"]
    quoted = re.findall(r"```text\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)[-1]
    printed = " ".join(max(folder.glob("?.txt")).read_text().split())
    assert re.sub(r"[\d.]+", "#", " ".join(quoted.split())) in re.sub(r"[\d.]+", "#", printed)
