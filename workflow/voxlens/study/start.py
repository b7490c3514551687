"""What happens when the Snakefile is read."""

import re
import sys
from collections.abc import Iterable
from typing import get_args

from voxlens.errors import InputError, listing
from voxlens.study.config import with_demo
from voxlens.study.job import Stage, group_name
from voxlens.study.report_jobs import leftovers
from voxlens.study.study import Study
from voxlens.types import PathLike, Settings

MOST_PROBLEMS = 50


def open_study(given: Settings, files: Iterable[PathLike], submitting: bool) -> Study:
    """Load the config and, on the submitting host, check all inputs. Faults end the run without a traceback."""
    try:
        study = Study(with_demo(given, files))
        if submitting:
            from voxlens.study.check import check_inputs

            check_inputs(study)
    except InputError as error:
        problems = str(error).splitlines()
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] * (len(problems) > MOST_PROBLEMS)
        sys.exit("\n  - ".join(["voxlens cannot start:", *problems[:MOST_PROBLEMS], *more]))
    if submitting and (old := leftovers(study)):
        print(f"Left over from an earlier config, and not in the manifest: {listing(old, 10)}", file=sys.stderr)
    return study


def job_groups(study: Study) -> list[str]:
    return [
        group_name(stage, name, subject)
        for stage in get_args(Stage)
        for name, dataset in study.config["datasets"].items()
        for subject in dataset["subjects"]
    ]


def one_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint that matches just these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def rule_suffix(name: str) -> str:
    """Spell a name with the characters that a rule's name may hold, keeping different names apart."""
    return name.replace("-", "__").replace(".", "_p_").replace("+", "_plus_")
