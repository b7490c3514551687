"""Imports run one way."""

from graphlib import TopologicalSorter

import pytest

from voxlens import HOMES, PACKAGE, ROOT
from voxlens.study.provenance import code_of, files_behind, read_code

BASE = {"caching", "cards", "costs", "errors", "limits", "means", "options", "parallel", "registry", "seeds", "types"}
BASE |= {"option_docs", "option_errors"}
DATA = {"files", "spaces", "stats", "datasets", "models"}
ANALYSES = {"decoding", "rsa", "encoding"}
SHARED = DATA | {"results", "report", "study"}
# What each package may import besides itself and the base. `voxlens` stands for the paths and version in its own file.
MAY_IMPORT = {
    "files": set(),
    "spaces": {"files"},
    "stats": {"files", "spaces"},
    "datasets": {"files", "spaces"},
    "models": {"files"},
    "demo": DATA,
    "results": DATA,
    "report": DATA | {"results", "voxlens"},
    "study": DATA | {"demo", "results", "report", "voxlens"},
    "measures": SHARED,
    **dict.fromkeys(ANALYSES, SHARED | {"measures"}),
    "runner": SHARED | {"snakemake", "voxlens"},
    "interface": SHARED | ANALYSES | {"measures", "runner"},
    "cli": SHARED | ANALYSES | {"demo", "runner", "voxlens"},
    "__init__": ANALYSES | {"interface"},
} | {name: set() for name in BASE}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.glob("**/*.py")}


def package_of(name):
    first, *parts = name.split(".")
    if first != "voxlens":
        return "snakemake" if first.startswith("snakemake") else None
    if parts and parts[0] in HOMES:
        return package_of(HOMES[parts[0]])
    return parts[0] if parts and parts[0] in MAY_IMPORT else "voxlens"


def trespasses(module, source):
    """Name the packages that a module of the package, such as study.job, imports but may not."""
    own = module.split(".")[0]
    allowed = MAY_IMPORT[own] | BASE | {own, None}
    package = ".".join(["voxlens", *module.split(".")[:-1]])
    return set(map(package_of, read_code(source, package, everything=True).imports)) - allowed


def test_no_module_imports_a_package_that_it_may_not():
    assert {name.split(".")[0] for name in MODULES} == MAY_IMPORT.keys()
    assert {name: found for name, path in MODULES.items() if (found := trespasses(name, path.read_bytes()))} == {}


def test_no_modules_import_each_other_in_a_circle():
    """That includes imports within functions. A step names its analysis only as a type."""
    graph = {
        path: {files[-1] for name in code_of(path).imports if (files := files_behind(name))} - {path}
        for path in MODULES.values()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize(
    ("module", "line", "imported"),
    [
        ("report.page", "from voxlens import demo", "demo"),
        ("study.job", "from voxlens.encoding.ridge import Ridge", "encoding"),
        ("study.job", "import snakemake.io", "snakemake"),
        ("rsa.brain", "import voxlens.decoding.splits as splits", "decoding"),
        ("rsa.brain", "from ..decoding import splits", "decoding"),
        ("rsa.brain", "from .. import runner", "runner"),
        ("models.hmax", "def f():\n    from voxlens.spaces import volume", "spaces"),
        ("models.hmax", "if TYPE_CHECKING:\n    from voxlens.datasets.dataset import Dataset", "datasets"),
        ("spaces.space", "importlib.import_module('voxlens.stats.peaks')", "stats"),
        ("study.job", "import voxlens\nvoxlens.decode", "interface"),
        ("errors", "from voxlens.files import tables", "files"),
    ],
)
def test_every_form_of_import_is_seen(module, line, imported):
    assert trespasses(module, line) == {imported}


def test_only_the_engine_is_handed_snakemakes_workflow():
    rules = "".join(path.read_text() for path in (ROOT / "workflow/rules").iterdir())
    assert "workflow." not in rules
    assert (ROOT / "Snakefile").read_text().count("workflow.") == 1  # To find the library.
