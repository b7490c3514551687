"""What can be checked of Apple silicon from another machine."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from samples import snakemake, write_study
from voxlens import ROOT

ON_MACOS_13 = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
PLATFORM = ("--python-platform", "aarch64-apple-darwin")
PURE_PYTHON = "connection-pool"  # Snakemake needs it. It has no wheel for any system, and needs no compiler.


def uv(*arguments, folder=ROOT):
    done = subprocess.run(["uv", *arguments], cwd=folder, env=ON_MACOS_13, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.index
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("extras", [[], ["--all-extras", "--group", "dev"]], ids=["plain", "everything"])
def test_an_installer_chooses_only_versions_that_have_wheels(python, extras):
    """pip and uv take the newest version, and compile it if it has no wheel."""
    resolve = ("pip", "compile", "pyproject.toml", "--no-header", "--no-python-downloads", "--python-version", python)
    only_wheels = ("--only-binary", ":all:", "--no-binary", PURE_PYTHON)
    assert uv(*resolve, *PLATFORM, *extras) == uv(*resolve, *PLATFORM, *extras, *only_wheels)


@pytest.mark.index
def test_a_clones_lock_has_wheels_too(tmp_path):
    """`uv run` locks for all systems at once, without a look at which have wheels."""
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    uv("lock", folder=tmp_path)
    names = {package["name"] for package in tomllib.loads((tmp_path / "uv.lock").read_text())["package"]}
    no_builds = [f"--no-build-package={name}" for name in names - {PURE_PYTHON, "voxlens"}]
    uv("sync", "--frozen", "--dry-run", "--all-extras", *PLATFORM, *no_builds, folder=tmp_path)


def test_scheduling_runs_no_solver(here):
    """Snakemake's default scheduler would start PuLP's cbc, which on a Mac is an x86 program."""
    Path("fault").mkdir()
    Path("fault/sitecustomize.py").write_text(
        "import pulp\ndef solve(*_):\n    raise OSError(86, 'Bad CPU type')\npulp.LpProblem.solve = solve"
    )
    config = write_study(here) | {"models": {}, "rsa": {}, "decoding": {}}
    snakemake(here, config, env=os.environ | {"PYTHONPATH": "fault"})
    assert Path("results/report.html").exists()
