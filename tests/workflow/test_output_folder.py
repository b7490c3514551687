"""voxlens replaces only what it wrote, and shows no result that another config made."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from samples import assert_same_results, command, jobs_run, snakemake, write_study, write_subject
from voxlens import ROOT
from voxlens.files.ledger import LOG_TITLE, RECORDS, checksum
from voxlens.files.storage import load_table

CODE = {"Snakefile", "workflow", "envs", "profiles"}


def small_study(folder):
    config = write_study(folder, ["01"])
    rsa = {"vision": {"dataset": "main", "models": ["kind"], "draws": 20}}
    return config | {"models": {"kind": {"kind": "category"}}, "rsa": rsa, "output": "."}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    snakemake(folder, config := small_study(folder))
    return folder, config


@pytest.fixture
def config(original, here):
    """A finished study, copied without Snakemake's own records."""
    shutil.copytree(original[0], here, ignore=shutil.ignore_patterns(".snakemake"), dirs_exist_ok=True)
    return yaml.safe_load(yaml.safe_dump(original[1]))


def planned(folder, config, *arguments):
    return jobs_run(snakemake(folder, config, "--dry-run", *arguments))


def test_a_copy_redoes_exactly_what_its_config_changes(here, config):
    assert planned(here, config) == set()
    config["decoders"]["lda"]["kind"], config["rsa"]["vision"]["distance"] = "svm", "euclidean"
    decoding = {"decode_linear/category/lda/runs/sub-01", "score_decoders/category"}
    maps = {
        "map_effects/vision/sub-01",
        "map_tests/vision/sub-01",
        *(f"tabulate_maps/rsa/vision/{table}" for table in ("regions", "clusters")),
    }
    assert planned(here, config) == decoding | maps | {"write_report", "write_manifest"}
    assert planned(here, config, "--", "decoding/category/scores.tsv") == decoding
    shutil.rmtree("intermediate")
    assert decoding | maps <= planned(here, config)


@pytest.mark.parametrize("lost", ["rsa/vision/sub-01/kind_r.nii.gz", "report_figures"])
def test_a_deleted_result_is_made_again(here, config, lost):
    shutil.rmtree(lost) if Path(lost).is_dir() else Path(lost).unlink()
    assert "write_report" in planned(here, config)


