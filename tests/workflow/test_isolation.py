"""A job in another environment sees its own packages and the library, and nothing of the launcher's."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from samples import snakemake, write_study
from voxlens import ROOT

LAUNCHERS_PACKAGES = Path(sysconfig.get_path("purelib"))
LAUNCHERS_ONLY = ("jax", "snakemake", "yte")
# A job enters an environment module as it does a conda environment: by a shell, which then finds another Python.
HOST = """
from snakemake.deployment.env_modules import EnvModules

include: {snakefile!r}

for each in workflow.rules:
    each.env_modules = EnvModules("other")
"""
MODULE = 'module() {{ PATH="{folder}:$PATH"; unset PYTHONPATH; }}'
PROBE = """
import json, os, sys
from importlib.util import find_spec

def record(status, leave=os._exit):
    if library := sys.modules.get("voxlens"):
        files = {name: getattr(module, "__file__", None) or "" for name, module in list(sys.modules.items())}
        found = [name for name in ("numpy", "jax", "yte", "beside_the_library") if find_spec(name)]
        with open("seen.jsonl", "a") as file:
            print(json.dumps({"library": library.__file__, "files": files, "found": found}), file=file)
    leave(status)

os._exit = record
"""


@pytest.fixture
def other_python(tmp_path):
    """An environment with the launcher's packages, apart from a few, and with no way to find voxlens."""
    venv.create(folder := tmp_path / "other", symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for package in LAUNCHERS_PACKAGES.iterdir():
        if not package.name.startswith(LAUNCHERS_ONLY) and "voxlens" not in package.name:
            (packages / package.name).symlink_to(package)
    (packages / "probe.py").write_text(PROBE)
    (packages / "probe.pth").write_text("import probe\n")
    return folder / "bin/python"


@pytest.mark.parametrize("source", ["clone", "wheel"])
def test_a_job_in_another_environment_cannot_import_the_launchers_packages(here, tmp_path, other_python, source):
    (site := tmp_path / "site").mkdir()
    (site / "beside_the_library.py").touch()
    library, snakefile = ROOT / "workflow/voxlens", ROOT / "Snakefile"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site], cwd=ROOT, check=True)
        zipfile.ZipFile(next(site.glob("*.whl"))).extractall(site)
        library, snakefile = site / "voxlens", site / "voxlens/bundle/Snakefile"
    Path("Host").write_text(HOST.format(snakefile=str(snakefile)))
    Path("modules.sh").write_text(MODULE.format(folder=other_python.parent))
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}}
    environment = os.environ | {"PYTHONPATH": str(site), "BASH_ENV": str(here / "modules.sh")}
    flags = ["--sdm", "env-modules", "--", "all"]
    snakemake(here, config, *flags, snakefile="Host", env=environment)

    jobs = [json.loads(line) for line in Path("seen.jsonl").read_text().splitlines()]
    assert len(jobs) == len(list(Path("results/logs").glob("**/*.log"))) > 3
    for job in jobs:
        assert job["found"] == ["numpy"]
        assert Path(job["library"]).parent == library
        assert [name for name, file in job["files"].items() if Path(file).is_relative_to(LAUNCHERS_PACKAGES)] == []
