"""Imports run one way."""

import pytest

from voxlens import HOMES, PACKAGE, ROOT
from voxlens.study.provenance import read_code

BASE = {"costs", "errors", "limits", "means", "options", "parallel", "registry", "seeds", "types"}
BASE |= {"option_docs", "option_errors"}
DATA = {"files", "spaces", "stats", "datasets", "models"}
ANALYSES = {"decoding", "rsa", "encoding"}
# What each room may import besides itself and the base. `voxlens` stands for the paths and version in its own file.
MAY_IMPORT = {
    "files": set(),
    "spaces": {"files"},
    "stats": {"files", "spaces"},
    "datasets": {"files", "spaces"},
    "models": {"files"},
    "decoding": DATA,
    "rsa": DATA,
    "encoding": DATA,
    "interface": DATA | ANALYSES,
    "study": DATA | ANALYSES | {"voxlens"},
    "report": DATA | ANALYSES | {"study", "voxlens"},
    "demo": DATA,
    "cli": DATA | ANALYSES | {"demo", "study", "voxlens"},
    "__init__": {"interface"},
} | {name: set() for name in BASE}


def room_of(name):
    first, *parts = name.split(".")
    if first != "voxlens":
        return first if first.startswith("snakemake") else None
    if parts and parts[0] in HOMES:
        return room_of(HOMES[parts[0]])
    return parts[0] if parts and parts[0] in MAY_IMPORT else "voxlens"


def trespasses(module, source):
    """Name the rooms that a module of the package, such as study.job, imports but may not."""
    room = module.split(".")[0]
    allowed = MAY_IMPORT[room] | BASE | {room, None} | ({"snakemake"} if module == "study.engine" else set())
    package = ".".join(["voxlens", *module.split(".")[:-1]])
    return set(map(room_of, read_code(source, package, everything=True).imports)) - allowed


def test_no_module_imports_a_room_that_it_may_not():
    modules = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.glob("**/*.py")}
    assert {name.split(".")[0] for name in modules} == MAY_IMPORT.keys()
    assert {name: found for name, path in modules.items() if (found := trespasses(name, path.read_bytes()))} == {}


@pytest.mark.parametrize(
    ("module", "line", "room"),
    [
        ("study.job", "from voxlens import demo", "demo"),
        ("study.job", "from voxlens.report.page import write_report", "report"),
        ("study.job", "import snakemake.io", "snakemake"),
        ("rsa.brain", "import voxlens.decoding.splits as splits", "decoding"),
        ("rsa.brain", "from ..decoding import splits", "decoding"),
        ("rsa.brain", "from .. import study", "study"),
        ("models.hmax", "def f():\n    from voxlens.spaces import volume", "spaces"),
        ("models.hmax", "if TYPE_CHECKING:\n    from voxlens.datasets.dataset import Dataset", "datasets"),
        ("spaces.space", "importlib.import_module('voxlens.stats.peaks')", "stats"),
        ("study.job", "import voxlens\nvoxlens.decode", "interface"),
        ("errors", "from voxlens.files import tables", "files"),
    ],
)
def test_every_form_of_import_is_seen(module, line, room):
    assert trespasses(module, line) == {room}


def test_only_the_engine_is_handed_snakemakes_workflow():
    rules = "".join(path.read_text() for path in (ROOT / "workflow/rules").iterdir())
    scripts = [path for path in (ROOT / "workflow/scripts").glob("*.py") if path.stem != "adapter"]
    assert "workflow." not in rules
    assert (ROOT / "Snakefile").read_text().count("workflow.") == 1  # To find the library.
    assert not [path for path in scripts if "snakemake" in path.read_text()]
