"""Which GPU and partition jobs ask for, and which jobs cannot fit."""

import os
import re
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from samples import snakemake, write_study
from voxlens import ROOT, cli
from voxlens.decoding.steps.train_folds import TrainFolds
from voxlens.errors import InputError
from voxlens.runner import gpus
from voxlens.runner.capacity import Demand, refuse_oversized
from voxlens.runner.gpus import GPU, find_gpu
from voxlens.runner.hardware import Site, cards, partitions
from voxlens.study.study import Study

CPUS = "cpu*|up|idle|2-00:00:00|64000|(null)\ncpu*|up|down*|2-00:00:00|900000|(null)\n"
CARDS = (
    "broken|down|idle|infinite|64000|gpu:4\nrepairs|up|drained|infinite|64000|gpu:4\ngpu-debug|up|idle|7-00:00:00|64000|gpu:1\n"
    "quick|up|idle|30:00|64000|gpu:1\ncards|up|mixed|1-00:00:00|256000|gpu:a100:4\nlong|up|idle|infinite|64000|gpu:2\n"
)
# Each package's version, and the CUDA version of the cuDNN that it asks for.
CUDA_TORCH = {"torch": ("2.14.1", 13), "nvidia_cudnn_cu13": ("9", None), "tensorflow_cpu": ("2.20", 12)}
OLDER_TORCH = {"torch": ("2.9.1+cu126", 12), "nvidia_cudnn_cu12": ("9", None)}
CUDA_JAX = {"jax": ("0.8", None), "jax-cuda12-plugin": ("0.8", None)}
V100, A100 = "GPU-aa11, Tesla V100-SXM2-32GB, 580.65.06, 7.0", "GPU-bb22, NVIDIA A100 80GB PCIe, 580.65.06, 8.0"
SECOND_A100 = A100.replace("bb22", "cc33")
PLUGINS_PARTITIONS = {"partitions": {"big": {"max_mem_mb": 10**9}, "chosen": {"max_gpu": 2}}}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Pretend that sinfo and nvidia-smi print these lines, and that these packages are installed."""

    def pretend(sinfo="", packages=None, nvidia_smi=()):
        for program, lines in (("sinfo", sinfo), ("nvidia-smi", "\n".join(nvidia_smi))):
            (tmp_path / program).write_text(f"#!/bin/sh\necho '{lines}'\n")
            (tmp_path / program).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        for name in ("KERAS_BACKEND", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "SNAKEMAKE_SLURM_PARTITIONS"):
            monkeypatch.delenv(name, raising=False)
        installed = [
            SimpleNamespace(name=name, version=version, requires=cuda and [f"nvidia-cudnn-cu{cuda}==9.1"])
            for name, (version, cuda) in (packages or {}).items()
        ]
        monkeypatch.setattr(gpus, "distributions", lambda: installed)

    return pretend


@pytest.mark.parametrize(
    ("listed", "packages", "resources", "backend"),
    [
        (CPUS, CUDA_TORCH, {}, None),
        (CPUS + CARDS, CUDA_TORCH, {"gpu": 1, "slurm_partition": "cards"}, "torch"),
        (CPUS + CARDS, CUDA_JAX, {"gpu": 1, "slurm_partition": "cards"}, "jax"),
        (CPUS + CARDS, CUDA_TORCH | {"torch": ("2.9.1+cpu", None)}, {}, None),
        (CPUS + CARDS, {"tensorflow": ("2.20", 12), "nvidia_cudnn_cu13": ("9", None)}, {}, None),
    ],
)
def test_a_gpu_is_held_only_where_there_is_one_that_a_back_end_can_use(machine, listed, packages, resources, backend):
    machine(listed, packages)
    gpu = find_gpu("auto", Site.of_cluster(), in_conda=False)
    assert (gpu.resources, gpu.backend) == (resources, backend)
    assert ("leave the GPU free" in gpu.note) == (listed != CPUS and not backend)


def test_the_config_the_environment_and_conda_have_their_say(machine, monkeypatch):
    machine(CPUS + CARDS, CUDA_TORCH)
    assert find_gpu(False, Site.of_cluster(), in_conda=False).resources == {"cards": "none"}
    assert find_gpu("auto", Site(), in_conda=False) == GPU()
    monkeypatch.setenv("KERAS_BACKEND", "tensorflow")
    assert not find_gpu("auto", Site.of_cluster(), in_conda=False).is_held
    assert find_gpu("auto", Site.of_cluster(), in_conda=True).is_held
    assert find_gpu(True, Site.of_cluster(), in_conda=False).resources == {"gpu": 1, "slurm_partition": "cards"}


@pytest.mark.parametrize(
    ("listed", "packages", "chosen", "note"),
    [
        ([V100, A100], CUDA_TORCH, ["GPU-bb22"], ""),
        ([V100, A100], OLDER_TORCH, ["GPU-aa11", "GPU-bb22"], ""),
        ([V100], CUDA_TORCH | CUDA_JAX, ["GPU-aa11"], ""),
        ([V100], CUDA_TORCH, [], "compute capability 7.5 or more, and the Tesla V100-SXM2-32GB has 7.0"),
        ([A100.replace("580", "550")], CUDA_TORCH, [], "driver 580 or later, and this machine has 550"),
        (["GPU-dd44, Tesla K80, 470.82.01"], OLDER_TORCH, [], "driver 525 or later, and this machine has 470"),
    ],
)
def test_a_card_that_the_build_cannot_use_is_not_chosen(machine, listed, packages, chosen, note):
    machine(packages=packages, nvidia_smi=listed)
    gpu = find_gpu("auto", Site(cards=cards()), in_conda=False)
    assert ([card.uuid for card in gpu.cards], gpu.is_held) == (chosen, bool(chosen))
    assert note in gpu.note


@pytest.mark.parametrize(
    ("gres", "chosen"),
    [
        ({"old": ["gpu:tesla_v100-sxm2:4(S:0-1)"], "new": ["gpu:a100:4"]}, {"slurm_partition": "new"}),
        ({"mixed": ["gpu:p100:2", "gpu:v100:1,gpu:l40s:2"]}, {"slurm_partition": "mixed", "gpu_model": "l40s"}),
        ({"old": ["gpu:V100:4"]}, None),
    ],
)
def test_nor_is_a_partition_or_a_type_of_such_cards(machine, gres, chosen):
    machine("\n".join(f"{name}|up|idle|infinite|64000|{row}" for name in gres for row in gres[name]), CUDA_TORCH)
    assert find_gpu("auto", Site.of_cluster(), in_conda=False).resources == ({"gpu": 1} | chosen if chosen else {})
    assert "gpu_model" not in find_gpu("auto", Site.of_cluster(profile_chooses=True), in_conda=False).resources


@pytest.mark.parametrize(
    ("visible", "expected"),
    [("1", "1=GPU-cc33"), ("GPU-cc,0", "GPU-cc=GPU-cc33,0=GPU-bb22"), ("", None), ("-1,0", None), ("7", None)],
)
def test_only_visible_cards_are_chosen(machine, monkeypatch, visible, expected):
    machine(packages=CUDA_TORCH, nvidia_smi=[A100, SECOND_A100])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert find_gpu("auto", Site(cards=cards()), in_conda=False).resources.get("cards") == expected


@pytest.fixture
def networks(here):
    config = write_study(here, ["01", "02", "03"]) | {"models": {}, "rsa": {}, "gpu": True}
    return config | {"decoders": {"lda": {"kind": "cnn", "preset": "compact", "steps": 2}}}


# Each job notes which card it held, and from when to when.
WITNESS = """
import os, sys, time

