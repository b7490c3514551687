"""Which jobs really run after each kind of change. The tests share one study, and each leaves it up to date."""

import os
import random
import shutil
from pathlib import Path

import pytest
import yaml
from PIL import Image

from samples import assert_same_results, jobs_run, snakemake, texture, write_study, write_subject
from voxlens import ROOT
from voxlens.files.storage import load_table

SUMMARY = {"write_report", "write_manifest"}
TABLES = {"tabulate_maps/rsa/vision/regions", "tabulate_maps/rsa/vision/clusters"}
NETWORK = {"kind": "cnn", "preset": "compact", "steps": 2}


class Workbench:
    def __init__(self, folder):
        self.code, self.folder = folder / "code", folder / "a study"
        for name in ("workflow", "envs", "profiles"):
            shutil.copytree(ROOT / name, self.code / name)
        shutil.copy(ROOT / "Snakefile", self.code)
        self.config = write_study(self.folder, ["01"])
        self.config["decoders"]["net"] = dict(NETWORK)
        self.config["decoding"]["category"]["decoders"].append("net")
        self.run()

    def run(self, text=None):
        self.output = snakemake(self.folder, text or self.config, snakefile=self.code / "Snakefile")
        return jobs_run(self.output)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Workbench(tmp_path_factory.mktemp("reruns"))


def after_models(*models):
    return {
        *(f"model_rdm/vision/{m}" for m in models),
        "map_effects/vision/sub-01",
        "map_tests/vision/sub-01",
        *TABLES,
        *SUMMARY,
    }


def test_comments_key_order_and_written_defaults_rerun_nothing(bench):
    def reverse(value):
        return {key: reverse(value[key]) for key in sorted(value, reverse=True)} if isinstance(value, dict) else value

    bench.config["seed"], bench.config["decoders"]["net"]["dropout"], bench.config["models"]["hmax"]["inhibition"] = (
        0,
        0.25,
        0,
    )
    assert bench.run("# A comment.\n" + yaml.safe_dump(reverse(bench.config), sort_keys=False)) == set()


def test_comments_and_docstrings_in_the_code_rerun_nothing(bench):
    for name in ("voxlens/errors.py", "voxlens/decoding/networks/cnn.py", "voxlens/decoding/steps/decode.py"):
        text = (path := bench.code / "workflow" / name).read_text()
        path.write_text(text.replace('"""', '"""Reworded. ', 1).replace("dense units", "units") + "# A comment.\n")
    assert bench.run() == SUMMARY  # The network's phrase in the methods text is new.


def test_one_decoders_dropout(bench):
    bench.config["decoders"]["net"]["dropout"] = 0.3
    assert bench.run() == {"decode_network/category/net/runs/sub-01", "score_decoders/category", *SUMMARY}


def test_the_number_of_words(bench):
    bench.config["models"]["bow"]["words"] = 12
    assert bench.run() == {"learn_dictionary/bow", "extract_features/bow", *after_models("bow")}


def test_the_draws(bench):
    bench.config["rsa"]["vision"]["draws"] = 40
    assert bench.run() == {"map_tests/vision/sub-01", *TABLES, *SUMMARY}


@pytest.mark.parametrize("change", ["replaced by an older file", "added", "removed"])
def test_a_stimulus_image(bench, change):
    path = bench.folder / "the data/stimuli" / ("img2.png" if change.startswith("replaced") else "extra.png")
    if change == "removed":
        path.unlink()
    else:
        Image.fromarray(texture(50 + len(change))).save(path)
        os.utime(path, (0, 0))
    assert bench.run() == {"extract_features/hmax", "extract_features/bow", *after_models("hmax", "bow")}


def test_a_library_module(bench):
    for name in ("models/hmax.py", "decoding/linear/lda.py"):
        with (bench.code / "workflow/voxlens" / name).open("a") as module:
            module.write("EDITED = True\n")
    decoding = {"decode_linear/category/lda/runs/sub-01", "score_decoders/category"}
    assert bench.run() == {"learn_dictionary/hmax", "extract_features/hmax", *after_models("hmax"), *decoding}


def test_the_code_for_cifti_files_reruns_no_job_of_a_nifti_study(bench):
    with (bench.code / "workflow/voxlens/spaces/cifti.py").open("a") as module:
        module.write("EDITED = True\n")
    assert bench.run() == set()


def test_a_module_that_a_step_reaches_through_a_helper(bench):
    with (bench.code / "workflow/voxlens/rsa/ceiling.py").open("a") as module:
        module.write("EDITED = True\n")
    assert bench.run() == after_models()


def test_a_subject_added(bench):
    write_subject(bench.folder / "the data", "02")
    bench.config["datasets"]["main"]["subjects"].append("02")
    own = {
        "import_dataset/main/sub-02",
        "decode_linear/category/lda/runs/sub-02",
        "decode_network/category/net/runs/sub-02",
    }
    maps = {f"map_{stage}/vision/{unit}" for stage in ("effects", "tests") for unit in ("sub-02", "average")}
    joint = {"group_effects/vision", "group_tests/vision", *TABLES, "score_decoders/category"}
    assert bench.run() == own | maps | joint | SUMMARY


def test_after_a_seeded_sequence_of_edits_the_results_equal_a_clean_run(bench, tmp_path):
    config, rng = bench.config, random.Random(0)
    edits = [
        (config["decoding"]["category"], "decoders", ["lda"]),
        (config["decoding"]["category"], "splits", ["pooled", "stimuli"]),
        (config["rsa"]["vision"], "models", ["bow"]),
        (config["rsa"]["vision"], "correction", "tfce"),
        (config["rsa"]["vision"], "subjects", ["02"]),
        (config["models"]["bow"], "assignment", "soft"),
    ]
    rng.shuffle(edits)
    for number, (entry, key, value) in enumerate(edits):
        entry[key] = value
        if number % 3 == 2:
            bench.run()
    shutil.copytree(bench.folder / "the data", tmp_path / "the data")
    snakemake(tmp_path, config, snakefile=bench.code / "Snakefile")
    assert_same_results(bench.folder / "results", tmp_path / "results", tolerance=0)

    assert bench.run() == set()
    assert "Left over" in bench.output
    assert (bench.folder / "results/rsa/vision/sub-01/hmax_total.nii.gz").exists()
    assert not any("hmax" in name for name in load_table(bench.folder / "results/manifest.tsv")["file"])
    assert "hmax" not in Path(bench.folder, "results/report.html").read_text().split("data:image")[0]
