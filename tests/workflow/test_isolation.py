"""A job in another environment sees its own packages and the library, and nothing of the launcher's."""

import ast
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
# As under `--sdm conda`, Snakemake starts the scripts with another Python and without PYTHONPATH.
HOST = """
import os, sys
sys.executable = {python!r}
del os.environ["PYTHONPATH"]
include: {snakefile!r}
"""
PROBE = """
import atexit, json, sys
from importlib.util import find_spec

@atexit.register
def record():
    if library := sys.modules.get("voxlens"):
        files = {name: getattr(module, "__file__", None) or "" for name, module in list(sys.modules.items())}
        found = [name for name in ("numpy", "jax", "yte", "beside_the_library") if find_spec(name)]
        with open("seen.jsonl", "a") as file:
            print(json.dumps({"library": library.__file__, "files": files, "found": found}), file=file)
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
    Path("Host").write_text(HOST.format(python=str(other_python), snakefile=str(snakefile)))
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}}
    snakemake(here, config, "--", "all", snakefile="Host", env=os.environ | {"PYTHONPATH": str(site)})

    jobs = [json.loads(line) for line in Path("seen.jsonl").read_text().splitlines()]
    assert len(jobs) == len(list(Path("results/logs").glob("**/*.log"))) > 3
    for job in jobs:
        assert job["found"] == ["numpy"]
        assert Path(job["library"]).parent == library
        borrowed = [name for name, file in job["files"].items() if Path(file).is_relative_to(LAUNCHERS_PACKAGES)]
        assert [name for name in borrowed if not name.startswith("snakemake")] == []


def test_no_script_imports_a_package_before_the_adapter_has_set_its_path():
    for script in (ROOT / "workflow/scripts").glob("*.py"):
        if script.stem in ("adapter", "isolation"):
            continue
        imports = (node for node in ast.parse(script.read_text()).body if isinstance(node, ast.Import | ast.ImportFrom))
        names = (getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports)
        assert next(name for name in names if name not in sys.stdlib_module_names) == "adapter", script.name
