"""The demo through SLURM and through conda environments. Neither runs by default."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from samples import assert_same_results, snakemake, write_study
from voxlens import ROOT, SNAKEFILE
from voxlens.decoding.steps.train_folds import TrainFolds
from voxlens.files.matrices import read_rdm
from voxlens.files.storage import load_table
from voxlens.study.study import Study
from workflow.test_regions import write_group

SLURM_CONF = """
ClusterName=voxlens
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=7200
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=12 RealMemory=64000 Gres=gpu:standin:1
PartitionName=main Nodes={host} Default=YES State=UP
PartitionName=debug Nodes={host} State=UP MaxTime=10
PartitionName=cards Nodes={host} State=UP
"""
NO_GPU = ("--config", "gpu=false")  # No back end can use the stand-in, so the networks only reserve it.


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def submitted():
    lines = ask("scontrol", "--oneliner", "show", "jobs").splitlines()
    return {job["JobId"]: job for job in (dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines)}


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


@pytest.fixture
def slurm(monkeypatch):
    """A private one-node cluster on loopback, with a stand-in GPU."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            ports = [first.getsockname()[1], second.getsockname()[1]]
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        )
        (folder / "gres.conf").write_text("Name=gpu Type=standin File=/dev/null\n")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        # The executor plugin clears SLURM_* variables inside a job, so each client is given the file again.
        for client in ("sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"):
            (folder / client).write_text(
                f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which(client)} "$@"\n'
            )
            (folder / client).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

        def start(*command):
            daemon = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.callback(daemon.wait, 60)
            stack.callback(daemon.terminate)

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", host)
        stack.callback(ask, "scancel", "--partition=main", "--user", getpass.getuser())
        stack.callback(ask, "scancel", "--partition=cards", "--user", getpass.getuser())
        wait_for(lambda: "idle" in ask("sinfo", "--noheader", "--format=%T"))
        yield


@pytest.mark.cluster
def test_the_demo_runs_through_slurm_and_survives_a_cancelled_job(slurm, tmp_path):
    profile = yaml.safe_load((ROOT / "workflow/profiles/slurm/config.yaml").read_text())
    profile["set-resources"] = {"decode_network": {"slurm_partition": "cards", "gpu": 1, "gpu_model": "standin"}}
    profile |= {
        "slurm-status-command": "squeue",
        "slurm-init-seconds-before-status-checks": 2,
        "seconds-between-status-checks": 2,
    }
    for name in ("profile", "cluster", "local"):
        (tmp_path / name).mkdir()
    (tmp_path / "profile/config.yaml").write_text(yaml.safe_dump(profile))

    with ThreadPoolExecutor() as pool:
        run = pool.submit(snakemake, tmp_path / "cluster", None, "--profile", str(tmp_path / "profile"), *NO_GPU)
        running = ("squeue", "--noheader", "--partition=cards", "--states=RUNNING", "--format=%i")
        cancelled = wait_for(lambda: ask(*running).split() or (run.done() and run.result()), 600)[0]
        time.sleep(5)
        ask("scancel", cancelled)
        run.result()

    jobs = submitted()
    for job in jobs.values():
        network = "decode_network" in job["Comment"]
        assert (job["Partition"] == "cards") == ("gpu:standin:1" in job.get("TresPerJob", "")) == network, job
        assert job["TimeLimit"] != "UNLIMITED"
        assert not re.search("report|manifest|model_rdm", job["Comment"])
    first, retry = (job for job in jobs.values() if job["Comment"] == jobs[cancelled]["Comment"])
    assert (first["JobState"], retry["JobState"]) == ("CANCELLED", "COMPLETED")
    assert int(retry["MinMemoryNode"].rstrip("M")) > 1.9 * int(first["MinMemoryNode"].rstrip("M"))
    assert retry["TimeLimit"] > first["TimeLimit"]
    assert sum("searchlight-scenes-sub-01" in job["Comment"] for job in jobs.values()) == 1

    snakemake(tmp_path / "local", None)
    assert_same_results(tmp_path / "cluster/results/demo", tmp_path / "local/results/demo")


@pytest.mark.cluster
def test_a_subjects_small_jobs_share_one_slurm_job(slurm, here):
    config = write_group(3)
    config["decoding"]["a"] |= {"searchlight": True, "decoders": ["auto", "ridge"]}
    checks = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
    snakemake(
        here,
        config,
        "--profile",
        str(ROOT / "workflow/profiles/slurm"),
        *checks,
        "--seconds-between-status-checks",
        "2",
    )
    comments = [job["Comment"] for job in submitted().values()]
    assert [sum(f"linear-d-sub-0{number}" in comment for comment in comments) for number in (1, 2, 3)] == [1, 1, 1]
    assert not any("rule_decode_linear" in comment for comment in comments)
    snakemake(here, config | {"output": "local"})
    assert_same_results("results", "local")


