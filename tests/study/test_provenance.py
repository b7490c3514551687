"""A job's fingerprint holds the code that it runs, and no other."""

import shutil

import pytest

from voxlens import PACKAGE
from voxlens.study import provenance

SOURCE = '''"""A module."""
class Thing:
    size: int = 3
    """An option."""

    def area(self):
        return self.size**2

    @planning
    def describe(self):
        return "a thing"
'''


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("A module.", "Another module.", False),
        ('    """An option."""\n', "", False),
        ("self.size**2", "(\n  self.size ** 2  # Squared.\n)", False),
        ("a thing", "some thing", False),
        ("class Thing", "if TYPE_CHECKING:\n    import this\nclass Thing", False),
        ("**2", "**3", True),
        ("= 3", "= 3.0", True),
        ("= 3", "= '3'", True),
        ("    @planning\n", "", True),
    ],
)
def test_only_what_runs_changes_a_files_hash(old, new, matters):
    assert old in SOURCE
    assert (provenance.read_code(SOURCE).hash != provenance.read_code(SOURCE.replace(old, new)).hash) == matters


@pytest.fixture
def hash_after(tmp_path, monkeypatch):
    """Append lines to modules in a copy of the package, and hash the job that decodes with the SVM."""
    package = shutil.copytree(PACKAGE, tmp_path / "voxlens", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(provenance, "PACKAGE", package)
    caches = (provenance.code_hash, provenance.files_behind, provenance.code_of)

    def append(name, text):
        with (package / name).open("a") as file:
            file.write(f"{text}\n")
        for cached in caches:
            cached.cache_clear()
        return provenance.code_hash("decode", ("voxlens.decoding.svm",))

    yield append
    for cached in caches:
        cached.cache_clear()


@pytest.mark.parametrize(
    "line",
    [
        "import voxlens.decoding.extra",
        "import voxlens.decoding.extra as other",
        "from voxlens.decoding import extra",
        "from voxlens.decoding.extra import *",
        "from . import extra",
        "from ..decoding.extra import VALUE",
        "def later():\n    return import_module('voxlens.decoding.extra')",
    ],
)
def test_every_form_of_import_is_followed(hash_after, line):
    assert hash_after("decoding/extra.py", "VALUE = 1") != (before := hash_after("decoding/balance.py", line))
    assert hash_after("decoding/extra.py", "VALUE = 2") != before


def test_a_job_depends_on_its_own_decoder_and_on_no_other_nor_the_plan(hash_after):
    before = hash_after("errors.py", "# A comment.")
    for other in ("decoding/lda.py", "decoding/training.py", "decoding/kinds.py", "study/decoding.py", "__init__.py"):
        assert hash_after(other, "EDITED = True") == before
    used = ("decoding/svm_solver.py", "decoding/__init__.py", "spaces/volume.py")
    assert len({before, *(hash_after(name, "EDITED = True") for name in used)}) == 4