def note(event, arguments):
    if event == "fcntl.flock":
        held["since"] = time.time()
    elif event == "import" and arguments[0] == "keras" and held and "card" not in held:
        held["card"] = os.environ["CUDA_VISIBLE_DEVICES"]
        time.sleep(1)
        with open("held.txt", "a") as file:
            print(held["card"], held["since"], time.time(), file=file)

held = {}
sys.addaudithook(note)
"""


def test_jobs_on_one_machine_get_a_card_each_and_fail_if_it_is_not_there(machine, here, networks):
    machine(nvidia_smi=[A100, SECOND_A100])
    Path("witness").mkdir()
    Path("witness/sitecustomize.py").write_text(WITNESS)
    output = snakemake(here, networks, check=False, env=os.environ | {"PYTHONPATH": "witness", "TMPDIR": str(here)})
    assert re.search(r"Provided resources: gpu=\D*2\D", output)
    assert output.count("This job was given a GPU, but TensorFlow finds none: ") == 3
    assert not list(Path("results").glob("**/scores.tsv"))
    held = [line.split() for line in Path("held.txt").read_text().splitlines()]
    assert len(held) == 3
    assert {card for card, *_ in held} <= {"GPU-bb22", "GPU-cc33"}
    for first, second in combinations(sorted(held, key=lambda job: float(job[1])), 2):
        assert first[0] != second[0] or float(first[2]) < float(second[1])

    assert "GPU-cc33,GPU-bb22=" in snakemake(here, networks, "--dry-run", "--resources", "gpu=4")
    snakemake(here, networks | {"gpu": False}, "--set-resources", "decode_network:gpu=1")
    assert "Training on the CPU with" in Path("results/logs/decode_network/category/lda/runs/sub-01.log").read_text()


@pytest.mark.parametrize("given_by", ["nobody", "flag", "profile", "environment"])
def test_partitions_that_the_slurm_plugin_chooses_are_left_to_it(machine, here, networks, monkeypatch, given_by):
    machine("small*|up|idle|infinite|500|(null)\n" + CARDS)
    Path("partitions.yaml").write_text(yaml.safe_dump(PLUGINS_PARTITIONS))
    flags = ["--dry-run", "--executor", "slurm", "--jobs", "9"]
    if given_by == "flag":
        flags += ["--slurm-partition-config", "partitions.yaml"]
    elif given_by == "profile":
        Path("profile").mkdir()
        Path("profile/config.yaml").write_text(f"slurm-partition-config: {here}/partitions.yaml")
        flags += ["--profile", "profile"]
    elif given_by == "environment":
        monkeypatch.setenv("SNAKEMAKE_SLURM_PARTITIONS", "partitions.yaml")
    output = snakemake(here, networks, *flags, check=given_by != "nobody")
    if given_by == "nobody":
        assert "partition small has 0.5 GB" in output
    else:
        assert len(re.findall(r"resources: .*gpu=1", output)) == 3
        assert "slurm_partition" not in output


def test_networks_ask_for_no_gpu_if_the_plugin_has_no_partition_with_one(machine, tmp_path):
    machine(CPUS + CARDS, CUDA_TORCH)
    for names, resources in ((["big"], {}), (["big", "chosen"], {"gpu": 1})):
        listed = {name: PLUGINS_PARTITIONS["partitions"][name] for name in names}
        (file := tmp_path / "partitions.yaml").write_text(yaml.safe_dump({"partitions": listed}))
        assert find_gpu("auto", Site.of_cluster(file), in_conda=False).resources == resources


def test_with_a_gpu_a_network_asks_for_its_time(here):
    config = write_study(here, ["01"]) | {"decoders": {"lda": {"kind": "cnn", "dimensions": 3, "batch": 4096}}}
    minutes = []
    for gpu in (GPU(), GPU(is_held=True)):
        (study := Study(config)).setting.holds_gpu = gpu.is_held
        minutes.append(
            TrainFolds.plan(study.analyses["decoding"]["category"], "lda", "runs", "sub-01", "1").cost.minutes_at(1)
        )
    assert minutes[1] < minutes[0] / 5


def test_jobs_that_pass_their_partitions_limits_are_named_with_a_remedy(machine):
    machine(CPUS + CARDS)
    demands = [
        Demand("map_tests/a/sub-1", 1, 146_000, 60, is_local=False, remedy="Lower `draws`."),
        Demand("map_tests/a/sub-2", 1, 70_000, 60, is_local=False),
        Demand("map_tests/a/sub-3", 1, 146_000, 60, "cards,cpu", is_local=False),
        Demand("train_folds/b", 1, 1000, 31, "quick", is_local=False, remedy="Use a GPU."),
        Demand("train_folds/c", 1, 1000, 10**6, "long", is_local=False),
        Demand("write_report", 7000, 12_000, 10**6),
    ]
    with pytest.raises(InputError) as refusal:
        refuse_oversized(demands, 8000, partitions())
    assert str(refusal.value).splitlines() == [
        "map_tests/a/sub-1 asks for 146 GB, and partition cpu has 64 GB. 1 other job of its kind would not fit either. "
        "Lower `draws`.",
        "train_folds/b asks for 31 min, and partition quick allows 30 min. Use a GPU.",
    ]


def test_a_job_too_large_for_this_machine_stops_a_dry_run_and_a_run_before_they_start(here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}, "decoders": {"lda": {"kind": "cnn", "dense": 10**9}}}
    for flags in (["--dry-run"], []):
        output = snakemake(here, config, *flags, check=False, detail=False)
        assert "GB, and this machine has" in output
        assert not any(words in output for words in ("Traceback", "passed their checks", "interrupted"))
    assert not list(here.glob("results/**/*.npz")) + list(here.glob(".snakemake/locks/*"))


@pytest.mark.parametrize("arguments", [["--profile", "slurm"], ["--profile=slurm"]])
def test_the_shipped_profile_is_found_in_either_spelling(here, arguments):
    assert cli.snakemake_command(arguments)[-2:] == ["--profile", str(ROOT / "workflow/profiles/slurm")]