@pytest.mark.cluster
def test_a_split_training_runs_side_by_side_with_its_own_requests(slurm, here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}, "gpu": False, "job_hours": 1e-4}
    config["decoders"]["net"] = {"kind": "cnn", "preset": "compact", "steps": 5}
    config["decoding"]["category"]["decoders"] = ["net", "lda"]
    flags = ["--profile", str(ROOT / "workflow/profiles/slurm"), "--default-resources", "slurm_partition=cards"]
    flags += ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
    output = snakemake(here, config, *flags, "--seconds-between-status-checks", "2", detail=False)
    assert re.search(r"\n(\d+) of \1 jobs done", output)
    assert "category was decoded in a new run" in output

    study, jobs = Study(config), submitted().values()
    cost = TrainFolds.plan(study.analyses["decoding"]["category"], "net", "runs", "sub-01", "1").cost
    parts = [job for job in jobs if "train_folds" in job["Comment"]]
    assert [(job["MinMemoryNode"], job["TimeLimit"]) for job in parts] == [(f"{cost.megabytes_at(1)}M", "00:05:00")] * 3
    assert max(job["StartTime"] for job in parts) < min(job["EndTime"] for job in parts)
    assert {(job["Partition"], job.get("TresPerJob")) for job in jobs} == {("cards", None)}
    snakemake(here, config | {"output": "whole", "job_hours": 2})
    assert_same_results("results", "whole")

    config["decoders"]["net"]["steps"] = 10**6
    flags[3] = "slurm_partition=debug"
    assert "partition debug allows 10 min" in snakemake(here, config, *flags, "--dry-run", check=False, detail=False)


@pytest.mark.cluster
def test_the_plugin_chooses_the_partitions_and_a_gpu_that_is_none_fails_its_job(slurm, here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}, "gpu": True}
    config["decoders"]["lda"] = {"kind": "cnn", "preset": "compact", "steps": 5}
    partitions = {"debug": {"max_runtime": 10}, "cards": {"max_gpu": 1}}
    Path("partitions.yaml").write_text(yaml.safe_dump({"partitions": partitions}))
    flags = ["--profile", str(ROOT / "workflow/profiles/slurm"), "--slurm-partition-config", "partitions.yaml"]
    flags += ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2", "--retries", "0"]
    flags += ["--seconds-between-status-checks", "2"]
    output = snakemake(here, config, *flags, check=False, detail=False)
    assert "This job was given a GPU, but TensorFlow finds none" in output
    assert [(job["Partition"], job["JobState"]) for job in submitted().values()] == [
        ("debug", "COMPLETED"),
        ("cards", "FAILED"),
    ]

    # The node is not told of the file. Left to itself, it would see a GPU partition and a back end for it.
    Path("partitions.yaml").write_text(yaml.safe_dump({"partitions": {"debug": partitions["debug"]}}))
    (plugin := here / "site/jax_cuda12_plugin-1.dist-info").mkdir(parents=True)
    (plugin / "METADATA").write_text("Name: jax-cuda12-plugin\nVersion: 1\n")
    snakemake(here, config | {"gpu": "auto"}, *flags, env=os.environ | {"PYTHONPATH": str(plugin.parent)})
    assert "Training on the CPU" in Path("results/logs/decode_network/category/lda/runs/sub-01.log").read_text()


@pytest.fixture(scope="module")
def in_conda(tmp_path_factory):
    """Run the workflow with `--sdm conda`, from this environment or one that holds only what submits jobs."""
    assert shutil.which("conda"), "needs conda on PATH"
    shared = tmp_path_factory.mktemp("conda")
    subprocess.run(
        ["uv", "sync", "--only-group", "driver"],
        cwd=ROOT,
        env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(shared / "driver")},
        check=True,
    )
    python = shared / "driver/bin/python"
    assert (
        ask(python, "-c", "from importlib.util import find_spec as f; print(f('tensorflow'), f('cv2'), f('numba'))")
        == "None None None\n"
    )
    options = ["-s", SNAKEFILE, "--cores", "8", "--sdm", "conda", "--conda-prefix", shared / "envs"]
    launchers = {"full": sys.executable, "light": python}
    return lambda launcher, folder, *more: subprocess.run(
        [launchers[launcher], "-m", "snakemake", *options, *more], cwd=folder, check=True
    )


@pytest.mark.conda
@pytest.mark.parametrize("launcher", ["full", "light"])
def test_the_demo_runs_in_conda_environments_from_either_launcher(in_conda, launcher, tmp_path, monkeypatch):
    # The user's own packages, for the Python of the conda environments. No job may see them.
    (user_site := tmp_path / "user/lib/python3.12/site-packages").mkdir(parents=True)
    (user_site / "numpy.py").write_text("raise ImportError('This came from the user site.')")
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    in_conda(launcher, tmp_path)
    scores = load_table(tmp_path / "results/demo/decoding/category/scores.tsv")
    assert (scores["ci_low"] > scores["chance"]).all()
    regions = load_table(tmp_path / "results/demo/rsa/dictionaries/regions.tsv").query(
        "subject == 'average' and region != 'whole'"
    )
    assert list(regions.loc[regions.groupby("model")["peak"].idxmax(), "region"]) == [
        "Bag of words alone",
        "HMAX alone",
    ]


@pytest.mark.conda
def test_a_pretrained_network_is_downloaded_and_read_in_its_own_environment(in_conda, tmp_path):
    config = write_study(tmp_path, ["01"]) | {"decoding": {}}
    config["models"] = {"deep": {"kind": "network", "name": "resnet18.a1_in1k", "layer": "layer3"}}
    config["rsa"]["vision"]["models"] = ["deep"]
    pictures = tmp_path / "the data/stimuli"
    shutil.copy(pictures / "img2.png", pictures / "img3.png")
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    in_conda("light", tmp_path, "--configfile", "study.yaml")
    rdm = read_rdm(tmp_path / "results/rsa/vision/models/deep_rdm.tsv")
    assert rdm.pairs(["img2", "img3"]) < 1e-5 < 0.01 < rdm.pairs(["img2", "img4"])
