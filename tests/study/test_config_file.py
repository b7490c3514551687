"""Faults of a config's YAML, which are found before it is loaded."""

import subprocess
import sys
from pathlib import Path

import pytest

from voxlens import ROOT
from voxlens.errors import InputError
from voxlens.study.config_file import check_config_file

LISTS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 99))
FAULTS = {
    "lists of aliases": (LISTS, r"line 6, takes the config past 200,000 values"),
    "merges of merges": (MERGES, r"line \d+, (takes the config past|nests over)"),
    "a loop": ("seed: 1\ndatasets: &d {inner: *d}\n", r"line 2, uses \*d inside what it stands for"),
    "brackets": ("seed: " + "[" * 100, "line 1, nests over 30 levels"),
    "a tab": ("datasets:\n\tmain: {}\n", "line 2, column 1, is no valid YAML"),
    "an open brace": ("seed: 1\ndatasets: {a: {b: 1}\nrsa: 2\n", "line 3, .* begins on line 2"),
    "a slot without quotes": ("d: {betas: sub-{subject}.nii}\n", "line 1, .* in quotes"),
    "an unknown alias": ("seed: 1\nrsa: *other\n", "line 2, .*undefined alias"),
    "a repeated key in a list": ("a:\n- {x: 1,\n   x: 2}\n", "line 3, gives 'x' a second time"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_refused_with_its_line(here, fault):
    text, message = FAULTS[fault]
    Path("study.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"^study\.yaml, {message}"):
        check_config_file("study.yaml")


def test_the_command_checks_before_snakemake_loads(here):
    Path("study.yaml").write_text(MERGES)
    done = subprocess.run(
        [sys.executable, "-c", "import voxlens.cli as c; c.main()", "run"], capture_output=True, timeout=60
    )
    assert done.stderr.decode().startswith("voxlens cannot start:\n  - study.yaml, line")


def test_ordinary_anchors_and_json_pass(here):
    Path("study.yaml").write_text("a: &a {x: 1, y: a}\nb: {<<: *a, x: 2}\nc: [*a, *a]\n")
    Path("study.json").write_text('{\n\t"seed": 1\n}')
    assert [check_config_file(path) for path in ("study.yaml", "study.json", ROOT / "config.yaml")] == [None] * 3
