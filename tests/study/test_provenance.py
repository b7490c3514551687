"""A job's fingerprint holds the code that it runs, and no other."""

import inspect
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samples import SHAPE, save_image, write_study
from voxlens import PACKAGE
from voxlens.study import provenance
from voxlens.study.step import Context
from voxlens.study.study import Study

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
        ('return "a thing"', "return words()", False),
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

    def append(name, text, with_surfaces=False):
        with (package / name).open("a") as file:
            file.write(f"{text}\n")
        for cached in caches:
            cached.cache_clear()
        return provenance.code_hash(
            ("voxlens.decoding.steps.decode", "voxlens.decoding.linear.svm"), None, with_surfaces
        )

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
    others = ["decoding/linear/lda.py", "decoding/networks/training.py", "decoding/tables.py", "spaces/cifti.py"]
    of_the_plan = ["decoding/kinds.py", "decoding/plan/analysis.py", "study/job.py", "__init__.py"]
    for other in (*others, *of_the_plan):
        assert hash_after(other, "EDITED = True") == before, other
    used = ("decoding/linear/svm_solver.py", "decoding/__init__.py", "spaces/volume.py")
    assert len({before, *(hash_after(name, "EDITED = True") for name in used)}) == 4


def test_the_import_of_surface_data_depends_on_the_code_for_surfaces(hash_after):
    assert len({hash_after(name, "EDITED = True", True) for name in provenance.SURFACE_CODE}) == 10


def test_no_code_for_surfaces_runs_on_volumes(here):
    """Otherwise an edit of it would leave their results stale."""
    config = write_study(here)
    for path in Path("the data").glob("*_trials.tsv"):  # An encoding model needs more stimuli.
        trials = pd.read_csv(path, sep="\t")
        trials.assign(stimulus=trials["category"] + (trials.index % 12).astype(str)).to_csv(path, sep="\t", index=False)
    save_image("atlas.nii", np.int16(np.indices(SHAPE)[0] < 3))
    Path("atlas.txt").write_text("1 left\n")
    places = {"atlas": "atlas.nii", "atlas_labels": "atlas.txt", "regions": {"mask": "atlas.nii"}, "correction": "tfce"}
    config["decoding"]["category"] |= places | {"searchlight": True, "splits": ["runs", "subjects"]}
    config["decoding"]["saved"] = {"dataset": "main", "save": True, "permutations": 0}
    config["decoding"]["category"]["decoders"] = ["ridge"]
    config["models"] = {"kind": {"kind": "category"}}
    config["rsa"] = {"a": {"dataset": "main", "models": ["kind"], "radius": 3, "draws": 20, **places}}
    config["encoding"] = {"b": {"dataset": "main", "models": ["kind"], "save": True, "draws": 20, **places}}
    study, ran = Study(config), set()
    study.check()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_flags & inspect.CO_OPTIMIZED:  # A function, and no module or class.
            ran.add((frame.f_code.co_filename, frame.f_code.co_name))

    sys.setprofile(note)
    threading.setprofile(note)
    try:
        for job in study.jobs[:-2]:  # Without the report.
            job.step.run(Context(1, Path("checkpoints"), job.name))
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert any(file.endswith("spaces/volume.py") for file, _ in ran)
    assert [call for call in ran if call[0].endswith(tuple(provenance.SURFACE_CODE)) and call[1][0] != "<"] == []
