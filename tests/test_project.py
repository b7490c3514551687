import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from voxlens import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LISTED = [*PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"]["network"]]
RANGES = {requirement.name: requirement.specifier for requirement in map(Requirement, LISTED)}
ON_PYPI = {"matplotlib-base": "matplotlib", "py-opencv": "opencv-contrib-python-headless"}
ENVIRONMENTS = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / "envs").iterdir()}


def pins(environment):
    return {
        ON_PYPI.get(name, name): version
        for name, version, *_ in (pin.split("=") for pin in environment["dependencies"])
    }


@pytest.mark.parametrize("name", sorted(ENVIRONMENTS))
def test_environments_pin_versions_that_pyproject_allows(name):
    assert ENVIRONMENTS[name]["channels"] == ["conda-forge"]
    assert ENVIRONMENTS[name]["variables"] == {"PYTHONNOUSERSITE": "1"}
    assert any("cuda" in pin for pin in ENVIRONMENTS[name]["dependencies"]) == (name == "keras-gpu")
    for package, version in pins(ENVIRONMENTS[name]).items():
        assert package in ("python", "pytorch-cpu", "torchvision") or version in RANGES[package]


def test_every_dependency_is_in_an_environment_or_the_driver():
    driver = PROJECT["dependency-groups"]["driver"]
    assert set(driver) <= set(LISTED)
    covered = {Requirement(line).name for line in driver}.union(*map(pins, ENVIRONMENTS.values()))
    assert set(RANGES) - covered == {"tensorflow-cpu", "torch"}  # conda-forge has them under other names.


def test_the_workflow_passes_snakemakes_linter(tmp_path):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--lint"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