def test_an_input_swapped_for_one_of_its_size_and_time_is_noticed(here, config):
    before = (trials := Path("the data/sub-01_trials.tsv")).stat()
    trials.write_text(trials.read_text().replace("face", "FACE"))
    os.utime(trials, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "import_dataset/main/sub-01" in planned(here, config)


def test_two_studies_that_share_an_output_each_get_their_own_results(here, config, tmp_path):
    before = Path("decoding/category/predictions.tsv").read_text()
    other = small_study(tmp_path / "other") | {"output": str(here), "rsa": {}}
    write_subject(tmp_path / "other/the data", "01", runs=4)
    snakemake(tmp_path / "other", other)
    assert list(load_table("decoding/category/scores.tsv")["n_test"]) == [32]
    snakemake(here, config)
    assert Path("decoding/category/predictions.tsv").read_text() == before


def test_every_file_in_the_way_is_refused_and_kept(here, config):
    figures = [path for path in Path("report_figures").iterdir() if path.suffix == ".svg"]
    mine = [*figures, "report.html", "manifest.tsv", "decoding/category/scores.tsv", "logs/write_report.log"]
    mine += ["intermediate/datasets/main/sub-01.json", "rsa/vision/sub-01/noise_ceiling.nii.gz"]
    shutil.rmtree(RECORDS)
    for path in mine:
        Path(path).write_text("Mine.")
    output = snakemake(here, config | {"seed": 1}, check=False)
    assert "Traceback" not in output
    for path in mine:
        assert f"- {path} " in output
        assert Path(path).read_text() == "Mine."


def test_a_trials_table_called_manifest_is_refused_and_kept(here):
    config = small_study(here)
    text = Path("the data/sub-01_trials.tsv").rename("manifest.tsv").read_text()
    config["datasets"]["main"]["trials"] = "manifest.tsv"
    assert "manifest.tsv is an input" in snakemake(here, config, check=False)
    assert Path("manifest.tsv").read_text() == text


def test_results_without_records_are_known_by_their_manifest_and_redone_once(here, config):
    for records in list(here.glob(f"**/{RECORDS}")):
        shutil.rmtree(records)
    for log in here.glob("logs/**/*.log"):
        log.write_text(log.read_text().removeprefix(f"{LOG_TITLE}\n"))
    assert len(jobs_run(snakemake(here, config))) == len(list(here.glob("logs/**/*.log")))
    assert planned(here, config) == set()


def kill_midway(config, jobs):
    """Kill Snakemake and its jobs outright, soon after so many have started."""
    Path("study.yaml").write_text(yaml.safe_dump(config))
    arguments = command("--configfile", "study.yaml", "--nolock")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        started = (line for line in run.stderr if line.lstrip().startswith("log:"))
        if len(list(zip(range(jobs), started))) == jobs:
            time.sleep(0.4 * jobs)
            os.killpg(run.pid, signal.SIGKILL)


def test_edits_copies_and_kills_end_in_a_clean_runs_results_and_lose_no_file(here, config, tmp_path, monkeypatch):
    rng = random.Random(0)
    mine = [
        "notes.txt",
        "report_figures/vision_rdm_kind_final.svg",
        "rsa/vision/sub-01/mine.nii.gz",
        "logs/scanner.log",
    ]
    mine += ["intermediate/mine.npz", "decoding/category/figure.R"]
    for path in mine:
        Path(path).write_text(path)
    edits = [
        (config["decoders"]["lda"], "kind", "logistic"),
        (config["rsa"]["vision"], "distance", "euclidean"),
        (config["decoding"]["category"], "splits", ["stimuli"]),
        (config, "seed", 3),
        (config["rsa"]["vision"], "exclude", ["img2"]),
    ]
    steps = [*edits, *["kill", "forget", "copy"] * 2, "run"]
    rng.shuffle(steps)
    for number, step in enumerate(steps):
        if step == "kill":
            kill_midway(config, rng.randint(1, 4))
        elif step == "forget":
            shutil.rmtree(".snakemake", ignore_errors=True)
        elif step == "copy":  # With new times, as `cp -r` gives them.
            monkeypatch.chdir(shutil.copytree(".", tmp_path / str(number), copy_function=shutil.copy))
        elif step == "run":
            snakemake(".", config)
        else:
            step[0][step[1]] = step[2]
    assert "mine" not in snakemake(".", config)
    shutil.copytree("the data", tmp_path / "clean/the data")
    snakemake(tmp_path / "clean", config)
    assert_same_results(".", tmp_path / "clean", tolerance=0)
    assert [Path(path).read_text() for path in mine] == mine
    figures = {path.name for path in Path("report_figures").glob("*.svg")}
    assert figures == {
        "vision_rdm_kind_final.svg",
        *(path.name for path in tmp_path.glob("clean/report_figures/*.svg")),
    }
    assert all(checksum(row.file) == row.sha256 for row in load_table("manifest.tsv").itertuples())


def copy_code(clone):
    return shutil.copytree(ROOT, clone, ignore=lambda place, names: set(names) - CODE if place == str(ROOT) else [])


@pytest.mark.parametrize(("code", "study"), [("code", "study {2}"), ("{code}", "study")])
def test_braces_that_snakemake_cannot_take_are_refused(tmp_path, code, study):
    folder, snakefile = tmp_path / study, copy_code(tmp_path / code) / "Snakefile"
    output = snakemake(folder, small_study(folder), check=False, snakefile=snakefile)
    assert "reads the braces as a wildcard" in output
    assert "Traceback" not in output


def test_odd_paths_and_names_run_to_the_report(tmp_path):
    """The code and its interpreter lie under a space, and the data under braces."""
    clone, folder = copy_code(tmp_path / "my études"), tmp_path / "study {new}"
    (clone / "env").symlink_to(sys.prefix)
    config = write_study(folder)
    data = (folder / "the data").rename(folder / "{raw} data")
    (data / "stimuli/img2.png").rename(data / "stimuli/img2.jpg.png")
    (data / "stimuli/img3.png").rename(data / "stimuli/stimulus.png")
    (data / "stimuli/img4.png").rename(data / "stimuli/img{4}.png")
    for subject, spelling in (("01", "img5"), ("02", "IMG5")):
        text = (trials := data / f"sub-{subject}_trials.tsv").read_text()
        trials.write_text(text.replace("img3", "stimulus").replace("img4", "img{4}").replace("img5", spelling))
    config = yaml.safe_load(yaml.safe_dump(config, default_style="'").replace("the data", "{raw} data"))
    config["decoding"]["category"] |= {"target": "stimulus", "splits": ["pooled"], "permutations": 0}
    config["models"] = {"pixels": {"kind": "pixels"}, "kind": {"kind": "category"}}
    analysis = config["rsa"]["vision"] | {"models": ["pixels", "kind"], "draws": 0}
    config["rsa"] = {"a-b": analysis, "a__b": analysis | {"models": ["kind"], "subjects": ["01"]}}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    arguments = command("--configfile", "study.yaml", snakefile=clone / "Snakefile")[1:]
    done = subprocess.run([clone / "env/bin/python", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert set(load_table(folder / "results/decoding/category/scores.tsv")["chance"]) == {1 / 8}
    assert "stimulus" in set(load_table(folder / "results/rsa/a-b/models/pixels_rdm.tsv").iloc[:, 0])
