import os
import re
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
import yaml

from samples import command, jobs_run, snakemake, write_study
from voxlens.files.storage import load_table
from voxlens.parallel import usable_threads


@pytest.fixture
def config(here):
    return {key: value for key, value in write_study(here).items() if key not in ("models", "rsa")}


def test_bad_input_gets_one_message_and_no_output(here, config):
    config["decoding"]["category"]["permutation"] = 1
    output = snakemake(here, config, check=False)
    assert output.count("Did you mean 'permutations'") == 1
    assert "Traceback" not in output
    assert not Path("results").exists()


def test_one_faulty_subject_of_six_leaves_five_finished(here):
    config = write_study(here, [f"0{number}" for number in range(1, 7)]) | {"models": {}, "rsa": {}}
    whole = (betas := Path("the data/sub-02_betas.nii.gz")).read_bytes()
    betas.write_bytes(whole[:-500] + whole[-8:])  # Both ends are intact, so only the job notices.
    assert "sub-02_betas.nii.gz cannot be read" in snakemake(here, config, check=False)
    finished = sorted(path.stem for path in Path("results/intermediate/decoding").glob("**/*.npz"))
    assert finished == ["sub-01", "sub-03", "sub-04", "sub-05", "sub-06"]
    betas.write_bytes(whole)
    assert {job[-2:] for job in jobs_run(snakemake(here, config)) if "sub-" in job} == {"02"}


@pytest.mark.parametrize(
    "fault", ["OSError(28, 'No space left on device')", "MemoryError()", "os.kill(os.getpid(), 9)"]
)
def test_a_job_that_dies_while_writing_leaves_nothing_that_looks_complete(here, config, fault):
    del config["decoding"]
    Path("fault").mkdir()
    Path("fault/sitecustomize.py").write_text(
        f"import os, numpy\ndef savez(file, **_):\n    file.write(b'half'); file.flush(); raise "
        f"{fault}\nnumpy.savez = savez\n"
    )
    snakemake(here, config, check=False, env=os.environ | {"PYTHONPATH": "fault"})
    assert not list(Path("results/intermediate").glob("**/[!.]*.*"))
    snakemake(here, config)
    assert Path("results/report.html").exists()
    assert not list(Path("results").glob("**/.partial*"))


def test_the_same_command_finishes_an_interrupted_run(here, config):
    config["decoding"]["category"]["permutations"] = 500
    Path("study.yaml").write_text(yaml.safe_dump(config))
    with subprocess.Popen(
        command("--configfile", "study.yaml"), stderr=subprocess.DEVNULL, start_new_session=True
    ) as run:
        while not list(Path("results/logs").glob("decode_linear/**/*.log")):
            assert run.poll() is None
            time.sleep(0.05)
        for job in psutil.Process(run.pid).children(recursive=True):
            job.kill()
        run.send_signal(signal.SIGINT)
    assert not Path("results/decoding/category/scores.tsv").exists()
    snakemake(here, config)
    assert len(load_table("results/decoding/category/scores.tsv")) == 2


def test_subjects_with_their_own_stimuli_and_labels_get_group_maps_but_no_average(here, config):
    trials = Path("the data/sub-02_trials.tsv")
    trials.write_text(trials.read_text().replace("img", "other").replace("NA\tface", "NA\thouse"))
    del config["decoding"]
    config |= {"models": {"kind": {"kind": "category"}}, "rsa": {"a": {"dataset": "main", "models": ["kind"]}}}
    snakemake(here, config)
    assert set(load_table("results/rsa/a/regions.tsv")["subject"]) == {"01", "02", "group"}
    assert "Responses were not averaged" in Path("results/report.html").read_text()


def test_another_workflow_can_use_it_as_a_module(here, config):
    Path("Own").write_text(
        "import voxlens\nmodule lens:\n    snakefile: voxlens.SNAKEFILE\n    config: config\nuse "
        "rule * from lens as lens_*\nprint('The host has', workflow.cores)\n"
    )
    config["models"], config["rsa"] = (
        {"kind": {"kind": "category"}},
        {"a": {"dataset": "main", "models": ["kind"], "draws": 0}},
    )
    del config["datasets"]["main"]["space"]
    assert "The host has 64" in snakemake(here, config, "--cores", "64", snakefile="Own")
    assert load_table("results/decoding/category/scores.tsv")["top1"].min() > 0.9
    assert "analysed singly" in Path("results/report.html").read_text()
    assert not list(Path("results").glob("**/*_p.nii.gz"))


def test_alone_it_takes_no_more_cores_than_there_are(here, config):
    del config["decoding"]
    assert f"Provided cores: {min(usable_threads(), 64)}\n" in snakemake(here, config, "--cores", "64")


def test_on_a_cluster_each_subjects_small_jobs_share_one_job(here, config):
    config["decoders"]["lda"]["voxels"] = [5, 10, 20]
    output = snakemake(
        here, config, "--dry-run", "--executor", "slurm", "--jobs", "9", "--group-components", "subject=50"
    )
    assert len(re.findall(r"Group job linear-main-sub-0[12] \(jobs", output)) == 2
