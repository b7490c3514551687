"""Which GPU and partition jobs ask for, and which jobs cannot fit."""

from types import SimpleNamespace

import pytest

from samples import snakemake, write_study
from voxlens import ROOT, cli
from voxlens.errors import InputError
from voxlens.study import hardware
from voxlens.study.capacity import Demand, refuse_oversized
from voxlens.study.hardware import GPU, find_gpu, partitions
from voxlens.study.study import Study

CPUS = "cpu*|up|idle|2-00:00:00|64000|(null)\ncpu*|up|down*|2-00:00:00|900000|(null)\n"
CARDS = (
    "broken|down|idle|infinite|64000|gpu:4\nrepairs|up|drained|infinite|64000|gpu:4\ngpu-debug|up|idle|7-00:00:00|64000|gpu:1\n"
    "quick|up|idle|30:00|64000|gpu:1\ncards|up|mixed|1-00:00:00|256000|gpu:a100:4\nlong|up|idle|infinite|64000|gpu:2\n"
)
CUDA_TORCH = {"torch": "2.9.1", "nvidia_cudnn_cu12": "9", "tensorflow_cpu": "2.20"}


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    def pretend(listed, packages=None):
        (sinfo := tmp_path / "sinfo").write_text(f"#!/bin/sh\necho '{listed}'\n")
        sinfo.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("KERAS_BACKEND", raising=False)
        installed = [SimpleNamespace(name=name, version=version) for name, version in (packages or {}).items()]
        monkeypatch.setattr(hardware, "distributions", lambda: installed)

    return pretend


@pytest.mark.parametrize(
    ("listed", "packages", "resources", "backend"),
    [
        (CPUS, CUDA_TORCH, {}, None),
        (CPUS + CARDS, CUDA_TORCH, {"gpu": 1, "slurm_partition": "cards"}, "torch"),
        (CPUS + CARDS, {"jax": "0.8", "jax-cuda12-plugin": "0.8"}, {"gpu": 1, "slurm_partition": "cards"}, "jax"),
        (CPUS + CARDS, CUDA_TORCH | {"torch": "2.9.1+cpu"}, {}, None),
        (CPUS + CARDS, {"tensorflow_cpu": "2.20"}, {}, None),
    ],
)
def test_a_gpu_is_held_only_where_there_is_one_that_a_back_end_can_use(cluster, listed, packages, resources, backend):
    cluster(listed, packages)
    gpu = find_gpu("auto", on_cluster=True, in_conda=False)
    assert (gpu.resources, gpu.backend) == (resources, backend)
    assert ("leave the GPU free" in gpu.note) == (listed != CPUS and not backend)


def test_the_config_the_environment_and_conda_have_their_say(cluster, monkeypatch):
    cluster(CPUS + CARDS, CUDA_TORCH)
    assert (
        find_gpu(False, on_cluster=True, in_conda=False) == find_gpu("auto", on_cluster=False, in_conda=False) == GPU()
    )
    monkeypatch.setenv("KERAS_BACKEND", "tensorflow")
    assert not find_gpu("auto", on_cluster=True, in_conda=False).is_held
    assert find_gpu("auto", on_cluster=True, in_conda=True).is_usable
    forced = find_gpu(True, on_cluster=True, in_conda=False)
    assert (forced.is_held, forced.is_usable, "may train on CPUs" in forced.note) == (True, False, True)


def test_with_a_gpu_a_network_asks_for_its_time(here):
    config = write_study(here, ["01"]) | {"decoders": {"lda": {"kind": "cnn", "dimensions": 3, "batch": 4096}}}
    minutes = []
    for gpu in (GPU(), GPU(is_held=True, is_usable=True)):
        (study := Study(config)).setting.gpu = gpu
        minutes.append(study.decoding["category"].train_folds("lda", "runs", "sub-01", "1").cost.minutes_at(1))
    assert minutes[1] < minutes[0] / 5


def test_jobs_that_pass_their_partitions_limits_are_named_with_a_remedy(cluster):
    cluster(CPUS + CARDS)
    demands = [
        Demand("map_tests/a/sub-1", 1, 146_000, 60, is_local=False),
        Demand("map_tests/a/sub-2", 1, 70_000, 60, is_local=False),
        Demand("map_tests/a/sub-3", 1, 146_000, 60, "cards,cpu", is_local=False),
        Demand("train_folds/b", 1, 1000, 31, "quick", is_local=False),
        Demand("train_folds/c", 1, 1000, 10**6, "long", is_local=False),
        Demand("write_report", 7000, 12_000, 10**6),
    ]
    with pytest.raises(InputError) as refusal:
        refuse_oversized(demands, 8000, partitions())
    assert str(refusal.value).splitlines() == [
        "map_tests/a/sub-1 asks for 146 GB, and partition cpu has 64 GB. 1 other job of its kind would not fit either. "
        "Give the dataset a smaller `mask`, or lower `radius` or `draws`.",
        "train_folds/b asks for 31 min, and partition quick allows 30 min. Lower `steps`, `initialisations` or "
        "`job_hours`, or use a GPU.",
    ]


def test_a_job_too_large_for_this_machine_stops_a_dry_run_and_a_run_before_they_start(here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}, "decoders": {"lda": {"kind": "cnn", "dense": 10**9}}}
    for flags in (["--dry-run"], []):
        output = snakemake(here, config, *flags, check=False, detail=False)
        assert "GB, and this machine has" in output
        assert not any(words in output for words in ("Traceback", "passed their checks"))
    assert not list(here.glob("results/**/*.npz")) + list(here.glob(".snakemake/locks/*"))


@pytest.mark.parametrize("arguments", [["--profile", "slurm"], ["--profile=slurm"]])
def test_the_shipped_profile_is_found_in_either_spelling(here, arguments):
    assert cli.snakemake_command(arguments)[-2:] == ["--profile", str(ROOT / "workflow/profiles/slurm")]
